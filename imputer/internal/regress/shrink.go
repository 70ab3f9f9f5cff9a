package regress

import (
	"math"
	"slices"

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
	// doubtedSpells is how many wet spells it takes to believe half of a correction that halves the squared error
	// of an amount that is nearly always zero. Among rain gauges, ratios from three weeks of history did not last.
	doubtedSpells = 20
)

// A Doubt is by how much a correction must lower a squared error, as a share of what it leaves, for half of it to
// be believed. It is large for an amount with few wet spells: they may all have come with one kind of weather.
type Doubt float64

// NewDoubt takes an amount's values in order of time, and the one that stands for zero. There is no doubt if none is zero.
func NewDoubt(values []float64, zero float64) Doubt {
	dry, spells := 0, 1
	for t, v := range values {
		if v <= zero {
			dry++
		} else if t > 0 && values[t-1] <= zero {
			spells++
		}
	}
	return Doubt(doubtedSpells * float64(dry) / float64(max(len(values), 1)*spells))
}

// belief returns the share to take of so many times a correction to some residuals.
func (d Doubt) belief(residuals, correction []float64, times float64) float64 {
	if d == 0 {
		return 1
	}
	left := floats.AddScaledTo(make([]float64, len(residuals)), residuals, -times, correction)
	after := floats.Dot(left, left)
	gained := max(floats.Dot(residuals, residuals)-after, 0)
	doubted := float64(d) * after
	return gained * gained / max(gained*gained+doubted*doubted, 1e-300)
}

// Gain returns the factor that gives the estimates the total of the values, drawn towards 1 as far as it may be chance.
// Both are in order of time, and not negative.
func Gain(values, estimates []float64) float64 {
	residuals := floats.SubTo(make([]float64, len(values)), values, estimates)
	excess := shrunkRatio(residuals, estimates)
	return max(1+excess*NewDoubt(values, 0).belief(residuals, estimates, excess), leastGain)
}

// Trust returns the share, from 0 to 1, of a correction that lowers the squares of some residuals, drawn
// towards 0 as far as it may be chance. Both are in order of time.
func (d Doubt) Trust(residuals, correction []float64) float64 {
	products, squares := make([]float64, len(residuals)), make([]float64, len(residuals))
	share := min(max(shrunkRatio(floats.MulTo(products, residuals, correction), floats.MulTo(squares, correction, correction)), 0), 1)
	return share * d.belief(residuals, correction, share)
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

// Trusted regresses y on x by the penalty that cross-validates best, and scales the result by the [Doubt.Trust] that cross-validation gives it.
func (d Doubt) Trusted(x *mat.Dense, y []float64) []float64 {
	folds, losses := foldsWithTarget(x, y, slices.Repeat([]float64{1}, len(y))), make([]float64, len(trustedPenalties))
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
	floats.Scale(d.Trust(y, estimates), beta)
	return beta
}
