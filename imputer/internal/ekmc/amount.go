package ekmc

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"ekmcd/imputer/internal/calibrate"
	"ekmcd/imputer/internal/regress"
	"ekmcd/imputer/internal/series"
)

// The estimates of an amount must add up, so they are means. Roots and absolute losses would make them medians.
// A few showers decide a squared loss, so validation changes a model only as far as it shows more than chance.

// minWetRows is the fewest that simulated gaps are cut around, if the history has as many.
const minWetRows = 40

// firstWetFactor times the estimate is the assumed upper bound for a target that has always been zero, whose errors say nothing.
const firstWetFactor = 3

// withoutRoots gives the target and its inputs plain scales. One that has always been zero takes the largest deviation of the others.
func withoutRoots(p series.Panel, scales []series.Scale) {
	var largest float64
	for j := range scales {
		if scales[j].Roots > 0 {
			scales[j] = series.NewScale(p.Column(j), 0)
		}
		if scales[j].Mean != 0 {
			largest = max(largest, scales[j].Deviation)
		}
	}
	if largest == 0 {
		largest = 1
	}
	for j := range scales {
		if scales[j].Mean == 0 {
			scales[j].Deviation = largest
		}
	}
}

// lossOf returns that of an error in the sensor's units.
func lossOf(difference float64, amount bool) float64 {
	if amount {
		return difference * difference
	}
	return math.Abs(difference)
}

// weighMeans is like weighMembers, for an amount. It starts from the first member, and uses the last count estimates.
func weighMeans(estimates [][]float64, y []float64, count int, doubt regress.Doubt) []float64 {
	from, weights := len(y)-count, make([]float64, len(estimates))
	weights[0] = 1
	residuals, correction := make([]float64, count), make([]float64, count)
	for k := 1; k < len(weights); k++ {
		for i := range count {
			residuals[i] = residual(estimates, weights, y, from+i)
			correction[i] = estimates[k][from+i] - (y[from+i] - residuals[i])
		}
		share := doubt.Trust(residuals, correction)
		floats.Scale(1-share, weights)
		weights[k] = share
	}
	return weights
}

// trustedBlend returns as much of a blend as lowers the squared error of the trials.
func trustedBlend(b calibrate.Blend, trials []calibrate.Trial, doubt regress.Doubt) calibrate.Blend {
	residuals, correction := make([]float64, len(trials)), make([]float64, len(trials))
	for i, t := range trials {
		residuals[i], correction[i] = t.Truth-t.Ensemble, b.Z(t.Evidence)-t.Ensemble
	}
	return floats.ScaleTo(slices.Clone(b), doubt.Trust(residuals, correction), b)
}

// wetRows returns the validation rows in which the target or one of its nearest inputs is above zero, and earlier ones if
// those are few. Dry rows would fill an interval's share, and leave it none for the wet. Without any, it returns them all.
func wetRows(p series.Panel, validation []int) []int {
	wet := slices.DeleteFunc(p.LabelledRows(), func(t int) bool {
		return !slices.ContainsFunc(p.Row(t)[:min(len(p.Sensors), 1+nearestInputs)], func(v float32) bool { return v > 0 })
	})
	if len(wet) == 0 {
		return validation
	}
	first, _ := slices.BinarySearch(wet, validation[0])
	return wet[max(min(first, len(wet)-min(minWetRows, len(validation))), 0):]
}
