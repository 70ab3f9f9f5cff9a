package engine

import (
	"maps"
	"math"
	"slices"

	"ekmcd/window"
)

// When one in backfillShare of the sensors have reported late for a step, all its estimates are made
// again. So that befalls a step at most backfillShare times, and backfillPerStep steps at one close.
const (
	backfillShare   = 8
	backfillPerStep = 64
)

// A revision is a run of steps in and beside which one sensor's estimates are to be made again.
type revision struct {
	First, Last int64
	Due         int64
}

// oldest returns the first step whose estimates may be revised.
func (e *Engine) oldest() int64 { return e.Now - int64(e.settings.ReviseSteps) }

// settleAfter is how many steps after a gap's end it is settled: the sensor's first few readings
// then have their own windows. A short horizon does not wait so long.
func (e *Engine) settleAfter() int64 {
	return int64(max(e.Lag, min(e.Lag+3, e.settings.ReviseSteps/2)))
}

// unsettle has a sensor's estimates from first to last made again, and those of the gaps that adjoin them.
func (e *Engine) unsettle(i int, first, last int64) {
	if first > last || last < e.oldest() || !e.settings.Rewrite {
		return
	}
	s, due := &e.Sensors[i], max(last+1+e.settleAfter(), e.Now+1)
	for n, r := range s.Unsettled {
		if r.Due == due {
			s.Unsettled[n] = revision{min(first, r.First), max(last, r.Last), due}
			return
		}
	}
	s.Unsettled = append(s.Unsettled, revision{first, last, due})
}

// settle makes the revisions that are due.
func (x *estimator) settle() {
	for i := range x.Sensors {
		s := &x.Sensors[i]
		s.Unsettled = slices.DeleteFunc(s.Unsettled, func(r revision) bool {
			if r.Due > x.Now {
				return false
			}
			for x.dark(i, r.First-1) {
				r.First--
			}
			for x.dark(i, r.Last+1) {
				r.Last++
			}
			x.fill(i, max(r.First, x.oldest()), min(r.Last, x.Live))
			return true
		})
	}
}

// redoBackfilled makes every estimate again at the oldest of the steps that have gained many inputs.
func (x *estimator) redoBackfilled() {
	var sensors int
	for i := range x.Sensors {
		if s := &x.Sensors[i]; s.Reported && s.role(x.Now) == reporting {
			sensors++
		}
	}
	maps.DeleteFunc(x.Backfilled, func(step int64, _ int) bool { return step < x.oldest() })
	steps := slices.DeleteFunc(slices.Sorted(maps.Keys(x.Backfilled)), func(step int64) bool {
		return backfillShare*x.Backfilled[step] < sensors
	})
	for steps = steps[:min(len(steps), backfillPerStep)]; len(steps) > 0; {
		run := 0
		for ; run < len(steps) && steps[run] == steps[0]+int64(run); run++ {
			delete(x.Backfilled, steps[run])
		}
		for i := range x.Sensors {
			x.fill(i, steps[0], steps[run-1])
		}
		steps = steps[run:]
	}
}

// measureLate takes the new value of a step that has closed. It is not judged, but is no input if its sensor is suspect.
func (e *Engine) measureLate(i int, a window.Admission) {
	s, step, v := &e.Sensors[i], a.Step, a.Value
	e.counts.Late++
	if s.Reported = true; a.First {
		s.Fresh++
	}
	if !e.frozen() {
		e.history.Set(step, i, v)
	}
	if role := s.role(step); role == hidden || role == unlisted && s.Hidden {
		e.writeMeasured(i, e.Grid.Start(step), v, true)
		return
	}
	vacant := e.blank.Has(step, i) || a.First && step > e.Live && e.window.Holds(step)
	e.writeMeasured(i, e.Grid.Start(step), v, !vacant && !e.settings.Rewrite)

	if !e.Monitor.Suspect(i) {
		e.recent.Set(step, i, v)
		if a.First && e.settings.Rewrite && e.oldest() <= step && step <= e.Live {
			e.Backfilled[step]++
		}
	}
	if step >= s.DarkSince {
		s.DarkSince, s.Missed = step+1, min(s.Missed, int(e.Now-step))
	}
	e.unsettle(i, step, e.resume(i, step))
}

// resume takes back the blanks that a late reading fills or brings within MaxGap, and returns the
// last step that changes.
func (e *Engine) resume(i int, step int64) (last int64) {
	e.blank.Set(step, i, math.NaN())
	from := e.Live + 1
	if e.settings.Rewrite {
		from = min(from, e.oldest())
	}
	last = step
	for t := max(step+1, from); t <= min(step+e.maxGap(), e.Now); t++ {
		if e.blank.Has(t, i) {
			e.blank.Set(t, i, math.NaN())
			last = t
		}
	}
	return last
}
