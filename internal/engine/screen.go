package engine

import (
	"math"
	"slices"

	"ekmcd/imputer"
	"ekmcd/window"
)

// screen returns those of a closed step's values that estimates may be made from, and the faults among the others.
func (e *Engine) screen(step window.Step) (inputs []float64, faults []imputer.Fault) {
	if e.settings.DetectFaults && e.currentSurvey() == nil && step.Index == e.firstStep() {
		e.screenShortPast()
	}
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
	if e.settings.DetectFaults {
		faults = e.monitor.ScreenWith(e.currentSurvey(), inputs, step.Index, e.recentSnapshot)
	}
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

// screenShortPast does the same for a first history that is too short for a survey.
func (e *Engine) screenShortPast() {
	steps, rows := e.recent.Snapshot()
	for t, row := range rows {
		values := make([]float64, len(row))
		for i, v := range row {
			values[i] = float64(v)
		}
		for _, f := range (&imputer.Monitor{Kind: e.network.Kind}).Screen(nil, values) {
			e.recent.Set(steps[t], f.Sensor, math.NaN())
		}
	}
}

// screenLate reports whether the new value of a step that has closed is suspect, beside that step's inputs.
func (e *Engine) screenLate(i int, step int64, v float64) bool {
	return e.settings.DetectFaults && e.monitor.ScreenLateWith(e.currentSurvey(), i, func(j int) float64 {
		switch {
		case j == i:
			return v
		case e.recent.Has(step, j):
			return e.input(j, step, e.value(j, step))
		}
		return math.NaN()
	}, step, e.recentSnapshot)
}

// surveyed reports whether a survey, in service or pending, has been given a step. Models trust whatever is added to it.
func (e *Engine) surveyed(step int64) bool {
	given := func(f *fit) bool { // the survey of the first history is due long ago
		return f != nil && f.isSurvey() && (step <= f.through || f.due == longAgo && step < e.firstStep())
	}
	return given(e.surveyFit) || slices.ContainsFunc(e.pending, given)
}
