package engine

import "ekmcd/imputer"

// CheckReplaceSuspect returns why ReplaceSuspect means nothing for these settings, or "".
func (s Settings) CheckReplaceSuspect() string {
	switch {
	case !s.ReplaceSuspect:
	case !s.DetectFaults:
		return "does nothing unless faults are detected"
	case s.Kind == imputer.Counter:
		return "does not apply to a counter, whose later totals go on from the suspect one"
	}
	return ""
}

// writeSuspect writes a reading untouched, with what was expected. With ReplaceSuspect,
// that goes beside the series, and the series gets the estimate if there is one.
func (e *Engine) writeSuspect(field *imputer.Field, i int, step int64, v float64, aside bool) {
	if e.sensors[i].Foreign {
		return
	}
	expected, estimated := e.fallback(field, i, step, e.settings.Level)
	replaced := e.settings.ReplaceSuspect && estimated && !aside
	if e.takesPoint(i, step, aside || replaced) {
		p := e.measured(i, e.settings.Grid.Start(step), v)
		if estimated {
			p.Expected = e.settings.bound(e.expectedValue(i, step, expected.Value))
		}
		p.Suspect = true
		e.write(p, aside || replaced) // first, so that the reading is stored before it is overwritten
	}
	if replaced {
		e.writeEstimate(i, step, expected)
		e.points[len(e.points)-1].Suspect = true
	}
}
