package ekmc

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"ekmcd/imputer/internal/series"
	"ekmcd/imputer/internal/temporal"
	"ekmcd/internal/stats"
)

// minLockedShare is the share of the inputs, by relevance, that must report only when a slow target does
// for the steps between to be unlike any in validation. The autoregression fills in for fewer.
const minLockedShare = 0.2

// slowWidening is applied to a slow target's own intervals, which were calibrated on a part of the steps only.
const slowWidening = 1.25

// interpolateSlow replaces estimates, which start at the step first, if the target reports only every few steps.
// If its inputs keep the same rhythm, it interpolates between its readings and the model's estimates at steps
// where they reported. Otherwise the model has been validated, and interpolation serves only where it is surer.
func (m *Model) interpolateSlow(estimates []Estimate, recent series.History, first int64, level float64) {
	interpolator, slow := m.keptInterpolator()
	if !slow {
		return
	}
	shares := m.lockedShares()
	total := floats.Sum(shares)
	locked := total > minLockedShare || len(shares) == 0 // a target that never reports with another has no inputs
	validated := func(step int64) bool {
		var reporting float64
		for j, v := range recent.Panel(m.Sensors, []int64{step}).Values[1:] {
			reporting += shares[j] * stats.Indicator(stats.Known(float64(v)))
		}
		return 2*reporting > total
	}
	modelled := map[int64]temporal.Point{}
	at := func(step int64) (temporal.Point, bool) {
		if p, ok := temporal.Reading(recent, m.Sensors[0], step); ok || !locked || !validated(step) {
			return p, ok
		}
		if _, ok := modelled[step]; !ok {
			e := m.estimate(recent, step, step, 0, level)[0]
			modelled[step] = temporal.Point{Value: e.Value, Lower: e.Lower, Upper: e.Upper}
		}
		return modelled[step], true
	}
	for i, e := range estimates {
		step := first + int64(i)
		e.Lower, e.Upper = e.Value-slowWidening*(e.Value-e.Lower), e.Value+slowWidening*(e.Upper-e.Value)
		e.Lower = max(e.Lower, min(estimates[i].Lower, interpolator.Floor))
		estimates[i] = e
		if p, ok := interpolator.Estimate(step, level, at); ok && (locked && !validated(step) || p.Upper-p.Lower < e.Upper-e.Lower) {
			estimates[i] = Estimate{p.Value, p.Lower, p.Upper, temporal.Method, nil}
		}
	}
}

// learnInterpolator returns that of the target's kept readings, and whether the target is slow.
func (m *Model) learnInterpolator() (temporal.Interpolator, bool) {
	return temporal.Learn(func(yield func(int64, float64) bool) {
		for t, step := range slices.Backward(m.Kept.Steps) {
			if v := m.Kept.Target(t); stats.Known(v) && !yield(step, v) {
				return
			}
		}
	})
}

// lockedShares returns each input's relevance, times how much more often it reported with the target than without.
func (m *Model) lockedShares() []float64 {
	shares := m.Core.Relevance()
	for j := range shares {
		var with, without stats.Mean
		for t := max(len(m.Kept.Steps)-keptSteps, 0); t < len(m.Kept.Steps); t++ {
			mean := &without
			if stats.Known(m.Kept.Target(t)) {
				mean = &with
			}
			mean.Add(stats.Indicator(stats.Known(float64(m.Kept.Row(t)[1+j]))), 1)
		}
		shares[j] *= max(with.Value()-without.Value(), 0)
	}
	return shares
}
