package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"ekmcd/internal/config"
	"ekmcd/internal/daemon/broker"
	"ekmcd/internal/daemon/retry"
	"ekmcd/internal/daemon/status"
	"ekmcd/internal/daemon/writer"
	"ekmcd/internal/engine"
	"ekmcd/internal/input/payload"
	"ekmcd/storage"
	"ekmcd/window"
)

const (
	// passLength is how long a point can wait for others to be written with: a few requests a second at most.
	passLength = 250 * time.Millisecond
	// drainLength is how long a stopping network goes on taking waiting messages. It leaves most of stopTimeout for saving.
	drainLength = 3 * time.Second
	// closedStepShare is the share of the sensors that must have a point waiting for a step to count as closed.
	// A step gives most sensors a point, and late readings give only a few.
	closedStepShare = 0.5
)

// A loop is one run of a network, on one goroutine, from its checkpoint until it is told to stop.
type loop struct {
	daemon     *daemon
	network    *network
	assignment assignment
	share      share
	retrier    retry.Retrier

	reader       *broker.Reader
	feeds        feeds
	driver       *engine.Driver
	writer       writer.Writer
	checkpoints  checkpointer
	backlog      backlog
	backfills    backfills
	unmatched    unmatched
	clock        time.Time // the stored time of the last tick
	warnedOfZone bool
}

func newLoop(running context.Context, d *daemon, n *network, a assignment) *loop {
	l := &loop{daemon: d, network: n, assignment: a, share: a.share(*n.config.Load())}
	l.retrier = retry.Retrier{Log: n.Log, Running: running, Pause: n.Pause}
	l.checkpoints = checkpointer{store: a, every: d.config.CheckpointEvery, reporter: n.Reporter}
	l.writer = writer.Writer{
		Send: func(ctx context.Context, batch []storage.Point) error {
			return a.whileOwner(ctx, func(ctx context.Context) error { return d.write(ctx, batch) })
		},
		Stored: l.stored, Retrier: l.retrier, Reporter: n.Reporter,
		Protection: writer.Protection{Stored: d.storedReadings(l.share.Settings.Grid)},
	}
	return l
}

func (l *loop) run(ctx context.Context) error {
	// The stream comes first, so that it keeps what is published while the engine starts.
	err := l.connect(ctx, "binding to a stream", func(ctx context.Context) error { return l.daemon.bind(ctx, &l.share.Network) })
	if err != nil {
		return err
	}
	saved, err := l.checkpoints.open(ctx, l.share.Network, &l.writer.Protection)
	e, position := saved.engine, saved.position
	l.feeds = newFeeds(l.share.Network, saved.feeds)
	l.network.restoreRefusals(saved.refusals)
	l.backlog.counted(position, l.share)
	defer l.backlog.watch(ctx, l.daemon.broker, l.network.Reporter)()
	l.network.Status.Expect(l.share.Settings.Lateness)
	firstStart := errors.Is(err, storage.ErrNoCheckpoint)
	if firstStart {
		e, err = l.newEngine(ctx)
	}
	if err == nil {
		err = l.loadNewlyUsed(ctx, e)
	}
	if err != nil {
		return err
	}
	l.driver = engine.NewDriver(e, l.writer.Add, l.network.Log)
	l.showSensors()
	l.driver.Waiting = func(ctx context.Context) error {
		l.network.Beat()
		return l.writer.Flush(ctx)
	}
	if l.daemon.influx != nil {
		l.driver.Lookup = (&lookup{loop: l}).values
	}
	defer l.driver.Close()
	defer l.writer.Close()
	l.reader = l.daemon.broker.NewReader(l.share.AllSubjects(), position, l.network.Log)
	l.reader.Missed = func(messages uint64) {
		l.network.Missed.Add(float64(messages))
		l.network.Status.Raise(status.MessagesMissed, fmt.Sprintf("the stream dropped %d before they were read", messages))
		l.writer.Protection.Due, l.checkpoints.changed = true, true
	}
	l.reader.Narrow(ctx, l.share.filters)
	defer l.reader.Close(ctx)
	err = l.startExclusions(ctx, firstStart)
	if err != nil {
		return err
	}
	defer l.watchBackfills(ctx, saved.backfill)()

	for l.retrier.Running.Err() == nil {
		err := l.subscribe(ctx)
		if errors.Is(err, retry.ErrStopping) {
			break
		}
		if err == nil {
			err = l.takeReload(ctx)
		}
		if err == nil {
			err = l.takeBackfill(ctx)
		}
		if err == nil && l.checkpoints.due(l.driver.Busy()) {
			err = l.checkpoint(ctx)
		}
		if err == nil {
			_, err = l.pass(ctx)
		}
		if err != nil {
			return err
		}
	}
	return l.drain(ctx)
}

