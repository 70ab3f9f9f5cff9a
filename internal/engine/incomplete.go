package engine

import (
	"math"
	"time"

	"ekmcd/imputer"
	"ekmcd/internal/incomplete"
	"ekmcd/internal/sensor"
	"ekmcd/storage"
	"ekmcd/window"
)

// A step is incomplete if it has fewer readings than its sensor's cadence calls for. One that has most of them
// is completed at once, and is then like a measured value. Any other is dark, and its estimate completes it.

// maxComparedSteps is how far back the steps are sought that an incomplete one is compared with.
const maxComparedSteps = 256

// ExpectedReadings returns the fewest readings that a sensor's step has if it is whole. It is 0 if any number will do.
func (s *Settings) ExpectedReadings(life *sensor.Life, step int64) int {
	if life.Cadence == 0 || life.Cadence >= s.Grid.Step || s.Aggregate == window.Last || s.Hold > 0 {
		return 0
	}
	start, end := s.Grid.Start(step), s.Grid.Start(step+1)
	if !life.Includes(start) || !life.Includes(end.Add(-1)) {
		return 0
	}
	return incomplete.Expected(end.Sub(start), life.Cadence)
}

// readingsOf returns what a window has of a sensor at a step.
func (e *Engine) readingsOf(w *window.Window, i int, step int64) incomplete.Step {
	s := incomplete.Step{Start: e.settings.Grid.Start(step), End: e.settings.Grid.Start(step + 1)}
	for t, v := range w.Readings(step, i) {
		s.Times, s.Values = append(s.Times, t), append(s.Values, v)
	}
	return s
}

// countMissing returns how many readings a window lacks of a sensor at a closed step. It is 0 if the step has none.
func (e *Engine) countMissing(w *window.Window, i int, step int64) int {
	life := &e.sensors[i].Life
	expected := e.settings.ExpectedReadings(life, step)
	if expected == 0 || w.Count(step, i) == 0 || w.Count(step, i) >= expected {
		return 0
	}
	before, _, _ := w.Last(step-1, i)
	var after time.Time
	for after = range w.Readings(step+1, i) {
		break
	}
	return e.readingsOf(w, i, step).Missing(life.Cadence, before, after)
}

// missing returns how many readings a sensor lacks at a closed step. A revisable step keeps the
// number that was found when it closed or last got a reading, since its point was made with that.
func (e *Engine) missing(i int, step int64) int {
	if !e.window.Holds(step) {
		return e.countMissing(e.window, i, step)
	}
	if n := e.lacking.Value(step, i); n > 0 {
		return int(n)
	}
	return 0
}

// extrapolate returns what stands for the aggregate of a step's readings. It is NaN if too many are missing.
func (e *Engine) extrapolate(v float64, readings, missing int) float64 {
	switch {
	case missing == 0:
		return v
	case incomplete.Mostly(readings, missing):
		return incomplete.Extrapolate(e.settings.Aggregate, v, readings, missing)
	}
	return math.NaN()
}

// value returns what stands for a sensor's readings at a revisable step, or else NaN.
func (e *Engine) value(i int, step int64) float64 {
	v := e.window.Value(step, i)
	if math.IsNaN(v) || !e.lacking.Has(step, i) {
		return v
	}
	return e.extrapolate(v, e.window.Count(step, i), e.missing(i, step))
}

// completeStep replaces each of a closing step's values that lacks readings, and logs a sensor's first such step.
func (d *Driver) completeStep(step window.Step) {
	e := d.engine
	for i := 0; e.stepsInFile && i < len(step.Values); i++ {
		e.stepsInFile = e.window.Count(step.Index, i) <= 1
	}
	var ids []string
	for i, v := range step.Values {
		s := &e.sensors[i]
		if s.Life.Cadence == 0 || math.IsNaN(v) || e.stepsInFile || s.sentWhole || e.readingsIn(i, step.Index, v) == 0 {
			continue
		}
		step.Values[i] = e.completeValue(i, step.Index, v)
		if e.lacking.Has(step.Index, i) && !s.Foreign {
			e.counts.Incomplete++
			if !s.warnedOfCadence {
				s.warnedOfCadence, ids = true, append(ids, s.ID)
			}
		}
	}
	d.warnOfSensors("sensors sent fewer readings than their cadence calls for; such steps are completed, and not logged again", step, ids)
}

