package engine

import (
	"context"
	"log/slog"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"ekmcd/storage"
	"ekmcd/window"
)

// A Sink takes points, in the order in which they must be stored. The slice is reused afterwards.
// While a driver waits for a fit, it calls the sink with no points each second, as a sign of life.
type Sink func(ctx context.Context, points []storage.Point) error

// cores is shared by all networks, so that together they run no more fits than there are processors.
var cores = make(chan struct{}, runtime.GOMAXPROCS(0))

// A Driver moves an engine on. It runs the fits in the background, and waits for one that is due.
// It is not safe for concurrent use. After an error that is not a [window.Refusal], only Close may be called.
type Driver struct {
	engine *Engine
	sink   Sink
	log    *slog.Logger

	fitting context.Context //nolint:containedctx // Fits outlive the call that starts them.
	stop    context.CancelFunc
	pulse   *time.Ticker
	workers sync.WaitGroup
}

// NewDriver takes over an engine.
func NewDriver(e *Engine, sink Sink, log *slog.Logger) *Driver {
	d := &Driver{engine: e, sink: sink, log: log, pulse: time.NewTicker(time.Second)}
	d.fitting, d.stop = context.WithCancel(context.Background())
	e.prepare()
	d.startFits()
	return d
}

// Close stops the fits, and waits for those that are running.
func (d *Driver) Close() {
	d.stop()
	d.pulse.Stop()
	d.workers.Wait()
}

// Add takes a reading and the time at which the broker stored it; that is zero for a file.
// A [window.Refusal] concerns only that reading.
func (d *Driver) Add(ctx context.Context, r Reading, stored time.Time) error {
	if !stored.IsZero() {
		if err := d.Tick(ctx, stored); err != nil {
			return err
		}
	}
	if err := d.engine.admit(r, stored); err != nil {
		return err
	}
	return d.advance(ctx)
}

// Tick promises that no message stored before this time is still to come.
func (d *Driver) Tick(ctx context.Context, stored time.Time) error {
	d.engine.window.Tick(stored)
	return d.advance(ctx)
}

// Begin starts a file's series at the step that holds t.
func (d *Driver) Begin(t time.Time) { d.engine.window.Begin(d.engine.Grid.Index(t)) }

// CloseBefore closes a file's steps before the one that holds t.
func (d *Driver) CloseBefore(ctx context.Context, t time.Time) error {
	d.engine.window.CloseThrough(d.engine.Grid.Index(t) - 1)
	return d.advance(ctx)
}

// Finish ends a file's series at the step that holds t, and makes the estimates that are outstanding.
func (d *Driver) Finish(ctx context.Context, t time.Time) error {
	e := d.engine
	e.end = e.Grid.Index(t)
	e.window.CloseThrough(e.end + e.settleAfter())
	return d.advance(ctx)
}

// Reconfigure waits for the running fits, and goes on exactly as a restart with these settings and
// sensors would. The grid must be the same.
func (d *Driver) Reconfigure(ctx context.Context, s Settings, sensors []Sensor) error {
	if err := d.awaitAll(ctx); err != nil {
		return err
	}
	e, err := d.engine.reconfigured(s, sensors)
	if err != nil {
		return err
	}
	d.engine = e
	d.startFits()
	return nil
}

// advance closes every step whose time has come.
func (d *Driver) advance(ctx context.Context) error {
	for {
		step, closed := d.engine.window.Close()
		if closed {
			if err := d.close(ctx, step); err != nil {
				return err
			}
		}
		if err := d.flush(ctx); err != nil || !closed {
			return err
		}
	}
}

func (d *Driver) close(ctx context.Context, step window.Step) error {
	e := d.engine
	if step.Stray {
		e.measureStray(step)
		return nil
	}
	if !e.Started {
		e.begin(step.Index)
	}
	e.Now = step.Index
	if err := d.adopt(ctx, true); err != nil {
		return err
	}
	e.measure(step)
	e.giveUp()
	e.request()
	d.startFits()
	if err := d.adopt(ctx, false); err != nil {
		return err
	}
	e.estimate()
	return ctx.Err()
}

func (d *Driver) flush(ctx context.Context) error {
	points := d.engine.points
	if len(points) == 0 {
		return nil
	}
	d.engine.points = points[:0]
	return d.sink(ctx, points)
}

// startFits starts those that have been requested since it was last called.
func (d *Driver) startFits() {
	for _, f := range d.engine.Pending {
		if f.done == nil {
			f.done = make(chan struct{})
			d.workers.Go(func() { d.run(f) })
		}
	}
}

func (d *Driver) run(f *fit) {
	defer close(f.done)
	if f.run == nil { // its result came from a checkpoint
		return
	}
	select {
	case cores <- struct{}{}:
		defer func() { <-cores }()
	case <-d.fitting.Done():
		return
	}
	// A replay would meet the same panic again, so it must not take the readings down with it.
	defer func() {
		if cause := recover(); cause != nil {
			d.log.Error("a fit failed; please report this", "cause", cause, "stack", string(debug.Stack()))
		}
	}()
	f.run(d.fitting)
}

// adopt puts the surveys, or else the models, that are due into effect.
func (d *Driver) adopt(ctx context.Context, surveys bool) error {
	e := d.engine
	for _, f := range slices.Clone(e.Pending) {
		if f.Due > e.Now || surveys != (f.Sensor == wholeNetwork) {
			continue
		}
		if err := d.await(ctx, f); err != nil {
			return err
		}
		e.adopt(f)
		if !surveys {
			d.log.Debug("fit", "sensor", e.Sensors[f.Sensor].ID, "review", f.Review, "in_service", !f.Empty)
		}
	}
	return nil
}

func (d *Driver) await(ctx context.Context, f *fit) error {
	for {
		select {
		case <-f.done:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-d.pulse.C:
			if err := d.sink(ctx, nil); err != nil {
				return err
			}
		}
	}
}

func (d *Driver) awaitAll(ctx context.Context) error {
	for _, f := range d.engine.Pending {
		if err := d.await(ctx, f); err != nil {
			return err
		}
	}
	return nil
}

// Busy reports whether fits are running, so that Checkpoint would wait.
func (d *Driver) Busy() bool {
	return slices.ContainsFunc(d.engine.Pending, func(f *fit) bool {
		select {
		case <-f.done:
			return false
		default:
			return true
		}
	})
}

// Checkpoint waits for the running fits, and returns the parts from which [Restore] makes an engine
// that goes on exactly as this one will. They must be written before the driver is used again.
func (d *Driver) Checkpoint(ctx context.Context) ([]storage.Part, error) {
	if err := d.awaitAll(ctx); err != nil {
		return nil, err
	}
	return d.engine.parts(), nil
}
