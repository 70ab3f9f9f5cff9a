package ekmc

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ekmcd/imputer/internal/series"
	"ekmcd/internal/stats"
)

const (
	// MinHeldOut is the fewest steps on which an error means anything.
	MinHeldOut = 8

	maxHeldOut    = 200  // more would keep too many new steps from the challenger
	growthDivisor = 10   // a history that has grown by less than a tenth would give much the same model
	errorFactor   = 2    // over the error in validation: more than a change of weather usually explains
	outdatedShare = 0.15 // of the inputs, by relevance; the autoregression fills in for fewer
)

// Challenge fits a challenger to the incumbent, and reports whether it errs less on the newest steps, which
// neither was fitted on. It returns nil if the steps after since give no reason for a fit.
func (f Fitter) Challenge(h series.History, r Request, since int64) (challenger *Model, better bool) {
	from, old := f.Survey.Trusted(h), r.Incumbent
	labelled := from.Labelled(r.Target)
	first, _ := slices.BinarySearch(labelled, max(since, old.Through)+1)
	added := labelled[first:]
	if len(added) < 2*MinHeldOut {
		return nil, false
	}
	if growthDivisor*len(added) < old.Steps && f.trusts(old) && old.errorOn(from, added[max(len(added)-maxHeldOut, 0):]) <= errorFactor*old.Error {
		return nil, false
	}
	cut := len(labelled) - min(len(added)/2, maxHeldOut)
	challenger = f.fitSinceChange(from, labelled[:cut], r)
	return challenger, challenger != nil && challenger.Best().errorOn(from, labelled[cut:]) < old.Best().errorOn(from, labelled[cut:])
}

// examples returns x, made without the target's readings, and those readings, at some labelled steps.
func (m *Model) examples(from series.Source, steps []int64) (x *mat.Dense, values []float64) {
	p := from.Panel(m.Sensors, series.Around(steps, margin(m.Core.Lag)))
	m.eraseAbsurdOthers(p)
	rows := make([]int, len(steps))
	for n, step := range steps {
		rows[n], _ = slices.BinarySearch(p.Steps, step)
	}
	return m.Core.design(m.Core.fillWithoutTarget(p.Steps, p.Z(m.Core.Scales)), rows), stats.Pick(p.Column(0), rows)
}

// errorOn returns the model's mean absolute error at some labelled steps, without the target's own readings.
func (m *Model) errorOn(from series.Source, steps []int64) float64 {
	x, values := m.examples(from, steps)
	estimates := m.Core.estimates(x)
	var mae stats.Mean
	for i, value := range values {
		mae.Add(math.Abs(m.Core.Scales[0].From(m.combine(estimates, i))-value), 1)
	}
	return mae.Value()
}

// trusts reports whether the survey trusts most of the last steps that a model was fitted on.
func (f Fitter) trusts(m *Model) bool {
	steps := m.Kept.Labelled(m.Sensors[0])
	return 2*len(slices.DeleteFunc(slices.Clone(steps), f.Survey.Distrusted(m.Sensors[0]).Contain)) > len(steps)
}

// Outdated reports whether the model would have chosen quite other inputs, given who is absent now.
func (m *Model) Outdated(absent []bool) bool {
	var lost, regained float64
	for j, share := range m.Core.Relevance() {
		if absent[m.Sensors[1+j]] {
			lost += share
		}
	}
	for _, sensor := range m.Skipped {
		if !absent[sensor] {
			regained += 1 / float64(len(m.Sensors))
		}
	}
	return lost+regained > outdatedShare
}
