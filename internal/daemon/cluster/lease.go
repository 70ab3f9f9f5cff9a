package cluster

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"ekmcd/internal/daemon/retry"
)

// ErrLeaseLost says that a shard may have another owner by now.
var ErrLeaseLost = fmt.Errorf("%w, since the shard's lease is lost", retry.ErrStopping)

// A lease is a member's right to run a shard.
type lease struct {
	member   *Member
	shard    Shard
	log      *slog.Logger
	revision uint64
	renewed  atomic.Pointer[time.Time] // when the last renewal that succeeded was sent; nil once lost

	wanted context.Context // ends when giveUp is called
	giveUp context.CancelFunc
	ended  atomic.Bool
}

// take returns nil if another member was quicker, or NATS does not answer.
func (m *Member) take(ctx context.Context, s Shard) *lease {
	ctx, cancel := context.WithTimeout(ctx, m.requestTimeout())
	defer cancel()
	l := &lease{member: m, shard: s, log: m.log.With("shard", s.String())}
	l.renewed.Store(new(time.Now()))
	revision, err := m.leases.Create(ctx, l.key(), []byte(m.ID))
	if err != nil {
		return nil
	}
	l.revision = revision
	l.wanted, l.giveUp = context.WithCancel(context.WithoutCancel(ctx))
	return l
}

func (l *lease) key() string { return "shard." + l.shard.key() }

// valid reports whether no other member can have the lease yet. The server starts counting later than
// this does, and a margin is left for clock drift. Both clocks are checked: the monotonic one
// runs on while a process is paused, and the wall clock while its machine sleeps.
func (l *lease) valid() bool {
	renewed, length := l.renewed.Load(), l.member.options.Lease
	return renewed != nil && max(time.Since(*renewed), time.Now().Round(0).Sub(*renewed)) < length-length/marginsPerLease
}

// renew keeps the lease until ctx ends, and returns sooner if it is lost.
func (l *lease) renew(ctx context.Context) {
	length := l.member.options.Lease
	for wait := length / renewalsPerLease; retry.Sleep(ctx, wait); {
		sent := time.Now()
		if !l.valid() {
			l.renewed.Store(nil)
			return
		}
		wait = length / hurriedPerLease
		if l.update(context.WithoutCancel(ctx)) {
			l.renewed.Store(&sent)
			wait = length / renewalsPerLease
		}
	}
}

func (l *lease) update(ctx context.Context) bool {
	m := l.member
	ctx, cancel := context.WithTimeout(ctx, m.requestTimeout())
	defer cancel()
	revision, err := m.leases.Update(ctx, l.key(), []byte(m.ID), l.revision)
	if err == nil {
		l.revision = revision
	} else if conflict(err) { // perhaps by a renewal of ours whose answer was lost
		if entry, err := m.leases.Get(ctx, l.key()); err == nil && string(entry.Value()) == m.ID {
			l.revision = entry.Revision()
		}
	}
	return err == nil
}

// hold serves the shard until it is given up or the lease is lost.
func (l *lease) hold(work context.Context, serve Serve) error {
	l.log.Info("took a shard", "member", l.member.ID)
	ctx, lose := context.WithCancel(work)
	var renewer sync.WaitGroup
	renewer.Go(func() {
		l.renew(ctx)
		lose()
	})
	var err error
	for again := true; again; {
		again, err = l.serveTerm(ctx, work, serve)
	}
	lose()
	renewer.Wait()

	if l.valid() {
		l.log.Info("gave up a shard")
	} else {
		l.log.Warn("lost a shard, since its lease could not be renewed in time")
	}
	release, cancel := context.WithTimeout(context.WithoutCancel(work), l.member.requestTimeout())
	defer cancel()
	_ = l.member.leases.Delete(release, l.key(), jetstream.LastRevision(l.revision)) // if this fails, it expires or is another's
	return err
}
