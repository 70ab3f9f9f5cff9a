package engine

import (
	"math"

	"ekmcd/imputer"
	"ekmcd/internal/stateformat"
)

// This file remembers since when each sensor has been dark or suspect. Only the status uses it, so it changes no point.

// A suspicion says why a sensor is suspect. The zero value is that of a sensor that is not.
type suspicion struct {
	since int64  // the step of the first of its suspect readings in a row
	cause string // of the latest
}

// noteReading takes the step of a reading, which may be older than others.
func (s *sensorState) noteReading(step int64) { s.afterLastReading = max(s.afterLastReading, step+1) }

// gapStart returns the step after a dark sensor's last reading. Unlike firstDark, that may be before the series began.
func (e *Engine) gapStart(i int) int64 {
	if after := e.sensors[i].afterLastReading; after != longAgo {
		return e.notBeforeLife(i, after)
	}
	return e.firstDark(i)
}

// findLastReading looks in the history for a sensor's last reading before a step.
func (e *Engine) findLastReading(i int, before int64, steps []int64, rows [][]float32) {
	s := &e.sensors[i]
	s.afterLastReading = longAgo
	for t := len(steps) - 1; t >= 0 && s.reported; t-- {
		if steps[t] < before && i < len(rows[t]) && !math.IsNaN(float64(rows[t][i])) {
			s.noteReading(steps[t])
			return
		}
	}
}

// findLastReadings serves the sensors without a reading since the series began, if their last one before that is not
// known. So it is after a rebuild, whose first history reaches past the first step, and in a checkpoint of the first release.
func (e *Engine) findLastReadings() {
	if !e.started || len(e.sensors) == 0 {
		return
	}
	first := e.firstStep()
	steps, rows := e.history.Snapshot()
	for i := range e.sensors {
		s := &e.sensors[i]
		if s.darkSince == first && !s.Hidden && (s.afterLastReading == longAgo || s.afterLastReading > e.now+1) {
			e.findLastReading(i, first, steps, rows)
		}
	}
}

// learnLastReading takes the last reading of a sensor of another engine, unless the series has yet to reach it.
func (e *Engine) learnLastReading(i int, from *sensorState) {
	if !e.started || from.afterLastReading <= e.now+1 {
		e.sensors[i].noteReading(from.afterLastReading - 1)
	}
}

// noteSuspects takes the faults of the newest step.
func (e *Engine) noteSuspects(faults []imputer.Fault) {
	for i := range e.sensors {
		if !e.monitor.Suspect(i) {
			e.sensors[i].suspicion = suspicion{}
		}
	}
	for _, f := range faults {
		s, found := &e.sensors[f.Sensor], e.askMonitor(f.Sensor, e.now)
		if s.suspicion.cause != "" {
			found.since = min(found.since, s.suspicion.since)
		}
		s.suspicion = found
	}
}

// askMonitor returns what the monitor alone knows of a sensor whose last reading is at a step.
// Where the window no longer has the readings, it assumes one at each step.
func (e *Engine) askMonitor(i int, last int64) suspicion {
	cause, readings := e.monitor.Cause(i)
	step := last
	for readings > 1 && step > e.oldestRevisable() {
		step--
		if !math.IsNaN(e.value(i, step)) {
			readings--
		}
	}
	return suspicion{step - int64(readings-1), cause}
}

// suspicion returns that of a sensor which the monitor finds suspect.
func (e *Engine) suspicion(i int) suspicion {
	s := &e.sensors[i]
	if s.suspicion.cause == "" { // a checkpoint of the first release has only the monitor
		return e.askMonitor(i, s.darkSince-1)
	}
	return s.suspicion
}

// saveSince leaves out the last readings that darkSince already gives.
func (e *Engine) saveSince() (last []stateformat.LastReadingV2, suspects []stateformat.SuspectV2) {
	for i := range e.sensors {
		s := &e.sensors[i]
		if s.afterLastReading != longAgo && s.afterLastReading != e.impliedLastReading(i) {
			last = append(last, stateformat.LastReadingV2{Sensor: i, Step: s.afterLastReading - 1})
		}
		if s.suspicion.cause != "" && e.monitor.Suspect(i) {
			suspects = append(suspects, stateformat.SuspectV2{Sensor: i, Since: s.suspicion.since, Cause: s.suspicion.cause})
		}
	}
	return last, suspects
}

// impliedLastReading returns darkSince if a reading has set it, and longAgo if the start of a role has.
func (e *Engine) impliedLastReading(i int) int64 {
	s := &e.sensors[i]
	if len(s.roles) == 0 || s.darkSince == s.roles[len(s.roles)-1].from {
		return longAgo
	}
	return s.darkSince
}

func (e *Engine) loadSince(last []stateformat.LastReadingV2, suspects []stateformat.SuspectV2) {
	for i := range e.sensors {
		e.sensors[i].afterLastReading = e.impliedLastReading(i)
	}
	for _, saved := range last {
		e.sensors[saved.Sensor].afterLastReading = saved.Step + 1
	}
	for _, saved := range suspects {
		e.sensors[saved.Sensor].suspicion = suspicion{saved.Since, saved.Cause}
	}
}
