package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"ekmcd/internal/daemon/retry"
)

// A takeover keeps a checkpoint's objects from being deleted, so their number and age are limited.
const (
	maxTakeovers   = 8
	maxTakeoverAge = 24 * time.Hour
)

var errFormat = retry.Fatalf("the cluster's state is of a format that this ekmcd does not read")

// A record names a shard's checkpoint. Each new owner rewrites it before reading the checkpoint,
// so that the compare-and-swap of any earlier owner fails from then on.
type record struct {
	Term      uint64     // rises with each owner
	Owner     string     // tells two terms apart if the bucket was made anew between them
	Manifest  string     // an object; empty if there is no checkpoint
	Reached   time.Time  // how far the checkpoint has got, by the stream's clock
	Writing   bool       // the owner may have sent points that come after it
	Takeovers []takeover // oldest first
}

// A takeover keeps the last checkpoint of an owner that did not hand over. [Term] says why.
type takeover struct {
	Term     uint64
	Manifest string
	Reached  time.Time
	Due      time.Time // when that owner's writes must have taken effect
	Repaired bool
}

// nextTerm returns the record of the next term, and whether that term repairs a takeover: one that is due,
// or that of lateTerm, whose owner has reported a late write. The term starts from the earliest of their
// checkpoints and its own. A later one would cut a replay short, and leave some estimates unrevised.
// A takeover is skipped if the stream has dropped messages since, which only a later checkpoint holds.
func (r record) nextTerm(now, dropped time.Time, writeTimeout time.Duration, lateTerm uint64) (next record, repairs bool) {
	next = record{Term: r.Term + 1, Manifest: r.Manifest, Reached: r.Reached, Writing: true, Takeovers: slices.Clone(r.Takeovers)}
	if r.Writing && r.Manifest != "" {
		next.Takeovers = append(next.Takeovers, takeover{Term: r.Term, Manifest: r.Manifest, Reached: r.Reached, Due: now.Add(writeTimeout)})
	}
	for i := range next.Takeovers {
		t := &next.Takeovers[i]
		due := !t.Repaired && now.After(t.Due)
		repair := (due || t.Term == lateTerm) && !t.Reached.Before(dropped)
		if repair && !t.Reached.After(next.Reached) {
			next.Manifest, next.Reached = t.Manifest, t.Reached
		}
		repairs, t.Repaired = repairs || repair, t.Repaired || due
	}
	next.Takeovers = next.Takeovers[max(len(next.Takeovers)-maxTakeovers, 0):]
	return next, repairs
}

// saved returns the record with a new checkpoint.
func (r record) saved(manifest string, reached, now time.Time) record {
	r.Manifest = manifest
	if reached.After(r.Reached) {
		r.Reached = reached
	}
	r.Takeovers = slices.DeleteFunc(slices.Clone(r.Takeovers), func(t takeover) bool { return t.Repaired && now.Sub(t.Due) > maxTakeoverAge })
	return r
}

// nextRepair returns the zero time if none is to come.
func (r record) nextRepair() time.Time {
	if i := slices.IndexFunc(r.Takeovers, func(t takeover) bool { return !t.Repaired }); i >= 0 {
		return r.Takeovers[i].Due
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
	r, err = decodeRecord(entry.Value())
	if err != nil {
		return r, 0, fmt.Errorf("%w: key record.%s of bucket %s", err, key, m.records.Bucket())
	}
	return r, entry.Revision(), nil
}

func (c *Checkpoints) read(ctx context.Context) (err error) {
	c.record, c.revision, err = c.member.readRecord(ctx, c.key)
	return err
}

// commit replaces the record, unless another member has replaced it since this one last read or committed it.
func (c *Checkpoints) commit(ctx context.Context, next record) error {
	text, err := next.encode()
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
	} else if conflict(err) {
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
	ctx, cancel := context.WithTimeout(ctx, c.member.requestTimeout())
	defer cancel()
	next := c.record
	next.Writing = false
	_ = c.commit(ctx, next) // if this fails, there is a needless replay
}
