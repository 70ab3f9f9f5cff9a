package engine

import (
	"maps"
	"slices"
)

const (
	// When one in lateShare of the sensors have reported late for a step, all its estimates are made again.
	// So that happens to a step at most lateShare times.
	lateShare = 8
	// maxLateSteps bounds the work of one close, when a long backlog arrives at once.
	maxLateSteps = 64
	// A gap is revised when the sensor's first readings after it, up to so many more, have their own ±L windows.
	readingsAfterGap = 3
)

// A revision is a range of steps in and beside which one sensor's estimates are made again when the step due closes.
type revision struct{ first, last, due int64 }

func (e *Engine) oldestRevisable() int64 { return e.now - int64(e.settings.ReviseSteps) }

// revisionDelay is how many steps after its end a gap is revised. It is shorter if few steps are revisable.
func (e *Engine) revisionDelay() int64 {
	return int64(max(e.settings.Lag, min(e.settings.Lag+readingsAfterGap, e.settings.ReviseSteps/2)))
}

// planRevisions adds the runs of the revisions that are due, each widened to the whole of its gap.
func (e *Engine) planRevisions(from *snapshot) {
	for i := range e.sensors {
		s := &e.sensors[i]
		s.revisions = slices.DeleteFunc(s.revisions, func(r revision) bool {
			if r.due > e.now {
				return false
			}
			for e.dark(i, r.first-1) {
				r.first--
			}
			for e.dark(i, r.last+1) {
				r.last++
			}
			e.addRuns(from, i, max(r.first, e.oldestRevisable()), min(r.last, e.estimated))
			return true
		})
	}
}

// planLateSteps adds runs for every estimate at the oldest of the steps that have gained many inputs.
func (e *Engine) planLateSteps(from *snapshot) {
	var sensors int
	for i := range e.sensors {
		if s := &e.sensors[i]; s.reported && s.role(e.now) == reporting {
			sensors++
		}
	}
	maps.DeleteFunc(e.lateInputs, func(step int64, _ int) bool { return step < e.oldestRevisable() })
	steps := slices.DeleteFunc(slices.Sorted(maps.Keys(e.lateInputs)), func(step int64) bool {
		return lateShare*e.lateInputs[step] < sensors
	})
	for steps = steps[:min(len(steps), maxLateSteps)]; len(steps) > 0; {
		run := 0
		for ; run < len(steps) && steps[run] == steps[0]+int64(run); run++ {
			delete(e.lateInputs, steps[run])
		}
		for i := range e.sensors {
			e.addRuns(from, i, steps[0], steps[run-1])
		}
		steps = steps[run:]
	}
}
