package engine

import (
	"context"
	"runtime"
	"slices"
)

// cores is shared by all networks, so that their fits together leave a processor for the readings.
// A driver that waits for a fit leaves its own processor idle, so it lets one extra fit run.
var cores = make(chan struct{}, max(runtime.GOMAXPROCS(0)-1, 1))

// startFits starts the fits that have been requested since it was last called.
func (d *Driver) startFits() {
	for _, f := range d.engine.pending {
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
	case d.queued <- f:
	case <-d.fitting.Done():
		return
	}
	f.err = contain(func() { f.run(d.fitting) })
}

// collectFits waits for the fits of one kind that are due, and puts them into service.
func (d *Driver) collectFits(ctx context.Context, ofKind func(*fit) bool) error {
	e := d.engine
	for _, f := range slices.Clone(e.pending) {
		if f.due > e.now || !ofKind(f) {
			continue
		}
		if err := d.await(ctx, f); err != nil {
			return err
		}
		e.putInService(f)
		if f.isModel() {
			d.log.Debug("fit", "sensor", e.sensors[f.sensor].ID, "review", f.review, "in_service", !f.empty)
		}
	}
	return nil
}

func (d *Driver) await(ctx context.Context, f *fit) error {
	for !f.finished() {
		queued, extraDone := d.queued, chan struct{}(nil)
		if d.extra != nil {
			queued, extraDone = nil, d.extra.done
		}
		select {
		case <-f.done:
		case d.extra = <-queued:
		case <-extraDone:
			d.extra = nil
		case <-ctx.Done():
			return ctx.Err()
		case <-d.seconds:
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

// Busy reports whether fits are running, so that Checkpoint would wait.
func (d *Driver) Busy() bool {
	return slices.ContainsFunc(d.engine.pending, func(f *fit) bool { return !f.finished() })
}
