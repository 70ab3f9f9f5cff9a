// Package cluster lets daemons with the same configuration share networks, cut into shards.
//
// The daemons agree through JetStream. A shard's lease is a key in a bucket whose keys expire; its
// checkpoint is a set of objects, named by a record that is only ever changed by compare-and-swap.
// A [Member] takes and gives up leases. While it has one, it runs the shard for one [Term] or more.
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
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"ekmcd/internal/daemon/broker"
)

// Options say how to join a cluster.
type Options struct {
	Name     string // that its buckets' names begin with
	Replicas int
	Lease    time.Duration
	// MaxBytes limits the checkpoints' bucket, if the account requires a limit on every stream.
	MaxBytes int64
	// WriteTimeout is how long after it was sent a write may still take effect.
	WriteTimeout time.Duration
	// Dropped returns a stored time after which a network's stream has dropped no message.
	Dropped func(ctx context.Context, network string) (time.Time, error)
}

// Each of these is how many times something fits in the length of a lease, so that one setting scales them all.
const (
	renewalsPerLease = 5  // so that several in a row can fail before the lease ends
	roundsPerLease   = 10 // of sharing out and of retrying, so that they add little to the time of a takeover
	hurriedPerLease  = 20 // retries of a renewal, which must succeed before the lease ends, and of reading a checkpoint
	countsPerLease   = 4  // timeouts of a count of the members, so that one that hangs does not let the presence expire
	claimsPerLease   = 2  // timeouts of a claim, so that it ends well before the lease does
	waitsPerLease    = 2  // waits for a member with fewer shards to take a free one, which gives it several rounds
	marginsPerLease  = 10 // margins for clock drift, by which an owner stops before its lease ends
)

// The lengths of the random parts of names. Each character has five bits.
const (
	memberSuffixLength = 6  // tells apart the few members of one host, and is short enough to read in a log
	objectSuffixLength = 10 // tells apart the many checkpoints of one term
)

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
	holders atomic.Pointer[holders]
}

// ErrBucketGone says that a member is to join again, which makes the bucket anew.
var ErrBucketGone = errors.New("one of the cluster's buckets was deleted")

var notInKey = regexp.MustCompile(`[^\w-]`)

// Join finds the cluster's buckets, or creates them.
func Join(ctx context.Context, js jetstream.JetStream, o Options, log *slog.Logger) (*Member, error) {
	host, _ := os.Hostname() // it only makes logs easier to read
	m := &Member{ID: notInKey.ReplaceAllString(host, "-") + "-" + rand.Text()[:memberSuffixLength], options: o, log: log, js: js, created: map[string]time.Time{}}
	err := m.openLeases(ctx)
	if err != nil {
		return nil, fmt.Errorf("bucket %s_leases: %w", o.Name, err)
	}
	m.records, err = js.KeyValue(ctx, o.Name+"_records")
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		err = m.createBucket(maxKeyValueBytes, func(maxBytes int64) (err error) {
			m.records, err = js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: o.Name + "_records", Replicas: o.Replicas, MaxBytes: maxBytes})
			return err
		})
	}
	if err != nil {
		return nil, fmt.Errorf("bucket %s_records: %w", o.Name, err)
	}
	m.objects, err = js.ObjectStore(ctx, m.objectBucket())
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		err = m.createBucket(o.MaxBytes, func(maxBytes int64) (err error) {
			m.objects, err = js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: m.objectBucket(), Replicas: o.Replicas, MaxBytes: maxBytes})
			return err
		})
	}
	if err != nil {
		return nil, fmt.Errorf("bucket %s: %w", m.objectBucket(), err)
	}
	return m, m.checkBuckets(ctx)
}

// maxKeyValueBytes is room for thousands of leases or records, and little of an account's storage.
const maxKeyValueBytes = 16 << 20

// createBucket sets a size limit only if the account requires one, since a full bucket refuses checkpoints.
func (m *Member) createBucket(limit int64, create func(maxBytes int64) error) error {
	err := create(0)
	if broker.NeedsLimit(err) && m.options.MaxBytes > 0 {
		err = create(min(limit, m.options.MaxBytes))
	}
	return broker.ExplainLimit(err)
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

// requestTimeout is how long to wait for a small answer.
func (m *Member) requestTimeout() time.Duration {
	const longest = 3 * time.Second // so that a long lease does not hold up a stop
	return min(m.options.Lease/renewalsPerLease, longest)
}

func (m *Member) objectBucket() string { return m.options.Name + "_checkpoints" }

// openLeases adopts the bucket's length of lease, which must be the same for all members. It changes that length only while the bucket is empty.
func (m *Member) openLeases(ctx context.Context) (err error) {
	c := jetstream.KeyValueConfig{Bucket: m.options.Name + "_leases", TTL: m.options.Lease, Replicas: m.options.Replicas}
	m.leases, err = m.js.KeyValue(ctx, c.Bucket)
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		err = m.createBucket(maxKeyValueBytes, func(maxBytes int64) (err error) {
			c.MaxBytes = maxBytes
			m.leases, err = m.js.CreateKeyValue(ctx, c)
			return err
		})
	}
	if err != nil {
		return err
	}
	switch status, err := m.leases.Status(ctx); {
	case err != nil || status.TTL() == c.TTL:
		return err
	case status.Values() == 0 || status.TTL() == 0:
		c.MaxBytes = status.Config().MaxBytes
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

// conflict reports whether a compare-and-swap failed because the key had changed.
func conflict(err error) bool {
	return errors.Is(err, jetstream.ErrKeyExists) || errors.Is(err, jetstream.ErrKeyRevisionMismatch)
}
