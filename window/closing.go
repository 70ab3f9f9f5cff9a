package window

import (
	"maps"
	"math"
	"slices"
)

// A Step is a closed step.
type Step struct {
	Index  int64
	Values []float64 // by sensor; NaN where dark
	// Stray says that the step lies so long before the first ones that the grid does not start with it.
	Stray bool
}

// Close closes the next step, if its time has come. Steps close in order and without holes, unless
// event time jumps by more than 10,000 steps.
func (w *Window) Close() (Step, bool) {
	if !w.usable() {
		return Step{}, false
	}
	limit := max(w.config.firstOpen(w.mark.time()), w.through+1)
	// Stray steps and jumps are judged by the readings' times alone, not by stored time. A replay meets a
	// silence all at once and a live daemon gradually, and both must close the same steps.
	reached := w.config.firstOpen(w.mark.base)
	if !w.started {
		first, ok := w.firstReported()
		if !ok || first >= limit {
			return Step{}, false
		}
		if w.through == never && first < reached-int64(w.config.Horizon)-w.config.toleranceSteps() {
			return Step{first, w.take(first), true}, true
		}
		w.Begin(first)
	}
	if w.next >= limit {
		return Step{}, false
	}
	if w.emptySteps > w.config.Horizon && w.through == never {
		if first, ok := w.firstReported(); ok && first-w.next > maxJump && reached-w.next > maxJump {
			w.forgetThrough(w.next - 1)
			w.next = min(first, reached-1)
		}
	}

	step := w.next
	w.emptySteps++
	if len(w.open[step]) > 0 {
		w.emptySteps = 0
	}
	w.closed[step] = newClosedStep(w.open[step], len(w.mark.clocks))
	w.revisions.touch(closedBlockOf(step))
	w.next++
	w.forgetThrough(step - int64(w.config.Horizon))
	return Step{Index: step, Values: w.take(step)}, true
}

func (w *Window) firstReported() (int64, bool) {
	if len(w.open) == 0 {
		return 0, false
	}
	if w.first == never {
		w.first = slices.Min(slices.Collect(maps.Keys(w.open)))
	}
	return w.first, true
}

// take removes an open step and returns its values.
func (w *Window) take(step int64) []float64 {
	values := slices.Repeat([]float64{math.NaN()}, len(w.mark.clocks))
	for sensor, samples := range w.open[step] {
		values[sensor] = w.config.Aggregate.of(samples)
		w.openSteps[sensor]--
	}
	delete(w.open, step)
	if step == w.first {
		w.first = never
	}
	return values
}
