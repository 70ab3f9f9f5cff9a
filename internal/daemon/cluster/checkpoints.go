package cluster

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"ekmcd/internal/daemon/retry"
	"ekmcd/internal/manifest"
	"ekmcd/internal/stateformat"
	"ekmcd/storage"
)

const (
	// objectTimeout is how long one object may take to store or fetch.
	objectTimeout = 30 * time.Second
	// fetchAttempts is how often an object must seem damaged before it counts as such, since a replica may lag.
	fetchAttempts = 10
)

// Checkpoints keep a shard's state in the object store. The methods are those of [storage.Checkpoint].
// Objects never change, so replacing the record replaces the whole checkpoint at once.
type Checkpoints struct {
	// Reached is set before Save to how far the parts have got, by the stream's clock.
	Reached time.Time

	member       *Member
	key, seedKey string
	record       record
	revision     uint64

	loading context.Context //nolint:containedctx // Open goes on with what Load began.
	parts   objectManifest  // as last loaded or saved
	seeded  bool            // they are the seed's
	known   map[string]bool // the objects that the last sweep left; nil if there may be others
	pinned  map[string]objectManifest
}

type objectManifest = manifest.Manifest[stateformat.ObjectV1]

func (m *Member) checkpoints(key, seedKey string) *Checkpoints {
	return &Checkpoints{member: m, key: key, seedKey: seedKey, pinned: map[string]objectManifest{}}
}

// Load finds the shard's checkpoint or, if it has none, the network's seed. It waits while the server is down.
func (c *Checkpoints) Load(ctx context.Context) (err error) {
	c.loading = ctx
	name := c.record.Manifest
	c.seeded = name == ""
	if c.seeded {
		err = c.retry(ctx, func(ctx context.Context) error {
			seed, _, err := c.member.readRecord(ctx, c.seedKey)
			name = seed.Manifest
			return err
		})
	}
	if err != nil {
		return err
	} else if name == "" {
		return storage.ErrNoCheckpoint
	}
	c.parts, err = c.fetchManifest(ctx, name)
	return err
}

// Seeded reports whether what was loaded is not yet the shard's own. Until that is saved, a new owner has no checkpoint to repair from.
func (c *Checkpoints) Seeded() bool { return c.seeded }

func (c *Checkpoints) fetchManifest(ctx context.Context, name string) (objectManifest, error) {
	text, err := c.fetch(ctx, name)
	if err != nil {
		return nil, err
	}
	return manifest.Parse[stateformat.ObjectV1](name, text)
}

// Open returns a part of the checkpoint that was loaded.
func (c *Checkpoints) Open(name string) (io.ReadCloser, error) {
	object, err := c.parts.Locate(name)
	if err != nil {
		return nil, err
	}
	data, err := c.fetch(c.loading, object)
	return io.NopCloser(bytes.NewReader(data)), err
}

// fetch asks a few times for an object that seems damaged. Any replica may answer, even one that lags
// or is cut off, so an object is missing only if the stream's leader says so.
func (c *Checkpoints) fetch(ctx context.Context, name string) (data []byte, err error) {
	failures := 0
	err = c.retry(ctx, func(attempt context.Context) (err error) {
		data, err = c.member.objects.GetBytes(attempt, name) // if chunks are missing, this waits until the attempt ends
		if errors.Is(err, jetstream.ErrDigestMismatch) || err != nil && c.member.lacks(ctx, name) {
			failures++
			if failures == fetchAttempts {
				return fmt.Errorf("%w: object %s: %w", storage.ErrDamaged, name, err)
			}
		}
		return err
	})
	return data, err
}

// lacks reports whether the leader of the object store has no such object, only a piece of it, or the marker of its deletion.
func (m *Member) lacks(ctx context.Context, name string) bool {
	ctx, cancel := context.WithTimeout(ctx, objectTimeout)
	defer cancel()
	subject, messages := m.description(name), uint64(1)
	if object, err := m.objects.GetInfo(ctx, name, jetstream.GetObjectInfoShowDeleted()); err == nil {
		if object.Deleted {
			return true
		}
		subject, messages = fmt.Sprintf("$O.%s.C.%s", m.objectBucket(), object.NUID), uint64(object.Chunks)
	}
	stream, err := m.js.Stream(ctx, "OBJ_"+m.objectBucket())
	if err != nil {
		return false
	}
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(subject))
	return err == nil && info.State.Subjects[subject] < messages && (info.Cluster == nil || info.Cluster.Leader != "")
}

// retry tries until it succeeds, finds damage, or ctx ends.
func (c *Checkpoints) retry(ctx context.Context, try func(context.Context) error) error {
	for {
		attempt, cancel := context.WithTimeout(ctx, objectTimeout)
		err := try(attempt)
		cancel()
		if err == nil || errors.Is(err, storage.ErrDamaged) || errors.Is(err, errFormat) {
			return err
		}
		c.member.log.Warn("reading a checkpoint failed", "error", err)
		if !retry.Sleep(ctx, c.member.options.Lease/hurriedPerLease) {
			return ctx.Err()
		}
	}
}

// Save replaces the checkpoint. It returns [ErrLeaseLost] if the shard has had another owner since.
func (c *Checkpoints) Save(ctx context.Context, parts []storage.Part) error {
	known, previous := c.known, c.parts
	c.known = nil // until what is stored here is either in use or swept
	if c.seeded {
		previous = nil // the seed's objects will be deleted
	}
	next, err := manifest.Next(previous, parts, func(p storage.Part) (stateformat.ObjectV1, error) {
		object, err := c.put(ctx, p.Name, p.Write)
		return stateformat.ObjectV1{Object: object, Revision: p.Revision}, err
	})
	if err != nil {
		return err
	}
	name, err := c.put(ctx, "manifest", func(w io.Writer) error { return json.NewEncoder(w).Encode(next) })
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, objectTimeout)
	defer cancel()
	if err := c.commit(ctx, c.record.saved(name, c.Reached, time.Now())); err != nil {
		return err
	}
	c.parts, c.seeded = next, false
	if err := c.sweep(ctx, known); err != nil {
		c.member.log.Warn("old parts of a checkpoint stay until the next", "error", err)
	}
	return nil
}

func (c *Checkpoints) put(ctx context.Context, part string, write func(io.Writer) error) (name string, err error) {
	var data bytes.Buffer
	if err := write(&data); err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, objectTimeout)
	defer cancel()
	name = fmt.Sprintf("%s/%d/%s.%s", c.key, c.record.Term, part, rand.Text()[:objectSuffixLength])
	_, err = c.member.objects.Put(ctx, jetstream.ObjectMeta{Name: name}, &data)
	return name, err
}

// SetAside forgets a checkpoint that cannot be used. Its objects go when the next is saved.
func (c *Checkpoints) SetAside(ctx context.Context) (where string, err error) {
	c.parts, c.record.Reached = nil, time.Time{}
	return "nowhere", ctx.Err()
}
