package engine

import (
	"math"
	"slices"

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
		if inputs[i] = v; e.Sensors[i].Hidden {
			inputs[i] = math.NaN()
		}
		if spells := e.Sensors[i].Spells; len(spells) > 0 && spells[0].From == step.Index {
			e.screenPast(i)
		}
	}
	faults, suspect := e.Monitor.Screen(e.survey(), inputs), make([]bool, len(inputs))
	for _, f := range faults {
		inputs[f.Sensor], suspect[f.Sensor] = math.NaN(), true
	}
	e.keepInputs(inputs)

	for i, v := range step.Values {
		if math.IsNaN(v) {
			continue
		}
		s := &e.Sensors[i]
		s.Reported = true
		s.Fresh++
		if !suspect[i] {
			e.write(e.measured(i, step.Index, v), s.Hidden)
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
	if len(faults) == 0 {
		return
	}
	var points []storage.Point
	var sensors []int
	for _, f := range faults {
		for step, left := e.Now, f.Readings; left > 0 && step >= e.Now-int64(e.settings.Horizon); step-- {
			v := e.window.Value(step, f.Sensor)
			if math.IsNaN(v) {
				continue
			}
			left--
			e.recent.Set(step, f.Sensor, math.NaN())
			if step == e.Now || e.settings.Rewrite {
				points, sensors = append(points, e.measured(f.Sensor, step, v)), append(sensors, f.Sensor)
			}
		}
	}
	field := e.estimator().field
	for n, p := range points {
		if v, ok := field.Estimate(sensors[n], e.Grid.Index(p.Time), e.settings.Level); ok && finite(v) {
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
			e.write(e.measured(i, step.Index, v), e.Sensors[i].Hidden || !e.settings.Rewrite)
		}
	}
}

func (e *Engine) measured(i int, step int64, v float64) storage.Point {
	e.counts.Measured++
	return storage.Point{Sensor: e.Sensors[i].ID, Time: e.Grid.Start(step), Value: v, Lower: v, Upper: v, Expected: v, Method: "measured"}
}
