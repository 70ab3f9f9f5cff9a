package engine

import (
	"context"
	"runtime"
	"runtime/debug"
	"slices"
)

// cores is shared by all networks, so that their fits together leave a processor for the readings.
// A driver that has to wait for a fit lends its own.
var cores = make(chan struct{}, max(runtime.GOMAXPROCS(0)-1, 1))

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
	case d.borrowers <- f:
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
	for !f.finished() {
		borrowers, returned := d.borrowers, chan struct{}(nil)
		if d.borrower != nil {
			borrowers, returned = nil, d.borrower.done
		}
		select {
		case <-f.done:
		case d.borrower = <-borrowers:
		case <-returned:
			d.borrower = nil
		case <-ctx.Done():
			return ctx.Err()
		case <-d.pulse.C:
			if d.Waiting == nil {
				continue
			}
			if err := d.Waiting(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *fit) finished() bool {
	select {
	case <-f.done:
		return true
	default:
		return false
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
	return slices.ContainsFunc(d.engine.Pending, func(f *fit) bool { return !f.finished() })
}
