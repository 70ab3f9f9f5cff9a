package engine

import (
	"time"

	"ekmcd/imputer"
	"ekmcd/internal/sensor"
	"ekmcd/window"
)

// admit puts a reading in its step and returns its sensor's index, or returns a [window.Refusal].
func (e *Engine) admit(r sensor.Reading, stored time.Time) (i int, a window.Admission, err error) {
	i, ok := e.indices[r.Sensor]
	if !ok {
		return i, a, window.ErrUnknownSensor
	}
	a, err = e.window.Add(i, r.Time, r.Value, stored)
	e.sensors[i].sentWhole = r.Whole
	if err == nil && !e.sensors[i].Foreign {
		e.counts.Accepted++
		if a.Repeat {
			e.counts.Repeated++
		}
	}
	return i, a, err
}

// begin starts the series at a step, with the end of the first history as its past.
func (e *Engine) begin(step int64) {
	e.started, e.now, e.estimated = true, step-1, step-1
	e.nextSurvey = step + int64(e.settings.Grid.Steps(e.settings.RetrainEvery))
	for i := range e.sensors {
		s := &e.sensors[i]
		s.roles, s.darkSince = []roleChange{{step, s.role(step)}}, step
	}
	e.findLastReadings()
	for _, u := range e.used {
		u.begin(step)
	}
	steps, rows := e.history.Snapshot()
	for t, past := range steps {
		if past < step-imputer.Reach || past >= step {
			continue
		}
		for i, v := range rows[t] {
			if !e.sensors[i].Hidden {
				e.recent.Set(past, i, float64(v))
			}
		}
	}
}