// pass reads messages for up to passLength, writes their points, and reports whether there were any.
func (l *loop) pass(ctx context.Context) (busy bool, err error) {
	l.network.Beat()
	for m := range l.reader.For(ctx, passLength) {
		busy, l.checkpoints.changed = true, true
		l.backlog.took(l.reader.Position)
		if own, err := l.addUsed(ctx, m); err != nil {
			return busy, err
		} else if !own {
			continue
		}
		l.network.Messages.Inc()
		refused := refusals{reporter: l.network.Reporter, reports: l.share.reports, message: m}
		feed := l.feeds[l.share.Settings.Name]
		readings, undecoded := feed.Decode(m.Subject, m.Data, m.Stored)
		l.reportWrongZone(feed.WrongZone())
		l.unmatched.count(l.network.Reporter, m.Subject, readings, undecoded)
		for _, r := range undecoded {
			refused.add(string(r.Reason), r.Sensor, r.Detail)
			if r.Reason == payload.ErrorCode {
				l.driver.AddErrorCode(r.Sensor, r.Time)
			}
		}
		for _, r := range readings {
			// The engine admits the reading and closes the steps that are now complete. It estimates
			// their dark sensors, and gives the measured and the estimated points to l.writer.Add.
			err := l.driver.Add(ctx, r, m.Stored)
			if reason, ok := errors.AsType[window.Refusal](err); ok {
				refused.addReading(reason, r)
			} else if err != nil {
				return busy, err
			}
		}
		refused.sendDeadLetter(l.daemon.broker, l.reader.Position.Sequence)
		if l.reader.Pending == 0 && float64(l.writer.Pending()) > closedStepShare*float64(len(l.share.Sensors)) {
			break // a step has closed and no message is waiting, so write its points now
		}
	}

	// Time passes without messages too, so that a silent network gets its estimates.
	if now := l.reader.CompleteBefore(ctx); now.After(l.clock) {
		l.clock = now
		if err := l.driver.Tick(ctx, now); err != nil {
			return busy, err
		}
	}

	if busy && l.reader.Err == nil && l.reader.Pending > 0 {
		err = l.writer.Start(ctx) // in a backlog, the next pass reads while InfluxDB writes
	} else {
		err = l.writer.Flush(ctx) // InfluxDB now has every point so far
	}
	l.backlog.counted(l.reader.Position, l.share)
	l.publishPlaces()
	l.network.Update(l.driver, l.reader.Pending, l.network.config.Load().Sensors[0])
	return busy, err
}

// showSensors puts the engine's sensors in the status without waiting for a pass, which may itself wait for a server.
func (l *loop) showSensors() {
	l.network.Status.Update(l.driver.Status().Step, l.driver.Sensors(), l.network.config.Load().Sensors[0])
}

// stored passes on a batch that storage has taken. A failure to publish its estimates stops nothing.
func (l *loop) stored(batch []storage.Point) {
	l.checkpoints.changed = true
	// A reload can change this subject but not those that are read, so the check at loading is not enough.
	subject := l.share.Publish
	if subject != "" && !slices.ContainsFunc(l.daemon.config.Networks, func(n config.Network) bool { return n.Receives(subject) }) {
		if err := l.daemon.broker.SendEstimates(subject, batch); err != nil {
			l.network.WarnRarely("estimates", "estimates were not published", "subject", subject, "error", err)
		}
	}
	if l.daemon.hooks.Stored != nil {
		l.daemon.hooks.Stored(batch)
	}
}

// checkpoint saves the engine and its position, once storage has all the points that they cover.
func (l *loop) checkpoint(ctx context.Context) error {
	parts, err := l.driver.Checkpoint(ctx)
	if err == nil {
		err = l.writer.Flush(ctx)
	}
	if err == nil {
		reached := slices.MaxFunc([]time.Time{l.clock, l.reader.Position.Stored}, time.Time.Compare)
		parts = append(parts, l.backfills.parts()...)
		l.checkpoints.save(ctx, append(parts, streamPart(l.reader.Position, l.writer.Protection), l.feeds.part(), l.network.refusalsPart()), reached)
	}
	return err
}

// drain takes the messages that are waiting, unless they are a long backlog, and saves a checkpoint.
func (l *loop) drain(ctx context.Context) (err error) {
	for busy, began := true, time.Now(); busy && time.Since(began) < drainLength; {
		busy, err = l.pass(ctx)
		if err != nil {
			return err
		}
	}
	return l.checkpoint(ctx)
}

// subscribe gives the reader a consumer, if it has none or has lost it.
func (l *loop) subscribe(ctx context.Context) error {
	if l.reader.Err == nil {
		return nil
	}
	if !errors.Is(l.reader.Err, broker.ErrUnsubscribed) {
		l.network.Log.Warn("the subscription has ended", "error", l.reader.Err)
	}
	err := l.connect(ctx, "subscribing", l.reader.Subscribe)
	if reason := l.reader.NotNarrowed; reason != "" {
		l.network.Status.Raise(status.ReadingEverySubject, reason)
	} else {
		l.network.Status.Clear(status.ReadingEverySubject)
	}
	return err
}

// connect retries a request for the network's stream. The daemon is not ready while it fails.
func (l *loop) connect(ctx context.Context, doing string, try func(context.Context) error) error {
	return l.retrier.Do(ctx, doing, func(ctx context.Context) error {
		err := try(ctx)
		l.network.Bound.Store(err == nil)
		return err
	})
}
