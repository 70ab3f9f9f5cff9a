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

	"ekmcd/internal/daemon/retry"
	"ekmcd/storage"
)

// A Term is one run of a shard from its checkpoint, by the member that holds its lease.
//
// InfluxDB knows nothing of leases, so a write of an earlier owner can take effect after this owner has
// revised the same points. But all that the earlier owner can have sent came after its last checkpoint, and
// a replay from there writes the final values again. That replay is a repair. The shard is repaired once
// the write timeout has passed since the takeover, and again if the earlier owner reports a late write.
type Term struct {
	Shard   Shard
	Running context.Context // ends when the work is to end, with a checkpoint if the lease still holds
	Repairs bool            // the checkpoint is that of a takeover, so later points may be stored already
	*Checkpoints

	lease   *lease
	work    context.Context //nolint:containedctx // A write outlives the lease, so that its end is known.
	unsaved atomic.Bool     // something has been written since the last checkpoint
	late    atomic.Bool     // a write ended after the lease did
}

// Write calls write unless the lease is lost.
func (t *Term) Write(write func(context.Context) error) error {
	if !t.lease.valid() {
		return ErrLeaseLost
	}
	t.unsaved.Store(true)
	err := write(t.work)
	if !t.lease.valid() {
		t.late.Store(true)
		return ErrLeaseLost
	}
	return err
}

// Save is that of [Checkpoints], but does not even try without the lease.
func (t *Term) Save(ctx context.Context, parts []storage.Part) error {
	if !t.lease.valid() {
		return ErrLeaseLost
	}
	err := t.Checkpoints.Save(ctx, parts)
	if err == nil {
		t.unsaved.Store(false)
	} else if errors.Is(err, ErrLeaseLost) {
		t.lease.giveUp()
	}
	return err
}

// serveTerm claims the shard's record and serves it. It reports whether to do so again, for a repair.
func (l *lease) serveTerm(ctx, work context.Context, serve Serve) (again bool, err error) {
	m := l.member
	c := m.checkpoints(l.shard.key(), seedKey(l.shard.Network))
	repairs, err := l.claim(ctx, c)
	for ; err != nil; repairs, err = l.claim(ctx, c) {
		if errors.Is(err, errFormat) {
			return false, fmt.Errorf("shard %s: %w", l.shard, err)
		}
		l.log.Warn("claiming a shard's checkpoint failed", "error", err)
		if l.wanted.Err() != nil || !retry.Sleep(ctx, m.options.Lease/roundsPerLease) {
			return false, nil
		}
	}

	running, end := context.WithCancel(context.WithoutCancel(ctx))
	t := &Term{Shard: l.shard, Running: running, Repairs: repairs, Checkpoints: c, lease: l, work: work}
	watching, stopWatching := context.WithCancel(ctx)
	defer context.AfterFunc(l.wanted, stopWatching)()
	var watcher sync.WaitGroup
	due := c.record.nextRepair()
	watcher.Go(func() {
		again = l.awaitRepair(watching, due)
		end()
	})
	err = serve(ctx, t)
	stopWatching()
	watcher.Wait()

	again = again && err == nil && l.valid() && l.wanted.Err() == nil
	if t.late.Load() {
		l.reportLateWrite(work, c.record.Term)
	} else if again || !t.unsaved.Load() { // without a handover, each repair would cause another while nothing can be saved
		c.handOver(ctx)
	}
	return again, err
}

// lateKey holds the term of an owner whose write ended after its lease.
func (l *lease) lateKey() string { return "late." + l.shard.key() }

// claim starts a term, from a takeover's checkpoint if a repair is due.
func (l *lease) claim(ctx context.Context, c *Checkpoints) (repairs bool, err error) {
	m := l.member
	ctx, cancel := context.WithTimeout(ctx, m.options.Lease/claimsPerLease)
	defer cancel()
	var late uint64
	report, err := m.records.Get(ctx, l.lateKey())
	if err == nil {
		late, _ = strconv.ParseUint(string(report.Value()), 10, 64) // no term is 0
	} else if !errors.Is(err, jetstream.ErrKeyNotFound) {
		return false, err
	}
	dropped, err := m.options.Dropped(ctx, l.shard.Network)
	if err != nil {
		return false, err
	}
	if err := c.read(ctx); err != nil {
		return false, err
	}
	if !l.valid() {
		return false, ErrLeaseLost
	}
	next, repairs := c.record.nextTerm(time.Now(), dropped, m.options.WriteTimeout, late)
	next.Owner = m.ID
	if err := c.commit(ctx, next); err != nil {
		return false, err
	}
	if repairs {
		l.log.Info("replaying from an earlier owner's last checkpoint, in case a write of that owner took effect late")
	} else if late > 0 {
		l.log.Warn("an earlier owner wrote after its lease, too long ago to replay; that batch may have undone revisions")
	}
	if report != nil {
		_ = m.records.Delete(ctx, l.lateKey(), jetstream.LastRevision(report.Revision())) // if this fails, there is another replay
	}
	return repairs, nil
}

// awaitRepair returns true when a repair is due or an earlier owner has reported a late write, and false when ctx ends.
func (l *lease) awaitRepair(ctx context.Context, due time.Time) bool {
	period := l.member.options.Lease / renewalsPerLease
	for retry.Sleep(ctx, period) {
		asking, cancel := context.WithTimeout(ctx, period)
		_, err := l.member.records.Get(asking, l.lateKey())
		cancel()
		if err == nil || !due.IsZero() && time.Now().After(due) {
			return true
		}
	}
	return false
}

// reportLateWrite asks the shard's owner to repair what a late write may have undone. If another report is there, it waits.
func (l *lease) reportLateWrite(ctx context.Context, term uint64) {
	l.log.Warn("a write ended after the lease; the shard's owner will write those points again")
	m, text := l.member, strconv.FormatUint(term, 10)
	const attempts = 10 * roundsPerLease // ten leases: time for a new owner to deal with the other report
	for range attempts {
		asking, cancel := context.WithTimeout(ctx, m.requestTimeout())
		_, err := m.records.Create(asking, l.lateKey(), []byte(text))
		if conflict(err) { // perhaps by an attempt of ours whose answer was lost
			if entry, failure := m.records.Get(asking, l.lateKey()); failure == nil && string(entry.Value()) == text {
				err = nil
			}
		}
		cancel()
		if err == nil || !retry.Sleep(ctx, m.options.Lease/roundsPerLease) {
			return
		}
	}
}
