package ekmc

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"ekmcd/imputer/internal/series"
	"ekmcd/internal/stats"
)

// One quantity can bound another by nature, as PM10 does PM2.5, or the temperature the dew point. Two that merely
// have different ranges, as degrees and percent do in winter, neither rise together nor come close.
const (
	orderShare       = 0.98 // of the steps, at which the target is on the same side
	orderCorrelation = 0.7
	closeShare       = 0.05 // of the steps, at which they are close
	closeDeviations  = 0.25 // of the target's standard deviation
)

// side returns −1 if the quantity in a column of the model's panel bounds the target from above, 1 if from below, and else 0.
func (m *Model) side(column int) int {
	var target, other []float64
	for _, t := range m.Kept.LabelledRows() {
		if v := float64(m.Kept.Row(t)[column]); stats.Known(v) {
			target, other = append(target, m.Kept.Target(t)), append(other, v)
		}
	}
	if len(target) < MinSteps || !(stat.Correlation(target, other, nil) >= orderCorrelation) {
		return 0
	}
	var notAbove, notBelow, near stats.Mean
	deviation := stat.StdDev(target, nil)
	for i, v := range target {
		notAbove.Add(stats.Indicator(v <= other[i]), 1)
		notBelow.Add(stats.Indicator(v >= other[i]), 1)
		near.Add(stats.Indicator(math.Abs(v-other[i]) < closeDeviations*deviation), 1)
	}
	if near.Value() < closeShare {
		return 0
	}
	return int(stats.Indicator(notBelow.Value() >= orderShare) - stats.Indicator(notAbove.Value() >= orderShare))
}

// A bound is a column of a model's panel that its estimates do not pass.
type bound struct {
	column int
	upper  bool
}

// apply takes a panel with a row for each estimate.
func (b bound) apply(estimates []Estimate, p series.Panel) {
	for t := range estimates {
		switch e, limit := &estimates[t], float64(p.Row(t)[b.column]); {
		case !stats.Known(limit):
		case b.upper:
			e.Value, e.Lower, e.Upper = min(e.Value, limit), min(e.Lower, limit), min(e.Upper, limit)
		default:
			e.Value, e.Lower, e.Upper = max(e.Value, limit), max(e.Lower, limit), max(e.Upper, limit)
		}
	}
}
