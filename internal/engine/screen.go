package engine

import (
	"math"
	"slices"

	"ekmcd/imputer"
	"ekmcd/window"
)

// screen returns those of a closed step's values that estimates may be made from, and the faults among the others.
func (e *Engine) screen(step window.Step) (inputs []float64, faults []imputer.Fault) {
	inputs = slices.Clone(step.Values)
	for i := range inputs {
		s := &e.sensors[i]
		if s.Hidden {
			inputs[i] = math.NaN()
		}
		if len(s.roles) > 0 && s.roles[0].from == step.Index {
			e.screenPast(i)
		}
	}
	faults = e.monitor.Screen(e.currentSurvey(), inputs)
	for _, f := range faults {
		inputs[f.Sensor] = math.NaN()
	}
	return inputs, faults
}

// screenPast takes a sensor's faults out of the end of the first history, where its series starts from.
func (e *Engine) screenPast(i int) {
	for step := e.now - imputer.Reach; step < e.now; step++ {
		if e.currentSurvey().Distrusts(i, step) {
			e.recent.Set(step, i, math.NaN())
		}
	}
}
