package released

import (
	"context"
	"fmt"
	"io/fs"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"ekmcd/internal/daemon/cluster"
	"ekmcd/internal/dev/testserver"
	"ekmcd/internal/sensor"
)

// bucket returns the recorded content of a bucket, by key.
func bucket(t *testing.T, files fs.FS, name string) map[string][]byte {
	t.Helper()
	content, root := map[string][]byte{}, "cluster/"+name
	check(t, fs.WalkDir(files, root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			content[strings.TrimPrefix(path, root+"/")], err = fs.ReadFile(files, path)
		}
		return err
	}))
	return content
}

// joinReleased joins a cluster on a real server, whose buckets hold what the release left there.
func joinReleased(t *testing.T, files fs.FS) *cluster.Member {
	t.Helper()
	ctx, js := t.Context(), testserver.JetStream(t, testserver.StartNATS(t).URL)
	records, err := js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: "ekmcd_records"})
	check(t, err)
	for key, value := range bucket(t, files, "ekmcd_records") {
		_, err := records.Put(ctx, key, value)
		check(t, err)
	}
	objects, err := js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: "ekmcd_checkpoints"})
	check(t, err)
	for name, data := range bucket(t, files, "ekmcd_checkpoints") {
		_, err := objects.PutBytes(ctx, name, data)
		check(t, err)
	}
	m, err := cluster.Join(ctx, js, cluster.Options{
		Name: "ekmcd", Replicas: 1, Lease: 10 * time.Second, WriteTimeout: time.Hour,
		Dropped: func(context.Context, string) (time.Time, error) { return time.Time{}, nil },
	}, slog.New(slog.DiscardHandler))
	check(t, err)
	return m
}

// The first shard must go back to the checkpoint of a takeover, the second was handed over, and the third has only the seed.
func TestAClustersShardsGoOnToTheSamePoints(t *testing.T) {
	const count = 3
	files := archive(t)
	m := joinReleased(t, files)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	layout, err := m.Layout(ctx, "air", nil, count) // without sensors, only the stored layout can be right
	check(t, err)

	var shards []cluster.Shard
	for index := range count {
		shards = append(shards, cluster.Shard{Network: "air", Index: index, Count: count})
	}
	terms, stop := make(chan *cluster.Term, count), make(chan struct{})
	var running sync.WaitGroup
	defer running.Wait()
	defer close(stop)
	running.Go(func() {
		if err := m.Run(ctx, stop, shards, func(_ context.Context, term *cluster.Term) error {
			terms <- term
			<-term.Running.Done()
			return nil
		}); err != nil {
			t.Error(err)
		}
	})

	for range count {
		var term *cluster.Term
		select {
		case term = <-terms:
		case <-ctx.Done():
			t.Fatal("not every shard was taken")
		}
		index := term.Shard.Index
		r := readRecording(t, files, fmt.Sprintf("cluster/shard-%d/recording.json", index+1))
		if slices.ContainsFunc(r.Sensors, func(s sensor.Sensor) bool { return s.Foreign == (layout.Of(s) == index) }) {
			t.Errorf("%v: a sensor has changed its shard", term.Shard)
		}
		check(t, term.Load(ctx))
		if term.Repairs != (index == 0) || term.Seeded() != (index == 2) {
			t.Errorf("%v: repairs %v, seeded %v", term.Shard, term.Repairs, term.Seeded())
		}
		s := r.settings()
		s.Owns = func(s sensor.Sensor) bool { return layout.Of(s) == index }
		r.replay(t, s, term.Open)
	}
}
