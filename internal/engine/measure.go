package engine

import (
	"math"
	"slices"
	"time"

	"ekmcd/imputer"
	"ekmcd/storage"
	"ekmcd/window"
)

// measure takes a step that has closed: it screens the readings, keeps them, and writes their points.
func (e *Engine) measure(step window.Step) {
	if !e.frozen() {
		e.history.Merge(step.Index, step.Values)
	}
	inputs := make([]float64, len(step.Values))
	for i, v := range step.Values {
		s := &e.Sensors[i]
		if inputs[i] = v; s.Hidden {
			inputs[i] = math.NaN()
		}
		if len(s.Spells) > 0 && s.Spells[0].From == step.Index {
			e.screenPast(i)
		}
	}
	faults := e.Monitor.Screen(e.survey(), inputs)
	for _, f := range faults {
		inputs[f.Sensor] = math.NaN()
	}
	e.keepInputs(inputs)

	start := e.Grid.Start(step.Index)
	for i, v := range step.Values {
		if math.IsNaN(v) {
			continue
		}
		s := &e.Sensors[i]
		s.Reported = true
		s.Fresh++
		if suspect := !s.Hidden && math.IsNaN(inputs[i]); !suspect {
			e.writeMeasured(i, start, v, s.Hidden)
		}
		if !s.Hidden {
			e.unsettle(i, s.DarkSince, step.Index-1)
			s.DarkSince = step.Index + 1
		}
	}
	e.writeFaults(faults)
}

// screenPast takes a sensor's faults out of the end of the first history, where its series starts from.
func (e *Engine) screenPast(i int) {
	for step := e.Now - imputer.Reach; step < e.Now; step++ {
		if e.survey().Distrusts(i, step) {
			e.recent.Set(step, i, math.NaN())
		}
	}
}

// keepInputs takes the newest step's values to estimate from.
func (e *Engine) keepInputs(inputs []float64) {
	if e.recent.Merge(e.Now, inputs); !slices.ContainsFunc(inputs, func(v float64) bool { return !math.IsNaN(v) }) {
		return // in a blackout no sensor is more absent than another
	}
	for i, v := range inputs {
		if e.Sensors[i].Missed++; !math.IsNaN(v) {
			e.Sensors[i].Missed = 0
		}
	}
}

// writeFaults writes suspect readings untouched, with what was expected. A stuck sensor is found
// out only after a while, so the readings since it stuck are taken back and marked too.
func (e *Engine) writeFaults(faults []imputer.Fault) {
	type reading struct {
		sensor int
		step   int64
		value  float64
	}
	var marked []reading
	for _, f := range faults {
		for step, left := e.Now, f.Readings; left > 0 && step >= e.Now-int64(e.settings.ReviseSteps); step-- {
			v := e.window.Value(step, f.Sensor)
			if math.IsNaN(v) {
				continue
			}
			left--
			e.recent.Set(step, f.Sensor, math.NaN())
			if (step == e.Now || e.settings.Rewrite) && !e.Sensors[f.Sensor].Foreign {
				marked = append(marked, reading{f.Sensor, step, v})
			}
		}
	}
	if len(marked) == 0 {
		return
	}
	field := e.estimator().field
	for _, r := range marked {
		p := e.measured(r.sensor, e.Grid.Start(r.step), r.value)
		if v, ok := field.Estimate(r.sensor, r.step, e.settings.Level); ok && finite(v) {
			p.Expected = e.settings.bound(v.Value)
		}
		p.Suspect = true
		e.write(p, false)
	}
}

// measureStray writes the readings of a step from long before the series began.
func (e *Engine) measureStray(step window.Step) {
	for i, v := range step.Values {
		if !math.IsNaN(v) {
			e.writeMeasured(i, e.Grid.Start(step.Index), v, e.Sensors[i].Hidden || !e.settings.Rewrite)
		}
	}
}

// writeMeasured writes a reading that is not suspect, unless its sensor is only an input.
func (e *Engine) writeMeasured(i int, start time.Time, v float64, aside bool) {
	if !e.Sensors[i].Foreign {
		e.write(e.measured(i, start, v), aside)
	}
}

// measured counts and returns the point of a reading, in the step that has the given start.
func (e *Engine) measured(i int, start time.Time, v float64) storage.Point {
	e.counts.Measured++
	return storage.Point{Sensor: e.Sensors[i].ID, Time: start, Value: v, Lower: v, Upper: v, Expected: v, Method: "measured"}
}
