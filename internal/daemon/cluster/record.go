package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	format = 1 // of records, manifests and parts

	// A fall pins a checkpoint's objects, so only so many are kept, and only for so long.
	maxFalls   = 8
	maxFallAge = 24 * time.Hour
)

var errFormat = errors.New("the cluster's state is of a format that this ekmcd does not read")

// A record names a shard's checkpoint. Each new owner rewrites it before reading the checkpoint,
// so that the compare-and-swap of any earlier owner fails from then on.
type record struct {
	Format   int       `json:"format"`
	Term     uint64    `json:"term"`             // rises with each owner
	Owner    string    `json:"owner,omitzero"`   // tells two terms apart if the bucket was made anew between them
	Manifest string    `json:"manifest"`         // an object; empty if there is no checkpoint
	Reached  time.Time `json:"reached,omitzero"` // how far the checkpoint has got, by the stream's clock
	Writing  bool      `json:"writing,omitzero"` // the owner may have sent points that come after it
	Falls    []fall    `json:"falls,omitempty"`  // oldest first
}

// A fall is the last checkpoint of an owner that did not hand over.
type fall struct {
	Term     uint64    `json:"term"`
	Manifest string    `json:"manifest"`
	Reached  time.Time `json:"reached,omitzero"`
	Due      time.Time `json:"due"` // when its writes must have landed
	Repaired bool      `json:"repaired,omitzero"`
}

// succeeded returns the record of the next term, and whether that repairs a fall: one that is due, or that
// of the term late, which has confessed. It goes on from the earliest of their checkpoints and its own.
// To skip forward would cut a replay short, and leave the estimates that it had yet to revise.
// A fall is passed over if the stream has dropped messages since, which only a later checkpoint holds.
func (r record) succeeded(now, dropped time.Time, landing time.Duration, late uint64) (next record, repairs bool) {
	next = record{Format: format, Term: r.Term + 1, Manifest: r.Manifest, Reached: r.Reached, Writing: true, Falls: slices.Clone(r.Falls)}
	if r.Writing && r.Manifest != "" {
		next.Falls = append(next.Falls, fall{Term: r.Term, Manifest: r.Manifest, Reached: r.Reached, Due: now.Add(landing)})
	}
	for i := range next.Falls {
		f := &next.Falls[i]
		due := !f.Repaired && now.After(f.Due)
		if (due || f.Term == late) && !f.Reached.Before(dropped) {
			if repairs = true; !f.Reached.After(next.Reached) {
				next.Manifest, next.Reached = f.Manifest, f.Reached
			}
		}
		f.Repaired = f.Repaired || due
	}
	next.Falls = next.Falls[max(len(next.Falls)-maxFalls, 0):]
	return next, repairs
}

// saved returns the record with a new checkpoint.
func (r record) saved(manifest string, reached, now time.Time) record {
	if r.Manifest = manifest; reached.After(r.Reached) {
		r.Reached = reached
	}
	r.Falls = slices.DeleteFunc(slices.Clone(r.Falls), func(f fall) bool { return f.Repaired && now.Sub(f.Due) > maxFallAge })
	return r
}

// nextRepair returns the zero time if none is to come.
func (r record) nextRepair() time.Time {
	if i := slices.IndexFunc(r.Falls, func(f fall) bool { return !f.Repaired }); i >= 0 {
		return r.Falls[i].Due
	}
	return time.Time{}
}

// readRecord returns the zero record and revision 0 if there is none.
func (m *Member) readRecord(ctx context.Context, key string) (r record, revision uint64, err error) {
	entry, err := m.records.Get(ctx, "record."+key)
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		return r, 0, nil
	} else if err != nil {
		return r, 0, err
	}
	if err := json.Unmarshal(entry.Value(), &r); err != nil || r.Format != format {
		return r, 0, fmt.Errorf("%w: key record.%s of bucket %s", errFormat, key, m.records.Bucket())
	}
	return r, entry.Revision(), nil
}

func (c *Checkpoints) read(ctx context.Context) (err error) {
	c.record, c.revision, err = c.member.readRecord(ctx, c.key)
	return err
}

// commit replaces the record, unless another has since it was read or committed.
func (c *Checkpoints) commit(ctx context.Context, next record) error {
	text, err := json.Marshal(next)
	if err != nil {
		return err
	}
	var revision uint64
	if c.revision == 0 {
		revision, err = c.member.records.Create(ctx, "record."+c.key, text)
	} else {
		revision, err = c.member.records.Update(ctx, "record."+c.key, text, c.revision)
	}
	if err == nil {
		c.record, c.revision = next, revision
	} else if overtaken(err) {
		switch current, revision, failure := c.member.readRecord(ctx, c.key); {
		case failure != nil:
		case current.Term > c.record.Term, current.Term > 0 && current.Owner != c.record.Owner:
			return ErrLeaseLost
		case current.Term == c.record.Term: // a commit of ours whose answer was lost; the next will succeed
			c.revision = revision
		}
	}
	return err
}

// handOver says that no write is under way, so that the next owner has nothing to repair.
func (c *Checkpoints) handOver(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, c.member.patience())
	defer cancel()
	next := c.record
	next.Writing = false
	_ = c.commit(ctx, next) // if this fails, there is a needless replay
}
