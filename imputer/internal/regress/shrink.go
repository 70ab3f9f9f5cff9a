package regress

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

const (
	jackknifeRuns = 8 // of time: each is long enough to hold a whole storm
	// caution is how many times its variance a squared estimate must be for half of it to be believed: two standard errors.
	caution = 4
	// leastGain keeps a sensor that has read nothing so far from being estimated as zero for ever.
	leastGain = 1e-3
)

// Gain returns the factor that gives the estimates the total of the values, drawn towards 1 as far as it may be chance.
// Both are in order of time, and not negative.
func Gain(values, estimates []float64) float64 {
	return max(1+shrunkRatio(floats.SubTo(make([]float64, len(values)), values, estimates), estimates), leastGain)
}

// Trust returns the share, from 0 to 1, of a correction that lowers the squares of some residuals, drawn
// towards 0 as far as it may be chance. Both are in order of time.
func Trust(residuals, correction []float64) float64 {
	products, squares := make([]float64, len(residuals)), make([]float64, len(residuals))
	return min(max(shrunkRatio(floats.MulTo(products, residuals, correction), floats.MulTo(squares, correction, correction)), 0), 1)
}

// shrunkRatio returns the ratio of two sums, drawn towards 0 by how much it changes when one run of time is left out.
// It is 0 if a single run has all that is below.
func shrunkRatio(above, below []float64) float64 {
	a, b := floats.Sum(above), floats.Sum(below)
	without := make([]float64, jackknifeRuns)
	for run := range without {
		from, to := run*len(above)/jackknifeRuns, (run+1)*len(above)/jackknifeRuns
		rest := b - floats.Sum(below[from:to])
		if !(rest > 1e-9*b) {
			return 0
		}
		without[run] = (a - floats.Sum(above[from:to])) / rest
	}
	ratio, variance := a/b, (jackknifeRuns-1)*stat.PopVariance(without, nil)
	return ratio * ratio * ratio / math.Max(ratio*ratio+caution*variance, 1e-300)
}

// trustedPenalties reach higher than the others, since a few showers may be all that a long history says.
var trustedPenalties = []float64{0.1, 2, 20, 200, 2000}

// Trusted regresses y on x by the penalty that cross-validates best, and scales the result by the [Trust] that cross-validation gives it.
func Trusted(x *mat.Dense, y []float64) []float64 {
	folds, losses := NewFolds(withTarget(x, y), nil), make([]float64, len(trustedPenalties))
	for p, penalty := range trustedPenalties {
		losses[p] = folds.SquaredError(penalty)
	}
	penalty, estimates := trustedPenalties[floats.MinIdx(losses)], make([]float64, len(y))
	for f, fold := range folds {
		beta := Ridge(fold.rest, penalty)
		for t, to := foldRows(f, len(y)); t < to; t++ {
			estimates[t] = floats.Dot(beta, x.RawRowView(t))
		}
	}
	beta := Ridge(folds.Whole(), penalty)
	floats.Scale(Trust(y, estimates), beta)
	return beta
}
