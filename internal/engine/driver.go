package engine

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"ekmcd/imputer"
	"ekmcd/internal/sensor"
	"ekmcd/storage"
	"ekmcd/window"
)

// A Sink takes points, in the order in which they must be stored. The slice is reused afterwards.
type Sink func(ctx context.Context, points []storage.Point) error

// A Driver moves an engine on. It runs the fits in the background, and waits for one that is due.
// It is not safe for concurrent use. After an error that is not a [window.Refusal], only Close may be called.
type Driver struct {
	// Waiting is called each second while the driver waits for a fit. It may be nil.
	Waiting func(context.Context) error
	// Lookup is nil if storage cannot be read.
	Lookup Lookup

	engine *Engine
	sink   Sink
	log    *slog.Logger

	fitting context.Context //nolint:containedctx // Fits outlive the call that starts them.
	stop    context.CancelFunc
	seconds <-chan time.Time // for Waiting
	workers sync.WaitGroup
	queued  chan *fit // fits that wait for a processor
	extra   *fit      // the one that was started because the driver itself was waiting
}

// NewDriver takes over an engine.
func NewDriver(e *Engine, sink Sink, log *slog.Logger) *Driver {
	d := &Driver{engine: e, sink: sink, log: log, seconds: time.Tick(time.Second), queued: make(chan *fit)}
	d.fitting, d.stop = context.WithCancel(context.Background())
	if e.dropped != nil {
		log.Warn("the saved models are of an old version; they are fitted again, and the fallback estimates until then", "cause", e.dropped)
	}
	if e.formerKind != nil {
		log.Warn("the kind has changed; the models are fitted again, and the fallback estimates until then",
			"from", e.formerKind.String(), "to", e.settings.Kind.String(), "history_kept", *e.formerKind != imputer.Counter)
	}
	e.requestFirstSurvey()
	d.startFits()
	return d
}

// Close stops the fits, and waits for those that are running.
func (d *Driver) Close() {
	d.stop()
	d.workers.Wait()
}

// Add takes a reading and the time at which the broker stored it; that is zero for a file.
// A [window.Refusal] concerns only that reading.
func (d *Driver) Add(ctx context.Context, r sensor.Reading, stored time.Time) error {
	if !stored.IsZero() {
		if err := d.Tick(ctx, stored); err != nil {
			return err
		}
		d.engine.audit.budget.WaitUntil(stored)
	}
	if r.Quantity != "" {
		d.engine.admitUsed(r, stored)
		return nil
	}
	if !stored.IsZero() {
		if err := d.refusePartial(ctx, r, stored); err != nil {
			return err
		}
	}
	i, admitted, err := d.engine.admit(r, stored)
	if err != nil {
		return err
	}
	if admitted.Late && admitted.Changed {
		d.engine.storeLate(i, admitted)
	}
	return d.advance(ctx)
}

// Tick promises that no message stored before this time is still to come.
func (d *Driver) Tick(ctx context.Context, stored time.Time) error {
	d.engine.window.Tick(stored)
	return d.advance(ctx)
}

// Begin starts a file's series at the step that holds t.
func (d *Driver) Begin(t time.Time) {
	d.engine.window.Begin(d.engine.settings.Grid.Index(t))
	d.engine.stepsInFile = true
}

// CloseBefore closes a file's steps before the one that holds t.
func (d *Driver) CloseBefore(ctx context.Context, t time.Time) error {
	d.engine.window.CloseThrough(d.engine.settings.Grid.Index(t) - 1)
	return d.advance(ctx)
}

// Finish ends a file's series at the step that holds t, and makes the estimates that are outstanding.
func (d *Driver) Finish(ctx context.Context, t time.Time) error {
	e := d.engine
	e.end = e.settings.Grid.Index(t)
	e.window.CloseThrough(e.end + e.revisionDelay())
	if err := d.advance(ctx); err != nil {
		return err
	}
	return d.estimateRuns(ctx)
}

// advance closes every step whose time has come.
func (d *Driver) advance(ctx context.Context) error {
	for {
		step, closed := d.engine.window.Close()
		if closed {
			if err := d.closeStep(ctx, step); err != nil {
				return err
			}
		}
		if err := d.flush(ctx); err != nil || !closed {
			return err
		}
	}
}

// closeStep takes a step's readings through every stage after admission.
func (d *Driver) closeStep(ctx context.Context, step window.Step) error {
	e := d.engine
	if err := d.keepStoredValues(ctx, step); err != nil {
		return err
	}
	d.completeStep(step)
	e.takeOutExcluded(step)
	if step.Stray {
		e.writeBeforeStart(step)
		return nil
	}
	if !e.started {
		e.begin(step.Index)
	}
	e.now = step.Index
	d.warnOfLives(step)
	if !e.settings.Parallel { // a file's user has been told already
		d.logExclusions()
	}
	e.closeUsed()
	if err := d.collectFits(ctx, (*fit).isSurvey); err != nil {
		return err
	}
	e.keepTotals()
	unscreened := e.inputStep(step)
	inputs, faults := e.screen(unscreened)
	e.store(step, unscreened.Values, inputs, faults)
	e.requestFits()
	d.startFits()
	if err := d.flush(ctx); err != nil { // the measured points are written while the estimates are made
		return err
	}
	if err := d.collectFits(ctx, (*fit).isModel); err != nil {
		return err
	}
	from := e.snapshot()
	d.noteFaultyUsed(from.recent)
	e.makeTrials(from)
	e.requestAuditFit(from)
	d.startFits()
	e.planEstimates(from)
	if e.settings.Rewrite {
		e.planRevisions(from)
		e.planLateSteps(from)
	}
	if !e.runsCanWait() {
		if err := d.estimateRuns(ctx); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (d *Driver) estimateRuns(ctx context.Context) error {
	for len(d.engine.runs) > 0 {
		d.engine.estimateBatch()
		if err := d.flush(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (d *Driver) flush(ctx context.Context) error {
	d.logFailures()
	points := d.engine.points
	if len(points) == 0 {
		return nil
	}
	d.engine.points = points[:0]
	return d.sink(ctx, points)
}
