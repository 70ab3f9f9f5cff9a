package engine

import (
	"math"
	"time"

	"ekmcd/window"
)

// A report may be late by one in so many parts of its sensor's cadence, before the sensor counts as dark.
const cadenceSlack = 10

// inLife reports whether a step begins when a sensor has been installed, and not yet retired.
func (e *Engine) inLife(i int, step int64) bool {
	life := &e.sensors[i].Life
	return life.Endless() || life.Includes(e.settings.Grid.Start(step))
}

// firstDark returns the step at which a dark sensor's gap began. That is never before its life.
func (e *Engine) firstDark(i int) int64 { return e.notBeforeLife(i, e.sensors[i].darkSince) }

// notBeforeLife returns a step, or the first of a sensor's life if that is later.
func (e *Engine) notBeforeLife(i int, step int64) int64 {
	s := &e.sensors[i]
	if s.Life.Installed.IsZero() {
		return step
	}
	return max(step, e.settings.Grid.Index(s.Life.Installed.Add(-1))+1)
}

// overdue reports whether a sensor is dark at the newest step, although its cadence called for a report by then.
func (e *Engine) overdue(i int) bool {
	if !e.started || !e.dark(i, e.now) || e.hasFewReadings(i, e.now) {
		return false
	}
	s, grid := &e.sensors[i], e.settings.Grid
	if s.Life.Cadence <= grid.Step || s.Hidden {
		return true
	}
	last, _, known := e.window.Last(e.firstDark(i)-1, i)
	if !known {
		last = grid.Start(e.firstDark(i))
	}
	return grid.Start(e.now + 1).After(last.Add(s.Life.Cadence + s.Life.Cadence/cadenceSlack))
}

// lifeState returns the state of a sensor that is outside its life at the newest step, or "".
func (e *Engine) lifeState(i int) State {
	switch {
	case !e.started || e.inLife(i, e.now):
		return ""
	case e.settings.Grid.Start(e.now).Before(e.sensors[i].Life.Installed):
		return Planned
	}
	return Retired
}

// warnOfLives logs, once for each, the sensors that report in a step that is wholly outside their life.
func (d *Driver) warnOfLives(step window.Step) {
	e := d.engine
	var ids []string
	for i, v := range step.Values {
		s := &e.sensors[i]
		if !math.IsNaN(v) && !s.warnedOfLife && !s.Foreign && !e.inLife(i, step.Index) &&
			!s.Life.Includes(e.settings.Grid.Start(step.Index+1).Add(-time.Nanosecond)) {
			s.warnedOfLife, ids = true, append(ids, s.ID)
		}
	}
	d.warnOfSensors("sensors report before they were installed or after they were retired; nothing is estimated or backfilled for them there", step, ids)
}

// warnOfSensors logs a message about some sensors, if there are any, and names the first few.
func (d *Driver) warnOfSensors(message string, step window.Step, ids []string) {
	const named = 10
	if len(ids) > 0 {
		d.log.Warn(message, "step", d.engine.settings.Grid.Start(step.Index), "sensors", len(ids), "first", ids[:min(len(ids), named)])
	}
}
