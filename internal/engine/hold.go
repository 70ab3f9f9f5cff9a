package engine

import (
	"math"
	"time"

	"ekmcd/imputer"
	"ekmcd/storage"
	"ekmcd/window"
)

// MaxHoldSteps bounds Settings.Hold, since the window keeps the readings of so many steps.
const MaxHoldSteps = 10_000

// CheckHold returns why Hold means nothing for these settings, or "".
func (s Settings) CheckHold() string {
	switch {
	case s.Hold == 0:
	case s.Kind == imputer.Amount || s.Aggregate == window.Sum:
		return "does not apply to an amount or a sum, which would be counted again at every step"
	case s.Kind == imputer.Counter:
		return "does not apply to a counter, whose gain is shared among the steps between two readings"
	}
	return ""
}

// holdSteps is for how many steps after its own a reading can stand.
func (s *Settings) holdSteps() int {
	if s.Hold > 0 && s.Grid.Zone() != time.UTC {
		return s.Grid.Steps(s.Hold + ClockChange) // one of the steps may be short
	}
	return s.Grid.Steps(s.Hold)
}

// held reports whether a sensor has no reading at a revisable step, and an earlier one stands in for it.
// Only then do the inputs have a value that the window lacks, so this needs no state of its own.
func (e *Engine) held(i int, step int64) bool {
	return e.settings.Hold > 0 && e.recent.Has(step, i) && math.IsNaN(e.window.Value(step, i))
}

// standing returns a sensor's last reading in the step from, if that is trusted and still stands at the start of a later step.
func (e *Engine) standing(i int, from, step int64) (v float64, ok bool) {
	at, v, ok := e.window.Last(from, i)
	if span, excluded := e.sensors[i].excluded.Next(from); excluded && span.First <= step {
		return v, false
	}
	return v, ok && e.recent.Has(from, i) && e.sensors[i].role(step) == reporting && e.inLife(i, step) &&
		!e.settings.Grid.Start(step).After(at.Add(e.settings.Hold))
}

// holdValues gives each sensor without a reading in the newest step its last one, if that still stands.
// It comes after screening, so the monitor never sees a held value.
func (e *Engine) holdValues() {
	if e.settings.Hold == 0 || e.now > e.end {
		return
	}
	for i := range e.sensors {
		if from := e.sensors[i].darkSince - 1; from < e.now {
			if v, ok := e.standing(i, from, e.now); ok {
				e.keepHeld(i, e.now, v)
				e.writeHeld(i, e.now, v)
				e.sensors[i].stepsUnused = 0
				e.sensors[i].newReadings++
			}
		}
	}
}

// holdLate lets a late reading stand for the closed steps after it, up to the sensor's next reading.
func (e *Engine) holdLate(i int, from int64) {
	last := min(from+int64(e.settings.holdSteps()), e.now, e.end)
	for step := from + 1; step <= last && math.IsNaN(e.window.Value(step, i)); step++ {
		v, ok := e.standing(i, from, step)
		unwritten := !e.held(i, step) && (step > e.estimated || e.skipped.Has(step, i))
		if ok && (unwritten || e.settings.Rewrite && step >= e.oldestRevisable()) {
			e.keepHeld(i, step, v)
			e.writeHeld(i, step, v)
		}
	}
}

func (e *Engine) keepHeld(i int, step int64, v float64) {
	e.recent.Set(step, i, v)
	e.skipped.Set(step, i, math.NaN())
	if !e.historyIsFixed() {
		e.history.Set(step, i, v)
	}
}

// writeHeld writes a value that was not measured in its step, so it counts as an estimate.
func (e *Engine) writeHeld(i int, step int64, v float64) {
	if s := &e.sensors[i]; !s.Foreign {
		e.counts.Estimated++
		e.write(storage.Point{Sensor: s.ID, Time: e.settings.Grid.Start(step), Imputed: true, Method: "held", Value: v, Lower: v, Upper: v, Expected: v}, false)
	}
}

// holdHistory lets each value of the first history stand, up to that history's last step. It knows only the values of whole steps.
func (e *Engine) holdHistory() {
	if e.settings.Hold == 0 {
		return
	}
	type reading struct {
		step  int64
		value float32
	}
	last := map[int]reading{}
	reach := int64(e.settings.Hold / e.settings.Grid.Step)
	steps, rows := e.history.Snapshot()
	for t, row := range rows {
		for i, v := range row {
			if !math.IsNaN(float64(v)) {
				last[i] = reading{steps[t], v}
			}
		}
		end := steps[min(t+1, len(steps)-1)]
		for step := steps[t] + 1; step <= min(end, steps[t]+reach); step++ {
			for i, r := range last {
				if step-r.step <= reach && !e.history.Has(step, i) {
					e.history.Set(step, i, float64(r.value))
				}
			}
		}
	}
}
