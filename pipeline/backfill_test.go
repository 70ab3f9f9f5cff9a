package pipeline

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"ekmcd/internal/command/backfill"
	"ekmcd/internal/config"
	"ekmcd/internal/daemon/status"
	"ekmcd/internal/dev/sim"
	"ekmcd/internal/dev/testserver"
	"ekmcd/storage"
)

const learntFromBackfill = "learnt from a backfill"

// backfillFromArchive stores a series in another bucket, and runs backfill on it.
func (h *harness) backfillFromArchive(server *testserver.InfluxDB, past sim.Series) {
	h.t.Helper()
	var lines strings.Builder
	for r := range past.Readings() {
		fmt.Fprintf(&lines, "raw,site=%s v=%v %d\n", r.Sensor, r.Value, r.Time.UnixNano())
	}
	server.Query("CREATE DATABASE archive")
	server.Write("archive", lines.String())
	open := func(bucket string) *storage.InfluxDB {
		db, err := storage.NewInfluxDB(storage.InfluxDBOptions{URL: server.URL, Token: testserver.Token, Bucket: bucket})
		check(h.t, err)
		h.t.Cleanup(db.Close)
		return db
	}
	n := h.config.Networks[0]
	_, err := backfill.Job{
		DB: open(testserver.Bucket), Settings: n.Settings, Sensors: n.Sensors, Progress: func(int, int) {},
		SourceDB: open("archive"), Source: &storage.Selection{Measurement: "raw", Tag: "site", Field: "v"},
		From: past.Rows[0].Time, To: past.Rows[len(past.Rows)-1].Time.Add(time.Hour),
	}.Run(h.t.Context())
	check(h.t, err)
}

// awaitNetworks waits until the daemon serves so many networks or shards, and each meets a condition.
func (h *harness) awaitNetworks(what string, count int, holds func(status.Network) bool) {
	h.t.Helper()
	testserver.Eventually(h.t, what, func() bool {
		report, err := status.Fetch(h.t.Context(), "http://"+h.config.HTTP.Listen)
		return err == nil && len(report.Networks) == count && !slices.ContainsFunc(report.Networks, func(n status.Network) bool { return !holds(n) })
	})
}

func TestARunningDaemonLearnsFromABackfillAndKeepsIt(t *testing.T) {
	t.Parallel()
	past, rest := hourly(430).Fail(0, 410, 430).Split(400)
	before, after := rest.Split(8)
	server := testserver.StartInfluxDB(t)
	var failing atomic.Bool
	h := newHarness(t, past.Sensors)
	h.useInfluxDB(server)
	h.config.CheckpointEvery = 50 * time.Millisecond
	h.config.InfluxDB.URL = server.Proxy(func(w http.ResponseWriter, r *http.Request) bool {
		fails := failing.Load() && strings.Contains(r.URL.Query().Get("q"), `FROM "air" `)
		if fails {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		return fails
	})
	h.start()
	h.publish(before)
	testserver.Eventually(t, "points are stored", func() bool { return len(h.stored()) > 0 })

	failing.Store(true)
	h.backfillFromArchive(server, past)
	h.awaitNetworks("the failure is shown", 1, func(n status.Network) bool {
		return slices.ContainsFunc(n.Problems, func(p status.Problem) bool { return p.Kind == status.AwaitingBackfill })
	})
	failing.Store(false)
	h.awaitLog(learntFromBackfill)
	h.awaitPage("/metrics", `ekmcd_readings_backfilled_total{network="air"} 1600`)
	shown := func(n status.Network) bool {
		return len(n.Problems) == 0 && slices.ContainsFunc(n.Notes(), func(note string) bool {
			return strings.HasPrefix(note, "learnt 1600 readings from a backfill of 2014-05-01 00:00:00 UTC to 2014-05-17 16:00:00 UTC")
		})
	}
	h.awaitNetworks("the status shows it", 1, shown)

	// Only the checkpoint can give the history now.
	h.stop()
	server.Query(`DELETE FROM "air"`)
	h.start()
	h.awaitNetworks("the status shows it again", 1, shown)
	h.publish(after)
	h.awaitNetworks("a model is fitted on the past", 1, func(n status.Network) bool {
		return len(n.Sensors) > 0 && n.Sensors[0].Model != nil && n.Sensors[0].Model.Steps > 350
	})

	// Notices are dealt with in order, so the first is not read again if the second is the only one logged.
	h.backfillFromArchive(server, past)
	h.awaitLog("a backfill has no reading that the history lacks")
	if h.logged("backfill has no reading") != 1 || h.logged(learntFromBackfill) != 1 {
		t.Error("a notice was dealt with twice")
	}
}

func TestEveryShardLearnsFromABackfillThatRanWhileItWasStopped(t *testing.T) {
	t.Parallel()
	past := hourly(100)
	server := testserver.StartInfluxDB(t)
	h := newHarness(t, past.Sensors)
	h.useInfluxDB(server)
	h.config.CheckpointEvery = 50 * time.Millisecond
	h.config.NATS.Servers = []config.URL{config.NewURL(testserver.StartNATS(t).URL)}
	h.config.Cluster = &config.Cluster{Name: "ekmcd", Shards: 2, Halo: 4, Lease: 5 * time.Second}
	h.start()
	testserver.Eventually(t, "both shards run", func() bool { return h.logged("first history read") == 2 })
	h.stop()

	h.backfillFromArchive(server, past)
	for range 2 {
		h.start()
		h.awaitNetworks("both shards have learnt", 2, func(n status.Network) bool { return n.Backfill.Readings == 4*100 })
		h.stop()
	}
	if n := h.logged(learntFromBackfill); n != 2 {
		t.Errorf("the log says so %d times", n)
	}
}
