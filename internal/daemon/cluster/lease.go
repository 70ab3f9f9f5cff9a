package cluster

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// ErrLeaseLost says that a shard may have another owner by now.
var ErrLeaseLost = errors.New("the shard's lease is lost")

// A holding is a member's lease on a shard.
type holding struct {
	member   *Member
	shard    Shard
	log      *slog.Logger
	revision uint64
	renewed  atomic.Pointer[time.Time] // when the last renewal that succeeded was sent; nil once lost

	unwanted chan struct{}
	giveUp   func()
	ended    atomic.Bool
}

// take returns nil if another member was quicker, or NATS does not answer.
func (m *Member) take(ctx context.Context, s Shard) *holding {
	ctx, cancel := context.WithTimeout(ctx, m.patience())
	defer cancel()
	h := &holding{member: m, shard: s, log: m.log.With("shard", s.String()), unwanted: make(chan struct{})}
	h.giveUp = sync.OnceFunc(func() { close(h.unwanted) })
	h.renewed.Store(new(time.Now()))
	var err error
	if h.revision, err = m.leases.Create(ctx, h.key(), []byte(m.ID)); err != nil {
		return nil
	}
	return h
}

func (h *holding) key() string { return "shard." + h.shard.key() }

// valid reports whether no other member can have the lease yet. The server counts from later than
// this does, and a tenth is left for clocks that run apart. The monotonic clock runs on while a
// process is paused, and the wall clock while its machine sleeps.
func (h *holding) valid() bool {
	renewed := h.renewed.Load()
	return renewed != nil && max(time.Since(*renewed), time.Now().Round(0).Sub(*renewed)) < h.member.options.Lease*9/10
}

// renew keeps the lease until ctx ends, and returns sooner if it is lost.
func (h *holding) renew(ctx context.Context) {
	lease := h.member.options.Lease
	for wait := lease / 5; sleep(ctx, wait); {
		sent := time.Now()
		if !h.valid() {
			h.renewed.Store(nil)
			return
		}
		if wait = lease / 20; h.update(context.WithoutCancel(ctx)) {
			h.renewed.Store(&sent)
			wait = lease / 5
		}
	}
}

func (h *holding) update(ctx context.Context) bool {
	m := h.member
	ctx, cancel := context.WithTimeout(ctx, m.patience())
	defer cancel()
	revision, err := m.leases.Update(ctx, h.key(), []byte(m.ID), h.revision)
	if err == nil {
		h.revision = revision
	} else if overtaken(err) { // perhaps by a renewal of ours whose answer was lost
		if entry, err := m.leases.Get(ctx, h.key()); err == nil && string(entry.Value()) == m.ID {
			h.revision = entry.Revision()
		}
	}
	return err == nil
}

// hold serves the shard until it is given up or the lease is lost.
func (h *holding) hold(work context.Context, serve Serve) error {
	h.log.Info("took a shard", "member", h.member.ID)
	ctx, lose := context.WithCancel(work)
	var renewer sync.WaitGroup
	renewer.Go(func() {
		h.renew(ctx)
		lose()
	})
	var err error
	for again := true; again; {
		again, err = h.serveTerm(ctx, work, serve)
	}
	lose()
	renewer.Wait()

	if h.valid() {
		h.log.Info("gave up a shard")
	} else {
		h.log.Warn("lost a shard, since its lease could not be renewed in time")
	}
	release, cancel := context.WithTimeout(context.WithoutCancel(work), h.member.patience())
	defer cancel()
	_ = h.member.leases.Delete(release, h.key(), jetstream.LastRevision(h.revision)) // if this fails, it expires or is another's
	return err
}
