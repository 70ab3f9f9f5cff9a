package cluster

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"ekmcd/storage"
)

// objectTimeout is how long one object may take to store or fetch.
const objectTimeout = 30 * time.Second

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
	parts   manifest        // as last loaded or saved
	seeded  bool            // they are the seed's
	known   map[string]bool // the objects that the last sweep left; nil if there may be others
	pinned  map[string]manifest
}

// A manifest lists the parts by name.
type manifest map[string]partObject

type partObject struct {
	Object   string `json:"object"`
	Revision uint64 `json:"revision"`
}

func (m *Member) checkpoints(key, seedKey string) *Checkpoints {
	return &Checkpoints{member: m, key: key, seedKey: seedKey, pinned: map[string]manifest{}}
}

// Load finds the shard's checkpoint or, if it has none, the network's seed. It waits out a server that is down.
func (c *Checkpoints) Load(ctx context.Context) (err error) {
	c.loading = ctx
	name := c.record.Manifest
	if c.seeded = name == ""; c.seeded {
		err = c.persist(ctx, func(ctx context.Context) error {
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
	c.parts, err = c.manifest(ctx, name)
	return err
}

// Seeded reports whether what was loaded is not yet the shard's own. Until that is saved, a new owner has no checkpoint to repair from.
func (c *Checkpoints) Seeded() bool { return c.seeded }

func (c *Checkpoints) manifest(ctx context.Context, name string) (parts manifest, err error) {
	text, err := c.fetch(ctx, name)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(text, &parts); err != nil {
		return nil, fmt.Errorf("%w: %s: %w", storage.ErrDamaged, name, err)
	}
	return parts, nil
}

// Open returns a part of the checkpoint that was loaded.
func (c *Checkpoints) Open(name string) (io.ReadCloser, error) {
	part, ok := c.parts[name]
	if !ok {
		return nil, fmt.Errorf("checkpoint part %s: %w", name, fs.ErrNotExist)
	}
	data, err := c.fetch(c.loading, part.Object)
	return io.NopCloser(bytes.NewReader(data)), err
}

// fetch asks a few times for an object that seems damaged. Any replica may answer, even one that lags
// or is cut off, so an object is missing only if the stream's leader says so.
func (c *Checkpoints) fetch(ctx context.Context, name string) (data []byte, err error) {
	doubts := 0
	err = c.persist(ctx, func(attempt context.Context) (err error) {
		data, err = c.member.objects.GetBytes(attempt, name) // if chunks are missing, this waits until the attempt ends
		if errors.Is(err, jetstream.ErrDigestMismatch) || err != nil && c.member.lacks(ctx, name) {
			if doubts++; doubts == 10 {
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

// persist tries until it succeeds, finds damage, or ctx ends.
func (c *Checkpoints) persist(ctx context.Context, try func(context.Context) error) error {
	for {
		attempt, cancel := context.WithTimeout(ctx, objectTimeout)
		err := try(attempt)
		if cancel(); err == nil || errors.Is(err, storage.ErrDamaged) || errors.Is(err, errFormat) {
			return err
		}
		if c.member.log.Warn("reading a checkpoint failed", "error", err); !sleep(ctx, c.member.options.Lease/20) {
			return ctx.Err()
		}
	}
}

// Save replaces the checkpoint. It returns [ErrLeaseLost] if the shard has had another owner since.
func (c *Checkpoints) Save(ctx context.Context, parts []storage.Part) error {
	known, next := c.known, make(manifest, len(parts))
	c.known = nil // until what is stored here is either in use or swept
	for _, part := range parts {
		stored := c.parts[part.Name]
		if c.seeded || part.Revision == 0 || part.Revision != stored.Revision {
			object, err := c.put(ctx, part.Name, part.Write)
			if err != nil {
				return fmt.Errorf("checkpoint part %s: %w", part.Name, err)
			}
			stored = partObject{object, part.Revision}
		}
		next[part.Name] = stored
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
	name = fmt.Sprintf("%s/%d/%s.%s", c.key, c.record.Term, part, rand.Text()[:10])
	_, err = c.member.objects.Put(ctx, jetstream.ObjectMeta{Name: name}, &data)
	return name, err
}

// SetAside forgets a checkpoint that cannot be used. Its objects go when the next is saved.
func (c *Checkpoints) SetAside(ctx context.Context) (where string, err error) {
	c.parts, c.record.Reached = nil, time.Time{}
	return "nowhere", ctx.Err()
}
