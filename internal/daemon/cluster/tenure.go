package cluster

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"ekmcd/storage"
)

// A Tenure is one run of a shard from its checkpoint, by the member that holds its lease.
//
// InfluxDB knows nothing of leases, so a write of an earlier owner can land after this one has revised
// the same points. But all that the earlier owner can have sent came after its last checkpoint, and a
// replay from there writes the final values again. So that checkpoint is kept, as a fall, and
// the shard goes back to it once such a write must have landed, and again if its sender says that it was late.
type Tenure struct {
	Shard   Shard
	Leaving <-chan struct{} // closed when the work is to end, with a checkpoint if the lease still holds
	Repairs bool            // the checkpoint is a fall's, so later points may be stored already
	*Checkpoints

	holding *holding
	work    context.Context //nolint:containedctx // A write outlives the lease, so that its end is known.
	unsaved atomic.Bool     // something has been written since the last checkpoint
	late    atomic.Bool     // a write ended after the lease did
}

// Write calls write unless the lease is lost.
func (t *Tenure) Write(write func(context.Context) error) error {
	if !t.holding.valid() {
		return ErrLeaseLost
	}
	t.unsaved.Store(true)
	err := write(t.work)
	if !t.holding.valid() {
		t.late.Store(true)
		return ErrLeaseLost
	}
	return err
}

// Save is that of [Checkpoints], but does not even try without the lease.
func (t *Tenure) Save(ctx context.Context, parts []storage.Part) error {
	if !t.holding.valid() {
		return ErrLeaseLost
	}
	err := t.Checkpoints.Save(ctx, parts)
	if err == nil {
		t.unsaved.Store(false)
	} else if errors.Is(err, ErrLeaseLost) {
		t.holding.giveUp()
	}
	return err
}

// serveTerm claims the shard's record and serves it. It reports whether to do so again, from a fall.
func (h *holding) serveTerm(ctx, work context.Context, serve Serve) (again bool, err error) {
	m := h.member
	c := m.checkpoints(h.shard.key(), seedKey(h.shard.Network))
	repairs, err := h.claim(ctx, c)
	for ; err != nil; repairs, err = h.claim(ctx, c) {
		if errors.Is(err, errFormat) {
			return false, fmt.Errorf("shard %s: %w", h.shard, err)
		}
		if h.log.Warn("claiming a shard's checkpoint failed", "error", err); h.givenUp() || !sleep(ctx, m.options.Lease/10) {
			return false, nil
		}
	}

	leaving := make(chan struct{})
	t := &Tenure{Shard: h.shard, Leaving: leaving, Repairs: repairs, Checkpoints: c, holding: h, work: work}
	watching, served := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	due := c.record.nextRepair()
	watcher.Go(func() {
		again = h.awaitRepair(watching, due)
		close(leaving)
	})
	err = serve(ctx, t)
	served()
	watcher.Wait()

	again = again && err == nil && h.valid() && !h.givenUp()
	if t.late.Load() {
		h.confess(work, c.record.Term)
	} else if again || !t.unsaved.Load() { // or else, while nothing can be saved, each repair would call for another
		c.handOver(ctx)
	}
	return again, err
}

func (h *holding) givenUp() bool {
	select {
	case <-h.unwanted:
		return true
	default:
		return false
	}
}

// lateKey holds the term of an owner whose write ended after its lease.
func (h *holding) lateKey() string { return "late." + h.shard.key() }

// claim starts a term, from a fall if one is to be repaired.
func (h *holding) claim(ctx context.Context, c *Checkpoints) (repairs bool, err error) {
	m := h.member
	ctx, cancel := context.WithTimeout(ctx, m.options.Lease/2)
	defer cancel()
	var late uint64
	confession, err := m.records.Get(ctx, h.lateKey())
	if err == nil {
		late, _ = strconv.ParseUint(string(confession.Value()), 10, 64) // no term is 0
	} else if !errors.Is(err, jetstream.ErrKeyNotFound) {
		return false, err
	}
	dropped, err := m.options.Dropped(ctx, h.shard.Network)
	if err != nil {
		return false, err
	}
	if err := c.read(ctx); err != nil {
		return false, err
	}
	if !h.valid() {
		return false, ErrLeaseLost
	}
	next, repairs := c.record.succeeded(time.Now(), dropped, m.options.Landing, late)
	next.Owner = m.ID
	if err := c.commit(ctx, next); err != nil {
		return false, err
	}
	if repairs {
		h.log.Info("replaying from an earlier owner's last checkpoint, in case a write of that owner landed late")
	} else if late > 0 {
		h.log.Warn("an earlier owner wrote after its lease, too long ago to replay; that batch may have undone revisions")
	}
	if confession != nil {
		_ = m.records.Delete(ctx, h.lateKey(), jetstream.LastRevision(confession.Revision())) // if this fails, there is another replay
	}
	return repairs, nil
}

// awaitRepair returns true when a repair is due or an earlier owner has confessed, and false when the term is to end anyway.
func (h *holding) awaitRepair(ctx context.Context, due time.Time) bool {
	lease := h.member.options.Lease
	for tick := time.Tick(lease / 5); ; {
		select {
		case <-ctx.Done():
			return false
		case <-h.unwanted:
			return false
		case <-tick:
		}
		asking, cancel := context.WithTimeout(ctx, lease/5)
		_, err := h.member.records.Get(asking, h.lateKey())
		if cancel(); err == nil || !due.IsZero() && time.Now().After(due) {
			return true
		}
	}
}

// confess has the shard's owner repair what a late write may have undone. It waits its turn behind another confession.
func (h *holding) confess(ctx context.Context, term uint64) {
	h.log.Warn("a write ended after the lease; the shard's owner will write those points again")
	m, text := h.member, strconv.FormatUint(term, 10)
	for range 100 {
		asking, cancel := context.WithTimeout(ctx, m.patience())
		_, err := m.records.Create(asking, h.lateKey(), []byte(text))
		if overtaken(err) { // perhaps by an attempt of ours whose answer was lost
			if entry, failure := m.records.Get(asking, h.lateKey()); failure == nil && string(entry.Value()) == text {
				err = nil
			}
		}
		if cancel(); err == nil || !sleep(ctx, m.options.Lease/10) {
			return
		}
	}
}
