package sensor

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"time"

	"ekmcd/window"
)

// An Exclusion is a period in which a sensor's readings are not to be believed.
// Its JSON is part of the daemon's /status, on which users rely.
type Exclusion struct {
	From   time.Time `json:"from"`
	To     time.Time `json:"to,omitzero"` // the first instant after it; zero until further notice
	Reason string    `json:"reason"`
}

// Exclusions are a network's, by the sensor's id.
type Exclusions map[string][]Exclusion

// Count returns how many there are.
func (x Exclusions) Count() (n int) {
	for _, own := range x {
		n += len(own)
	}
	return n
}

// Span returns the steps that any part of the period lies in.
func (x Exclusion) Span(g window.Grid) Span {
	if x.To.IsZero() {
		return Span{g.Index(x.From), NoEnd}
	}
	return Span{g.Index(x.From), g.Index(x.To.Add(-1))}
}

// Spans returns the excluded steps of a sensor.
func (x Exclusions) Spans(id string, g window.Grid) (spans Spans) {
	for _, exclusion := range x[id] {
		spans = append(spans, exclusion.Span(g))
	}
	return Merge(spans)
}

// Test returns a function that reports whether the step that holds a time is excluded for a sensor.
func (x Exclusions) Test(g window.Grid) func(id string, t time.Time) bool {
	spans := make(map[string]Spans, len(x))
	for id := range x {
		spans[id] = x.Spans(id, g)
	}
	return func(id string, t time.Time) bool { return len(spans[id]) > 0 && spans[id].Contain(g.Index(t)) }
}

// Without returns the readings that are not in an excluded step.
func (x Exclusions) Without(readings iter.Seq[Reading], g window.Grid) iter.Seq[Reading] {
	if len(x) == 0 {
		return readings
	}
	excluded := x.Test(g)
	return func(yield func(Reading) bool) {
		for r := range readings {
			if !excluded(r.Sensor, r.Time) && !yield(r) {
				return
			}
		}
	}
}

// NoEnd is the last step of a span that lasts until further notice. It is safe to add to.
const NoEnd = math.MaxInt64 / 4

// A Span is the steps from First to Last, both included.
type Span struct{ First, Last int64 }

// Spans ascend, and neither overlap nor touch.
type Spans []Span

// Merge returns the steps that are in any of some spans.
func Merge(spans []Span) (merged Spans) {
	for _, s := range slices.SortedFunc(slices.Values(spans), func(a, b Span) int { return cmp.Compare(a.First, b.First) }) {
		if last := len(merged) - 1; last >= 0 && s.First <= merged[last].Last+1 {
			merged[last].Last = max(merged[last].Last, s.Last)
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

// Next returns the span that a step is in, or else the first after it, if there is one.
func (spans Spans) Next(step int64) (Span, bool) {
	at, _ := slices.BinarySearchFunc(spans, step, func(s Span, step int64) int { return cmp.Compare(s.Last, step) })
	if at < len(spans) {
		return spans[at], true
	}
	return Span{}, false
}

// Contain reports whether a step is in one of the spans.
func (spans Spans) Contain(step int64) bool {
	s, ok := spans.Next(step)
	return ok && s.First <= step
}

// Difference returns the steps that are in either spans or other, but not in both.
func (spans Spans) Difference(other Spans) Spans {
	var edges []int64
	for _, s := range slices.Concat(spans, other) {
		edges = append(edges, s.First, s.Last+1)
	}
	slices.Sort(edges)
	var differing []Span
	for edge := range slices.Chunk(edges, 2) { // at each edge, one of the two begins or ends
		if edge[0] < edge[1] {
			differing = append(differing, Span{edge[0], edge[1] - 1})
		}
	}
	return Merge(differing)
}
