package engine

import (
	"math"
	"slices"

	"ekmcd/imputer"
	"ekmcd/internal/audit"
	"ekmcd/window"
)

// store keeps a closed step's values, writes their points, and schedules the revision of each gap that they end.
func (e *Engine) store(step window.Step, unscreened, inputs []float64, faults []imputer.Fault) {
	if !e.historyIsFixed() {
		e.history.Merge(step.Index, unscreened)
	}
	e.keepInputs(inputs)
	start := e.settings.Grid.Start(step.Index)
	for i, v := range step.Values {
		if math.IsNaN(v) {
			continue
		}
		s := &e.sensors[i]
		s.reported = true
		s.noteReading(step.Index)
		s.newReadings++
		e.audit.budget.Earn(audit.ReadingCost)
		if suspect := !s.Hidden && math.IsNaN(inputs[i]) && !math.IsNaN(unscreened[i]); !suspect {
			e.writeMeasured(i, start, v, s.Hidden)
		}
		if !s.Hidden {
			e.scheduleRevision(i, s.darkSince, step.Index-1)
			s.darkSince = step.Index + 1
		}
	}
	e.noteSuspects(faults)
	e.writeFaults(faults)
	e.holdValues()
	e.skipLongGaps()
}

// keepInputs takes the newest step's values to estimate from.
func (e *Engine) keepInputs(inputs []float64) {
	e.recent.Merge(e.now, inputs)
	if !slices.ContainsFunc(inputs, func(v float64) bool { return !math.IsNaN(v) }) {
		return // when all are dark, no sensor is more absent than another
	}
	for i, v := range inputs {
		e.sensors[i].stepsUnused++
		if !math.IsNaN(v) {
			e.sensors[i].stepsUnused = 0
		}
	}
}

// writeFaults writes suspect readings untouched, with what was expected. A stuck sensor is detected
// only after a while, so its earlier stuck readings are removed from the inputs and marked too.
func (e *Engine) writeFaults(faults []imputer.Fault) {
	type reading struct {
		sensor int
		step   int64
		value  float64
	}
	var marked []reading
	for _, f := range faults {
		for step, left := e.now, f.Readings; left > 0 && step >= e.oldestRevisable(); step-- {
			v := e.reading(f.Sensor, step)
			if math.IsNaN(v) {
				continue
			}
			left--
			e.recent.Set(step, f.Sensor, math.NaN())
			if step == e.now || e.settings.Rewrite {
				marked = append(marked, reading{f.Sensor, step, v})
			}
		}
	}
	if len(marked) == 0 {
		return
	}
	field := e.snapshot().field
	for _, r := range marked {
		e.writeSuspect(field, r.sensor, r.step, r.value, false)
	}
}

// skipLongGaps leaves the newest step without a point for the sensors that have been dark for longer than MaxGap.
func (e *Engine) skipLongGaps() {
	if e.settings.MaxGap == 0 {
		return
	}
	for i := range e.sensors {
		if s := &e.sensors[i]; s.reported && !s.Hidden && e.now-e.firstDark(i) >= e.maxGap() && e.overdue(i) {
			e.skipped.Set(e.now, i, 1)
		}
	}
}

func (e *Engine) maxGap() int64 { return int64(e.settings.Grid.Steps(e.settings.MaxGap)) }

// storeLate takes the new value of a step that has closed. It is no input if it or its sensor is suspect.
func (e *Engine) storeLate(i int, a window.Admission) {
	e.counts.Late++
	if !e.completeLate(i, &a) {
		return
	}
	s, step, v := &e.sensors[i], a.Step, a.Value
	if e.excluded(i, step) {
		e.withhold(i, step, v)
		e.writeExcluded(i, step, v)
		return
	}
	s.reported = true
	s.noteReading(step)
	if a.First {
		s.newReadings++
	}
	input := e.input(i, step, v)
	suspect := !math.IsNaN(input) && e.screenLate(i, step, input)
	e.keepLateTotal(i, step, v, suspect)
	unchecked := suspect && e.surveyed(step) // no survey would take it out of the history again
	if !e.historyIsFixed() && !unchecked {
		e.history.Set(step, i, input)
	}
	if s.hiddenAt(step) {
		e.writeMeasured(i, e.settings.Grid.Start(step), v, true)
		return
	}
	unwritten := e.skipped.Has(step, i) || a.First && step > e.estimated && e.window.Holds(step) && (e.settings.Hold == 0 || !e.recent.Has(step, i))
	aside := !unwritten && !e.settings.Rewrite
	if suspect {
		e.recent.Set(step, i, math.NaN())
		e.writeSuspect(e.snapshot().field, i, step, v, aside)
	} else {
		e.writeMeasured(i, e.settings.Grid.Start(step), v, aside)
	}

	if !suspect && !e.monitor.Suspect(i) {
		e.recent.Set(step, i, input)
		if a.First && e.settings.Rewrite && e.oldestRevisable() <= step && step <= e.estimated {
			e.lateInputs[step]++
		}
	}
	if step >= s.darkSince {
		s.darkSince, s.stepsUnused = step+1, min(s.stepsUnused, int(e.now-step))
	}
	e.holdLate(i, step)
	e.scheduleRevision(i, step, e.unskip(i, step))
}

// unskip clears the mark of the skipped steps that a late reading brings within MaxGap, and
// returns the last step that changes.
func (e *Engine) unskip(i int, step int64) (last int64) {
	e.skipped.Set(step, i, math.NaN())
	from := e.estimated + 1
	if e.settings.Rewrite {
		from = min(from, e.oldestRevisable())
	}
	last = step
	for t := max(step+1, from); t <= min(step+e.maxGap(), e.now); t++ {
		if e.skipped.Has(t, i) {
			e.skipped.Set(t, i, math.NaN())
			last = t
		}
	}
	return last
}

// scheduleRevision has a sensor's estimates from first to last made again, and those of the gaps that adjoin them.
func (e *Engine) scheduleRevision(i int, first, last int64) {
	if first > last || last < e.oldestRevisable() || !e.settings.Rewrite {
		return
	}
	s, due := &e.sensors[i], max(last+1+e.revisionDelay(), e.now+1)
	for n, r := range s.revisions {
		if r.due == due {
			s.revisions[n] = revision{min(first, r.first), max(last, r.last), due}
			return
		}
	}
	s.revisions = append(s.revisions, revision{first, last, due})
}
