package series

import (
	"cmp"
	"math"
	"slices"

	"ekmcd/internal/stats"
)

// A Span is a run of steps.
type Span struct{ First, Last int64 }

// Spans ascend and do not overlap.
type Spans []Span

// Contain reports whether a step is in one of the spans.
func (s Spans) Contain(step int64) bool {
	_, ok := slices.BinarySearchFunc(s, step, func(s Span, step int64) int {
		return int(min(max(step, s.First), s.Last) - step)
	})
	return ok
}

// With returns the spans with some more steps.
func (s Spans) With(steps []int64) Spans {
	var more Spans
	for _, step := range steps {
		more = append(more, Span{step, step})
	}
	return s.Union(more)
}

// Union returns the steps that are in either.
func (s Spans) Union(more Spans) (joined Spans) {
	all := slices.Concat(s, more)
	slices.SortFunc(all, func(a, b Span) int { return cmp.Compare(a.First, b.First) })
	for _, span := range all {
		if last := len(joined) - 1; last >= 0 && span.First-1 <= joined[last].Last {
			joined[last].Last = max(joined[last].Last, span.Last)
		} else {
			joined = append(joined, span)
		}
	}
	return joined
}

// A Screened history hides the readings that were found faulty. It is a [Source].
type Screened struct {
	History
	Distrusted func(sensor int) Spans // nil if nothing is to be hidden
}

// Value returns a sensor's value in row t, or NaN.
func (h Screened) Value(t, sensor int) float64 {
	if h.Distrusted != nil && h.Distrusted(sensor).Contain(h.Steps[t]) {
		return math.NaN()
	}
	return Value(h.Rows[t], sensor)
}

// Labelled implements [Source].
func (h Screened) Labelled(target int) (steps []int64) {
	for t, step := range h.Steps {
		if stats.Known(h.Value(t, target)) {
			steps = append(steps, step)
		}
	}
	return steps
}

// Panel implements [Source].
func (h Screened) Panel(sensors []int, steps []int64) Panel {
	p := h.History.Panel(sensors, steps)
	for j, sensor := range sensors {
		for _, s := range h.Distrusted(sensor) {
			t, _ := slices.BinarySearch(steps, s.First)
			for ; t < len(steps) && steps[t] <= s.Last; t++ {
				Erase(p.Row(t)[j : j+1])
			}
		}
	}
	return p
}