// completeValue notes how many readings the aggregate of a closed step lacks, and returns what stands for it.
// If it lacks any, it is written beside the series.
func (e *Engine) completeValue(i int, step int64, v float64) float64 {
	s, missing := &e.sensors[i], e.countMissing(e.window, i, step)
	if missing == 0 {
		e.lacking.Set(step, i, math.NaN())
		return v
	}
	if e.window.Holds(step) {
		e.lacking.Set(step, i, float64(missing))
	}
	s.reported = true
	readings := e.window.Count(step, i)
	if !s.Foreign {
		e.writeRaw(i, step, v, readings, missing)
	}
	return e.extrapolate(v, readings, missing)
}

// writeRaw writes the aggregate of an incomplete step beside the series, as imputed so that nothing takes it for the whole.
func (e *Engine) writeRaw(i int, step int64, v float64, readings, missing int) {
	e.write(storage.Point{
		Sensor: e.sensors[i].ID, Time: e.settings.Grid.Start(step), Value: v, Lower: v, Upper: v, Expected: v,
		Imputed: true, Method: incomplete.RawMethod, Count: readings, EstimatedShare: float64(missing) / float64(readings+missing),
	}, true)
}

// completeLate makes a late reading's admission into that of what stands for its step.
// It reports false if the step still lacks too many readings, and has its estimate made again.
func (e *Engine) completeLate(i int, a *window.Admission) bool {
	if e.lacking.Has(a.Step, i) && e.window.Holds(a.Step) {
		before := e.window.Count(a.Step, i)
		if !a.Repeat {
			before--
		}
		a.First = !incomplete.Mostly(before, e.missing(i, a.Step))
	}
	a.Value = e.completeValue(i, a.Step, a.Value)
	if !math.IsNaN(a.Value) {
		return true
	}
	if !e.historyIsFixed() { // it has a value if the cadence has been shortened
		e.history.Set(a.Step, i, math.NaN())
	}
	e.recent.Set(a.Step, i, math.NaN())
	if e.settings.Rewrite || a.Step > e.estimated {
		e.skipped.Set(a.Step, i, math.NaN())
	}
	e.scheduleRevision(i, a.Step, a.Step)
	return false
}

// part returns a sensor's readings at a step that lacks some.
func (e *Engine) part(i int, step int64) incomplete.Part {
	return incomplete.Part{
		Step: e.readingsOf(e.window, i, step), Missing: e.missing(i, step), Cadence: e.cadenceAt(i, step),
		Aggregate: e.settings.Aggregate, Amount: e.settings.Kind == imputer.Amount, Level: e.settings.Level,
		Earlier: func(yield func(incomplete.Step) bool) {
			newest := step - 1
			if !e.window.Holds(step) {
				newest = e.now
			}
			for t := newest; t > newest-maxComparedSteps && e.window.Holds(t); t-- {
				if e.recent.Has(t, i) && !yield(e.readingsOf(e.window, i, t)) {
					return
				}
			}
		},
	}
}

// cadenceAt returns that of a sensor at an incomplete step, which may have closed before the list lost it.
func (e *Engine) cadenceAt(i int, step int64) time.Duration {
	if life := &e.sensors[i].Life; e.settings.ExpectedReadings(life, step) > 0 {
		return life.Cadence
	}
	return max(e.settings.Grid.Step/time.Duration(e.window.Count(step, i)+e.missing(i, step)), 1)
}

// completed counts and returns the point of a step that has been completed. The bounds on estimates yield to its readings.
func (e *Engine) completed(i int, part incomplete.Part, v imputer.Estimate) storage.Point {
	e.counts.Estimated++
	least, greatest := part.Range()
	bound := func(v float64) float64 {
		if part.Aggregate == window.Sum { // which can lie outside the valid range of its readings
			v = min(max(v, e.settings.Min), e.settings.Max)
		} else {
			v = e.settings.bound(v)
		}
		return min(max(v, least), greatest)
	}
	return storage.Point{
		Sensor: e.sensors[i].ID, Time: part.Start, Imputed: true, Method: v.Method, Count: len(part.Values), EstimatedShare: part.Share(),
		Value: bound(v.Value), Lower: bound(v.Lower), Upper: bound(v.Upper), Expected: bound(v.Value),
	}
}

// hasFewReadings reports whether a sensor that is dark at a step has some readings there that belong in the series.
func (e *Engine) hasFewReadings(i int, step int64) bool {
	return e.lacking.Has(step, i) && e.window.Holds(step) && e.sensors[i].role(step) == reporting && !e.excluded(i, step)
}

// writeIncomplete completes a step that has few readings, with its estimate if it has one.
func (e *Engine) writeIncomplete(i int, step int64, whole imputer.Estimate, estimated bool) {
	part := e.part(i, step)
	if estimated {
		e.write(e.completed(i, part, part.With(whole)), false)
	} else {
		e.write(e.completed(i, part, part.Alone()), false)
	}
}
