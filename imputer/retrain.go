package imputer

import (
	"math"
	"slices"
)

// A Verdict is the outcome of reviewing a model.
type Verdict int

// The verdicts.
const (
	Current  Verdict = iota // there was too little news to fit another
	Kept                    // another was fitted, and was no better
	Replaced                // another was fitted, and is better
)

const (
	minHeldOut = 8 // steps on which two models are compared
	maxHeldOut = 200
)

// Review fits a challenger to the brief's incumbent, and returns whichever errs less on the newest
// steps, which neither was fitted on. It spares itself the fit unless the steps after since have
// grown the history by a tenth, or show the incumbent erring twice as much as it should.
func (s *Survey) Review(h History, b Brief, since int64) (*Model, Verdict) {
	from, old := screened{h, s}, &b.Incumbent.m
	labelled := from.labelled(b.Target)
	after := func(step int64) []int64 {
		at, _ := slices.BinarySearch(labelled, step+1)
		return labelled[at:]
	}
	news := after(max(since, old.Through))
	if len(news) < 2*minHeldOut {
		return b.Incumbent, Current
	}
	if 10*len(news) < old.Columns && s.trusts(b.Incumbent) && old.errorOn(from, news[max(len(news)-maxHeldOut, 0):]) <= 2*old.Error {
		return b.Incumbent, Current
	}

	cut := len(labelled) - min(len(news)/2, maxHeldOut)
	challenger := s.fit(from, labelled[:cut], b)
	if challenger == nil {
		return b.Incumbent, Current
	}
	if challenger.m.errorOn(from, labelled[cut:]) < old.errorOn(from, labelled[cut:]) {
		return challenger, Replaced
	}
	return b.Incumbent, Kept
}

// errorOn returns the model's mean absolute error at some labelled steps, without the target's own readings.
func (m *model) errorOn(from source, steps []int64) float64 {
	c := m.Core
	x, values := m.examples(from, steps)
	estimates := c.estimates(x)
	var miss mean
	for i, value := range values {
		var z float64
		for k, w := range m.Mix {
			z += w * estimates[k][i]
		}
		miss.add(math.Abs(c.Scales[0].from(z)-value), 1)
	}
	return miss.value()
}

// trusts reports whether the survey trusts most of the last steps that a model was fitted on.
func (s *Survey) trusts(m *Model) bool {
	steps := m.m.Kept.labelled(m.m.Sensors[0])
	return 2*len(slices.DeleteFunc(slices.Clone(steps), s.distrusted(m.m.Sensors[0]).holds)) > len(steps)
}

// Outdated reports whether the model would have chosen quite other inputs, given who is absent now.
func (m *Model) Outdated(absent []bool) bool {
	var lost, regained float64
	for j, share := range m.m.Core.relevance() {
		if absent[m.m.Sensors[1+j]] {
			lost += share
		}
	}
	for _, sensor := range m.m.Passed {
		if !absent[sensor] {
			regained += 1 / float64(len(m.m.Sensors))
		}
	}
	return lost+regained > 0.15
}
