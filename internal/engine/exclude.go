package engine

import (
	"math"
	"slices"

	"ekmcd/imputer"
	"ekmcd/internal/meter"
	"ekmcd/internal/sensor"
	"ekmcd/storage"
	"ekmcd/window"
)

// A sensor is dark at an excluded step, whatever it sent. The window keeps those readings, their values wait in
// the withheld history, and their points go to a measurement of their own. So an exclusion can be taken back.
// This file does that for new readings, exclude_change.go for the engine's past, and exclude_stored.go for storage's.

// ExcludedSuffix follows a network's name in that of the measurement that keeps its excluded readings.
// No network's name can have a colon.
const ExcludedSuffix = ":excluded"

func (e *Engine) excluded(i int, step int64) bool { return e.sensors[i].excluded.Contain(step) }

// reading is like value, but NaN at an excluded step.
func (e *Engine) reading(i int, step int64) float64 {
	if e.excluded(i, step) {
		return math.NaN()
	}
	return e.value(i, step)
}

// spoils reports whether the input at a step is made from an excluded reading. A counter's gain is made from two.
func spoils(excluded sensor.Spans, kind imputer.Kind, step int64) bool {
	return excluded.Contain(step) || kind == imputer.Counter && excluded.Contain(step-1)
}

// takeOutExcluded removes the excluded readings from a step that is closing, and keeps them.
func (e *Engine) takeOutExcluded(step window.Step) {
	for i, v := range step.Values {
		if !spoils(e.sensors[i].excluded, e.settings.Kind, step.Index) {
			continue
		}
		if !step.Stray {
			e.withhold(i, step.Index, v)
		}
		if e.excluded(i, step.Index) {
			e.monitor.Forget(i) // so that a repaired sensor does not return as a suspect
			e.writeExcluded(i, step.Index, v)
			step.Values[i] = math.NaN()
		}
	}
}

// withhold keeps what the history would have been given for a value.
func (e *Engine) withhold(i int, step int64, v float64) {
	if e.isCounter() {
		v = meter.Gain(e.window.Value(step-2, i), e.window.Value(step-1, i), v)
	}
	if !e.historyIsFixed() && !math.IsNaN(v) {
		e.withheld.Set(step, i, v)
	}
}

// writeExcluded writes the reading of an excluded step, if there is one. A hidden sensor's goes where it always does.
func (e *Engine) writeExcluded(i int, step int64, v float64) {
	s := &e.sensors[i]
	if math.IsNaN(v) {
		return
	}
	s.reported = true
	if s.Foreign {
		return
	}
	e.counts.Excluded++
	if s.hiddenAt(step) {
		e.writeMeasured(i, e.settings.Grid.Start(step), v, true)
	} else {
		e.writeCopy(e.measured(i, e.settings.Grid.Start(step), v))
	}
}

// writeCopy hands out a point for the measurement of the excluded readings.
func (e *Engine) writeCopy(p storage.Point) {
	e.write(p, true)
	e.points[len(e.points)-1].Measurement = e.settings.Name + ExcludedSuffix
}

// hiddenAt reports whether what the sensor sends for a step is stored beside the series.
func (s *sensorState) hiddenAt(step int64) bool {
	return s.role(step) == hidden || s.role(step) == unlisted && s.Hidden
}

// withhold takes a sensor's value of another quantity out of a step, if that quantity's network excludes it.
func (u *usedSeries) withhold(step int64, i int) {
	if !spoils(u.excluded[i], u.Kind, step) {
		return
	}
	u.recent.Set(step, i, math.NaN())
	if u.history.Has(step, i) {
		move(u.history, u.withheld, step, i)
	}
}

func (u *usedSeries) withholdAll(step int64) {
	for i := range u.excluded {
		u.withhold(step, i)
	}
}

func move(from, to *window.History, step int64, i int) {
	to.Set(step, i, from.Value(step, i))
	from.Set(step, i, math.NaN())
}

// believedTotals returns a counter's totals without the excluded ones. It reuses their memory.
func (e *Engine) believedTotals(i int, totals meter.Totals) meter.Totals {
	return slices.DeleteFunc(totals, func(t meter.Total) bool { return e.excluded(i, t.Step) })
}

// currentExclusion returns the first of a sensor's exclusions that covers the newest step, or nil.
func (e *Engine) currentExclusion(i int) *sensor.Exclusion {
	if !e.started || !e.excluded(i, e.now) {
		return nil
	}
	for _, x := range e.settings.Exclusions[e.sensors[i].ID] {
		if (sensor.Spans{x.Span(e.settings.Grid)}).Contain(e.now) {
			return &x
		}
	}
	return nil
}
