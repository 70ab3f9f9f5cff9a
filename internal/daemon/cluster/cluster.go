// Package cluster lets daemons with the same configuration share networks, cut into shards.
//
// JetStream does all the agreeing. A shard's lease is a key in a bucket whose keys expire; its
// checkpoint is a set of objects, named by a record that is only ever changed by compare-and-swap.
// A [Member] takes and gives up leases, and a [Tenure] is what it holds of one shard meanwhile.
package cluster

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"regexp"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// Options say how to join a cluster.
type Options struct {
	Name     string // that its buckets' names begin with
	Replicas int
	Lease    time.Duration
	// Landing is how long after it was sent a write may still take effect.
	Landing time.Duration
	// Dropped returns a stored time after which a network's stream has dropped no message.
	Dropped func(ctx context.Context, network string) (time.Time, error)
}

// A Member is one daemon's part in a cluster.
type Member struct {
	ID string

	options Options
	log     *slog.Logger
	js      jetstream.JetStream
	leases  jetstream.KeyValue
	records jetstream.KeyValue
	objects jetstream.ObjectStore
	created map[string]time.Time // of the buckets' streams
}

// ErrBucketGone says that a member is to join again, which makes the bucket anew.
var ErrBucketGone = errors.New("one of the cluster's buckets was deleted")

var notInKey = regexp.MustCompile(`[^\w-]`)

// Join finds the cluster's buckets, or creates them.
func Join(ctx context.Context, js jetstream.JetStream, o Options, log *slog.Logger) (*Member, error) {
	host, _ := os.Hostname() // it only makes logs easier to read
	m := &Member{ID: notInKey.ReplaceAllString(host, "-") + "-" + rand.Text()[:6], options: o, log: log, js: js}
	if err := m.openLeases(ctx); err != nil {
		return nil, fmt.Errorf("bucket %s_leases: %w", o.Name, err)
	}
	var err error
	if m.records, err = js.KeyValue(ctx, o.Name+"_records"); errors.Is(err, jetstream.ErrBucketNotFound) {
		m.records, err = js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: o.Name + "_records", Replicas: o.Replicas})
	}
	if err != nil {
		return nil, fmt.Errorf("bucket %s_records: %w", o.Name, err)
	}
	if m.objects, err = js.ObjectStore(ctx, m.objectBucket()); errors.Is(err, jetstream.ErrBucketNotFound) {
		m.objects, err = js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: m.objectBucket(), Replicas: o.Replicas})
	}
	if err != nil {
		return nil, fmt.Errorf("bucket %s: %w", m.objectBucket(), err)
	}
	m.created = map[string]time.Time{}
	return m, m.checkBuckets(ctx)
}

// checkBuckets returns [ErrBucketGone] unless the buckets are those that it first saw.
func (m *Member) checkBuckets(ctx context.Context) error {
	for _, name := range []string{"KV_" + m.leases.Bucket(), "KV_" + m.records.Bucket(), "OBJ_" + m.objectBucket()} {
		stream, err := m.js.Stream(ctx, name)
		if err != nil && !errors.Is(err, jetstream.ErrStreamNotFound) {
			return err
		}
		if first, seen := m.created[name]; err != nil || seen && !first.Equal(stream.CachedInfo().Created) {
			return fmt.Errorf("%w: stream %s", ErrBucketGone, name)
		}
		m.created[name] = stream.CachedInfo().Created
	}
	return nil
}

// patience is how long to wait for a small answer. It is bounded so that a long lease does not hold up a stop.
func (m *Member) patience() time.Duration { return min(m.options.Lease/5, 3*time.Second) }

func (m *Member) objectBucket() string { return m.options.Name + "_checkpoints" }

// openLeases goes by the bucket's length of lease, which must be the same for all. It is changed only while the bucket is empty.
func (m *Member) openLeases(ctx context.Context) (err error) {
	c := jetstream.KeyValueConfig{Bucket: m.options.Name + "_leases", TTL: m.options.Lease, Replicas: m.options.Replicas}
	if m.leases, err = m.js.KeyValue(ctx, c.Bucket); errors.Is(err, jetstream.ErrBucketNotFound) {
		m.leases, err = m.js.CreateKeyValue(ctx, c)
	}
	if err != nil {
		return err
	}
	switch status, err := m.leases.Status(ctx); {
	case err != nil || status.TTL() == c.TTL:
		return err
	case status.Values() == 0 || status.TTL() == 0:
		_, err = m.js.UpdateKeyValue(ctx, c)
		return err
	default:
		m.log.Warn("cluster.lease takes effect once every daemon has been stopped for a lease", "in_effect", status.TTL())
		m.options.Lease = status.TTL()
		return nil
	}
}

// A Shard is one of the parts that a network is cut into.
type Shard struct {
	Network      string
	Index, Count int
}

// String counts from 1.
func (s Shard) String() string { return fmt.Sprintf("%s %d/%d", s.Network, s.Index+1, s.Count) }

func networkKey(network string) string { return base64.RawURLEncoding.EncodeToString([]byte(network)) }

func (s Shard) key() string { return fmt.Sprintf("%s.%d.%d", networkKey(s.Network), s.Count, s.Index) }

// overtaken reports whether a compare-and-swap failed because the key had changed.
func overtaken(err error) bool {
	return errors.Is(err, jetstream.ErrKeyExists) || errors.Is(err, jetstream.ErrKeyRevisionMismatch)
}

// sleep reports whether ctx has lasted.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
