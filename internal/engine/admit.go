package engine

import (
	"iter"
	"math"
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

// loadHistory takes readings in any order, though those of one sensor and step must come together.
func (e *Engine) loadHistory(readings iter.Seq[sensor.Reading]) {
	w := window.New(e.settings.window())
	w.Begin(math.MaxInt64) // every reading is late, so the window keeps only each sensor's last step
	used := e.newUsedLoader()
	defer used.finish()
	var finer bool // some step has had several readings of a sensor, so they are not the values of whole steps
	for r := range readings {
		if !e.settings.AllowsStored(r) {
			continue
		}
		if r.Quantity != "" {
			used.add(r)
		} else if i, ok := e.indices[r.Sensor]; ok {
			if a, err := w.Add(i, r.Time, r.Value, time.Time{}); err == nil {
				finer = finer || !a.First && !a.Repeat
				if finer && !r.Whole {
					a.Value = e.extrapolate(a.Value, w.Count(a.Step, i), e.countMissing(w, i, a.Step))
				}
				e.loadValue(i, a.Step, a.Value)
				e.sensors[i].reported = true
				e.sensors[i].noteReading(a.Step)
			}
		}
	}
	e.loadGains()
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
