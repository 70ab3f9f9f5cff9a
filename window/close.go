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
// event time leaps by more than 10,000 steps.
func (w *Window) Close() (Step, bool) {
	limit := max(w.config.firstOpen(w.Mark.time()), w.Through+1)
	// Only readings can make a step stray or time leap: a silence is long in a replay, but gradual when live.
	reached := w.config.firstOpen(w.Mark.Base)
	if !w.Started {
		first, ok := w.firstReported()
		if !ok || first >= limit {
			return Step{}, false
		}
		if w.Through == never && first < reached-int64(w.config.Horizon)-w.config.patience() {
			return Step{first, w.take(first), true}, true
		}
		w.Begin(first)
	}
	if w.Next >= limit {
		return Step{}, false
	}
	if w.Silent > w.config.Horizon && w.Through == never {
		if first, ok := w.firstReported(); ok && first-w.Next > maxLeap && reached-w.Next > maxLeap {
			w.forgetThrough(w.Next - 1)
			w.Next = min(first, reached-1)
		}
	}

	step := w.Next
	if w.Silent++; len(w.Open[step]) > 0 {
		w.Silent = 0
	}
	w.closed[step] = newLedger(w.Open[step], len(w.Mark.Voters))
	w.revisions.touch(ledgerBlock(step))
	w.Next++
	w.forgetThrough(step - int64(w.config.Horizon))
	return Step{Index: step, Values: w.take(step)}, true
}

func (w *Window) firstReported() (int64, bool) {
	if len(w.Open) == 0 {
		return 0, false
	}
	if w.first == never {
		w.first = slices.Min(slices.Collect(maps.Keys(w.Open)))
	}
	return w.first, true
}

// take removes an open step and returns its values.
func (w *Window) take(step int64) []float64 {
	values := slices.Repeat([]float64{math.NaN()}, len(w.Mark.Voters))
	for sensor, samples := range w.Open[step] {
		values[sensor] = w.config.Aggregate.of(samples)
		w.waiting[sensor]--
	}
	if delete(w.Open, step); step == w.first {
		w.first = never
	}
	return values
}
