package pipeline

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"sync/atomic"
	"time"

	"ekmcd/internal/daemon/broker"
	"ekmcd/internal/daemon/cluster"
	"ekmcd/internal/daemon/status"
	"ekmcd/internal/engine"
	"ekmcd/internal/input/config"
	"ekmcd/storage"
	"ekmcd/window"
)

const (
	// turnLength is how long a point can wait for others to be written with.
	turnLength = 250 * time.Millisecond
	// batchSize is the most points in one write.
	batchSize = 5000
	// drainLength is how long a stopping network goes on taking messages that are waiting.
	drainLength = 3 * time.Second
)

// A network is one engine with its reader and its checkpoint, driven by one goroutine.
type network struct {
	config.Network
	daemon      *daemon
	log         *slog.Logger
	checkpoints checkpoints

	shard    *shard // nil without a cluster
	stopping <-chan struct{}
	logged   refusalLog
	session

	// Other goroutines use these.
	name      string
	reloads   chan reload
	bound     atomic.Bool // a stream holds the subjects
	pulse     pulse
	metrics   *metrics
	board     *status.Tracker
	questions chan question
}

// A session is what one run of a network holds.
type session struct {
	reader  *broker.Reader
	driver  *engine.Driver
	clock   time.Time       // the stored time of the last tick
	outbox  []storage.Point // not yet written
	flight  flight          // being written
	guard   guard
	saved   time.Time         // when a checkpoint was last tried
	posted  time.Time         // when the board was last brought up to date
	changed bool              // since the last checkpoint
	letter  broker.DeadLetter // the refusals of the message in hand
}

// newNetwork takes a shard or nil.
func newNetwork(d *daemon, c config.Network, s *shard) *network {
	name, part := c.Settings.Name, ""
	log := d.log.With("network", name)
	if s != nil {
		part = strconv.Itoa(s.Index + 1)
		log = log.With("shard", part)
		s.whole.Store(&c)
	}
	return &network{
		daemon: d, log: log, shard: s, stopping: d.stopping, logged: refusalLog{map[string]time.Time{}, map[string]bool{}},
		name: name, reloads: make(chan reload), metrics: newMetrics(name, part),
		board: status.NewTracker(name, part, c.Settings.Grid), questions: make(chan question, 16),
	}
}

// run returns when the daemon has stopped, or with an error that needs an operator.
func (n *network) run(ctx context.Context) error {
	err := n.consume(ctx)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, errStopping), errors.Is(err, cluster.ErrLeaseLost), ctx.Err() != nil:
		n.log.Warn("stopped without a last checkpoint; the next start replays from the one before", "error", err)
		return nil
	}
	return fmt.Errorf("network %s: %w", n.name, err)
}

func (n *network) consume(ctx context.Context) error {
	// The stream comes first, so that it keeps what is published while the engine starts.
	if err := n.retry(ctx, "binding to a stream", n.bind); err != nil {
		return err
	}
	e, position, err := n.open(ctx)
	if err != nil {
		return err
	}
	n.driver = engine.NewDriver(e, n.emit, n.log)
	n.driver.Waiting = func(ctx context.Context) error {
		n.pulse.beat()
		return n.flush(ctx)
	}
	defer n.driver.Close()
	defer n.flight.writer.Wait()
	n.reader = n.daemon.broker.NewReader(n.Subjects, position, n.log)
	n.reader.Missed = n.missed
	n.reader.Narrow(n.filters())
	defer n.reader.Close(ctx)

	for !isClosed(n.stopping) {
		if err := n.subscribe(ctx); errors.Is(err, errStopping) {
			break
		} else if err != nil {
			return err
		}
		if err := n.takeReload(ctx); err != nil {
			return err
		}
		if n.checkpointDue() {
			if err := n.checkpoint(ctx); err != nil {
				return err
			}
		}
		if _, err := n.turn(ctx); err != nil {
			return err
		}
	}
	return n.drain(ctx)
}

// turn carries a moment's messages from NATS to storage, and reports whether there were any.
func (n *network) turn(ctx context.Context) (busy bool, err error) {
	n.pulse.beat()
	for m := range n.reader.For(ctx, turnLength) {
		busy, n.changed = true, true
		n.metrics.messages.Inc()
		readings, refusals := n.Decoder.Decode(m.Subject, m.Data, m.Stored)
		for _, r := range refusals {
			n.refuse(string(r.Reason), "", m.Subject, r.Detail)
		}
		for _, r := range readings {
			// The engine closes the steps that the reading completes, and hands their points to emit.
			err := n.driver.Add(ctx, r, m.Stored)
			if refusal, ok := errors.AsType[window.Refusal](err); ok {
				n.refuseReading(refusal, m.Subject, r)
			} else if err != nil {
				return busy, err
			}
		}
		n.sendDeadLetter(m)
		if n.reader.Pending == 0 && 2*(len(n.outbox)+len(n.flight.points)) > len(n.Sensors) {
			break // a step's points need not wait for others
		}
	}

	// Time passes without messages too, so that a silent network gets its estimates.
	if horizon := n.reader.CompleteBefore(ctx); horizon.After(n.clock) {
		n.clock = horizon
		if err := n.driver.Tick(ctx, horizon); err != nil {
			return busy, err
		}
	}

	err = n.flush(ctx)
	n.post()
	return busy, err
}

// drain takes the messages that are waiting, unless they are a long backlog, and saves a checkpoint.
func (n *network) drain(ctx context.Context) (err error) {
	for busy, began := true, time.Now(); busy && time.Since(began) < drainLength; {
		if busy, err = n.turn(ctx); err != nil {
			return err
		}
	}
	return n.checkpoint(ctx)
}

func (n *network) missed(messages uint64) {
	n.metrics.missed.Add(float64(messages))
	n.guard.Due, n.changed = true, true
}

func (n *network) bind(ctx context.Context) error {
	_, err := n.daemon.broker.Bind(ctx, n.Subjects)
	n.bound.Store(err == nil)
	return err
}

// subscribe gives the reader a consumer, if it has none or has lost it.
func (n *network) subscribe(ctx context.Context) error {
	if n.reader.Err == nil {
		return nil
	}
	if !errors.Is(n.reader.Err, broker.ErrUnsubscribed) {
		n.log.Warn("the subscription has ended", "error", n.reader.Err)
	}
	return n.retry(ctx, "subscribing", func(ctx context.Context) error {
		err := n.reader.Subscribe(ctx)
		n.bound.Store(err == nil)
		return err
	})
}
