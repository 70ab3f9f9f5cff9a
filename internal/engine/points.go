package engine

import (
	"math"
	"time"

	"ekmcd/imputer"
	"ekmcd/storage"
	"ekmcd/window"
)

// AsideSuffix follows a network's name in that of the measurement beside its series.
const AsideSuffix = "_aside"

// write hands out a point, for the series or for the measurement beside it.
func (e *Engine) write(p storage.Point, aside bool) {
	p.Measurement = e.settings.Name
	if aside {
		p.Measurement += AsideSuffix
	}
	p.Levels = e.settings.Method.Grade(imputer.Estimate{Value: p.Value, Lower: p.Lower, Upper: p.Upper, Levels: p.Levels}, e.settings.Level)
	if p.Imputed {
		e.settings.boundLevels(p.Levels)
	}
	if p.Imputed && p.Count == 0 {
		p.EstimatedShare = 1
	}
	e.points = append(e.points, p)
}

// writeBeforeStart writes the readings of a step from long before the series began.
func (e *Engine) writeBeforeStart(step window.Step) {
	for i, v := range step.Values {
		if !math.IsNaN(v) {
			e.sensors[i].noteReading(step.Index)
			e.writeMeasured(i, e.settings.Grid.Start(step.Index), v, e.sensors[i].Hidden || !e.settings.Rewrite)
		}
	}
}

// takesPoint reports whether a reading is written. It is not if its sensor is only an input,
// nor beside the series if its step is incomplete, since completeValue has written that.
func (e *Engine) takesPoint(i int, step int64, aside bool) bool {
	return !e.sensors[i].Foreign && (!aside || e.missing(i, step) == 0)
}

// writeMeasured writes a reading that is not suspect.
func (e *Engine) writeMeasured(i int, start time.Time, v float64, aside bool) {
	if e.takesPoint(i, e.settings.Grid.Index(start), aside) {
		e.write(e.measured(i, start, v), aside)
	}
}

// measured counts and returns the point of a reading, in the step that has the given start. It completes an incomplete one.
func (e *Engine) measured(i int, start time.Time, v float64) storage.Point {
	step := e.settings.Grid.Index(start)
	if e.missing(i, step) > 0 {
		part := e.part(i, step)
		return e.completed(i, part, part.Alone())
	}
	return e.exact(i, start, v, e.readingsIn(i, step, v))
}

// exact counts and returns the point of the aggregate of some readings.
func (e *Engine) exact(i int, start time.Time, v float64, readings int) storage.Point {
	e.counts.Measured++
	return storage.Point{Sensor: e.sensors[i].ID, Time: start, Value: v, Lower: v, Upper: v, Expected: v, Method: "measured", Count: readings}
}

// readingsIn returns how many readings a sensor's value at a closed step was made from. That is 0, for unknown,
// if the value is one that storage already had: the count that is stored with it then stays.
func (e *Engine) readingsIn(i int, step int64, v float64) int {
	if e.window.Holds(step) && e.window.Value(step, i) != v {
		return 0
	}
	return e.window.Count(step, i)
}

func (e *Engine) writeEstimate(i int, step int64, v imputer.Estimate) {
	bound := e.settings.bound
	e.counts.Estimated++
	e.write(storage.Point{
		Sensor: e.sensors[i].ID, Time: e.settings.Grid.Start(step), Imputed: true, Excluded: e.excluded(i, step), Method: v.Method, Levels: v.Levels,
		Value: bound(v.Value), Lower: bound(v.Lower), Upper: bound(v.Upper), Expected: bound(v.Value), Suspect: e.sensors[i].sentErrorCode(step),
	}, false)
}
