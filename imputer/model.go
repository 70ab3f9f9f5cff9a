package imputer

import (
	"math"
	"slices"
)

// A Model estimates one sensor, its target, from the sensors that it was fitted on. It never changes.
type Model struct{ m model }

type model struct {
	Method  string
	Sensors []int // the target, then its inputs
	Core    *core
	Mix     []float64 // the weight of each member
	Memory  memory
	Leads   []lead   // by how many steps early an estimate is, up to H
	Grading *grading // nil without levels
	Audit   audit

	Through int64   // the last step that it was fitted on
	Columns int     // how many steps that was
	Error   float64 // its mean absolute error in validation, without the target's own readings
	Passed  []int   // the sensors that would have been inputs, had they been reporting
	Kept    panel   // its last labelled steps, for when the history has moved on
}

// A lead is what a rehearsal taught about making an estimate of the evidence.
type lead struct {
	Blend  blend
	Spread spread
}

// Estimate returns estimates for the steps from first to last, at which the target is dark. It uses
// all that recent holds within Reach of them. Intervals hold the given share of true values.
func (m *Model) Estimate(recent History, first, last int64, level float64) []Estimate {
	return m.m.estimate(recent, first, last, 0, level)
}

// Early is like Estimate for a step of whose window the last h steps are still to come.
func (m *Model) Early(recent History, step int64, h int, level float64) Estimate {
	return m.m.estimate(recent, step, step, min(h, len(m.m.Leads)-1), level)[0]
}

func (m *model) estimate(recent History, first, last int64, h int, level float64) []Estimate {
	from, to := m.extent(recent, first, last)
	from -= int64(h)
	steps := make([]int64, to-from+1)
	for i := range steps {
		steps[i] = from + int64(i)
	}
	p := gather(m.Sensors, m.Sensors, steps, recent.row)
	s, lead := &m.Core.Scales[0], &m.Leads[h]
	floor := math.Inf(-1)
	if s.Roots > 0 && !p.hasNegative() {
		floor = 0
	}
	low, high := lead.Spread.Errors.bounds(level)
	estimates := make([]Estimate, last-first+1)
	for i, e := range m.evidence(p, int(first-from), int(last-from), h) {
		z := lead.Blend.of(e)
		width := lead.Spread.scale(e, z)
		estimates[i] = Estimate{max(s.from(z), floor), max(s.from(z+low*width), floor), max(s.from(z+high*width), floor), m.Method, nil}
		if g := m.Grading; g != nil {
			estimates[i].Levels = g.Field.Chances(g.caseOf(z, width, p.row(int(first-from)+i)))
		}
	}
	return estimates
}

// extent returns the steps to look at. With none of the target's readings in reach, a few suffice,
// as long as some inputs reported in them.
func (m *model) extent(recent History, first, last int64) (from, to int64) {
	from, to = first-8, last
	var read []int
	near, inputs := recent.between(first-Reach, last+Reach), false
	for t, step := range slices.Backward(near.Steps) {
		reported := func(sensor int) bool { return known(cell(near.Rows[t], sensor)) }
		if step < first && !inputs && slices.ContainsFunc(m.Sensors, reported) {
			from, inputs = min(from, step), true
		}
		if reported(m.Sensors[0]) {
			read = append(read, int(step-first))
		}
		to = max(to, step)
	}
	slices.Reverse(read)
	if a := anchors(0, read, m.Core.Period); len(a) > 0 {
		from = min(from, first+int64(a[0]))
	}
	return from - int64(margin(m.Core.Lag)), to + int64(m.Core.Lag)
}
