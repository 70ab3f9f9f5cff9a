package engine

import (
	"context"
	"math"
	"time"

	"ekmcd/internal/sensor"
	"ekmcd/window"
)

// ErrTooLate refuses a reading whose step has a value that was made from readings that the engine does not have.
// It cannot be aggregated with them, and on its own it would replace the value with a part of it.
const ErrTooLate window.Refusal = "too_late"

// A Lookup returns, by sensor, the measured values that storage has in a measurement at one step.
// The map is nil if storage will not say.
type Lookup func(ctx context.Context, measurement string, start time.Time) (map[string]float64, error)

// refusePartial returns [ErrTooLate] for a late reading that would replace a measured value with a partial aggregate.
func (d *Driver) refusePartial(ctx context.Context, r sensor.Reading, stored time.Time) error {
	e := d.engine
	if !e.window.Started || e.settings.Grid.Index(r.Time) >= e.window.Next {
		return nil
	}
	i, listed := e.indices[r.Sensor]
	if !listed {
		return nil
	}
	a, err := e.window.Check(i, r.Time, r.Value, stored)
	if err != nil {
		return err
	}
	if partial, err := d.lacksReadings(ctx, i, a); err != nil || !partial {
		return err
	}
	e.counts.Late++
	e.writePartial(i, a.Step, r.Value, 1)
	if err := d.flush(ctx); err != nil {
		return err
	}
	return ErrTooLate
}

// lacksReadings reports whether a sensor has a value at a closed step whose readings the window does not have.
// Storage is asked only about the steps that the engine has no record of.
func (d *Driver) lacksReadings(ctx context.Context, i int, a window.Admission) (bool, error) {
	e := d.engine
	s := &e.sensors[i]
	inSeries := s.role(a.Step) != unlisted
	var assumed bool // if storage will not say
	switch {
	case e.window.Holds(a.Step):
		// Backfill writes where the series has no point, and keepStoredValues leaves the history with another value.
		mayBeBackfilled := a.First && (!inSeries || e.skipped.Has(a.Step, i))
		if !mayBeBackfilled && (e.historyIsFixed() || !e.contradictsHistory(i, a.Step, e.value(i, a.Step))) {
			return false, nil
		}
	case !a.First:
		return false, nil
	case e.history.Has(a.Step, i) || e.withheld.Has(a.Step, i):
		return true, nil
	case inSeries:
		recorded := !s.Hidden && a.Step >= s.darkSince && !e.excluded(i, a.Step) || !e.historyIsFixed() && !e.isCounter() && e.history.Reaches(a.Step)
		if recorded && e.settings.MaxGap == 0 {
			return false, nil
		}
		assumed = !recorded
	}
	v, answered, err := d.storedValue(ctx, i, a.Step)
	if !answered {
		return assumed, err
	}
	return !math.IsNaN(v) && v != e.window.Value(a.Step, i), nil
}

// keepStoredValues gives a closing step the values that storage already has for it. They differ from the
// step's own if the stream has only some of the readings of a step of the first history.
func (d *Driver) keepStoredValues(ctx context.Context, step window.Step) error {
	e := d.engine
	if d.Lookup == nil {
		return nil
	}
	var kept int
	for i, v := range step.Values {
		if math.IsNaN(v) || !e.contradictsHistory(i, step.Index, v) {
			continue
		}
		stored, _, err := d.storedValue(ctx, i, step.Index)
		if err != nil {
			return err
		}
		if !math.IsNaN(stored) && stored != v {
			e.writePartial(i, step.Index, v, e.window.Count(step.Index, i))
			e.counts.Late++
			step.Values[i] = stored
			kept++
		}
	}
	if kept > 0 {
		d.log.Warn("storage has other measured values than the stream's readings give, and keeps them",
			"step", e.settings.Grid.Start(step.Index), "sensors", kept)
	}
	return nil
}

// contradictsHistory reports whether the history has a value for a sensor at a step, and it is not v. A counter's has no totals to compare.
func (e *Engine) contradictsHistory(i int, step int64, v float64) bool {
	known := e.history.Value(step, i)
	if math.IsNaN(known) {
		known = e.withheld.Value(step, i)
	}
	return !e.isCounter() && !math.IsNaN(known) && float32(known) != float32(v)
}

// storedValue asks storage for a sensor's measured value at a step. It is NaN if there is none, or no answer.
func (d *Driver) storedValue(ctx context.Context, i int, step int64) (v float64, answered bool, err error) {
	e := d.engine
	if d.Lookup == nil {
		return math.NaN(), false, nil
	}
	measurements := []string{e.settings.Name}
	if e.excluded(i, step) {
		measurements = append(measurements, e.settings.Name+ExcludedSuffix)
	}
	if e.storesAside(i, step) {
		measurements = append(measurements, e.settings.Name+AsideSuffix)
	}
	for _, measurement := range measurements {
		values, err := d.Lookup(ctx, measurement, e.settings.Grid.Start(step))
		if err != nil || values == nil {
			return math.NaN(), false, err
		}
		if v, ok := values[e.sensors[i].ID]; ok {
			return v, true, nil
		}
	}
	return math.NaN(), true, nil
}

// storesAside reports whether a sensor's whole value at a step may be in the measurement beside the series.
func (e *Engine) storesAside(i int, step int64) bool {
	return !e.settings.Rewrite || e.settings.ReplaceSuspect || e.sensors[i].hiddenAt(step)
}

// writePartial writes a part of a step's value beside the series, unless that could replace the whole value.
func (e *Engine) writePartial(i int, step int64, v float64, readings int) {
	if !e.storesAside(i, step) && !e.sensors[i].Foreign {
		if missing := e.settings.ExpectedReadings(&e.sensors[i].Life, step) - readings; missing > 0 {
			e.writeRaw(i, step, v, readings, missing)
		} else {
			e.write(e.exact(i, e.settings.Grid.Start(step), v, readings), true)
		}
	}
}
