package regress

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ekmcd/imputer/internal/series"
	"ekmcd/internal/linalg"
	"ekmcd/internal/stats"
)

const (
	minOverlap = 0.2 // the share of the target's steps at which an input must have reported, for a relation to show
	outlierZ   = 3   // z is cut back to this, so that a spike does not decide a correlation
	// These shares of a candidate's variance count as noise, so that a near copy of a chosen input gains little.
	scoreNoise, chosenNoise = 0.1, 0.02
	// The ridge on all the candidates has a penalty of this share of the steps, and so many more. It is heavy,
	// so that candidates which say the same thing share their weight, and none is chosen by luck.
	candidateNoise, candidatePenalty = 0.1, 50
)

// A Quota says how many inputs to choose in each way. Distance alone misleads: opposite
// carriageways are metres apart. Correlation alone picks many that say the same thing.
type Quota struct {
	Nearest       int
	Complementary int  // up to this total, each the one that best explains what those before it leave
	Total         int  // the rest by correlation
	ByRidge       bool // or by their shares of what a ridge regression on all the candidates explains
}

// Choose returns the inputs of p's target. The other sensors of p are the candidates, the nearest first.
func (q Quota) Choose(p series.Panel) []int {
	g, overlaps := robustGram(p)
	var left *mat.Dense // what the chosen leave unexplained
	if q.Complementary > q.Nearest {
		left = mat.DenseCopyOf(g)
	}
	strength := func(j int) float64 { return g.At(0, j) * g.At(0, j) / (g.At(j, j) + 1e-9) }
	if q.ByRidge {
		beta := Ridge(g, candidateNoise*float64(len(p.Steps))+candidatePenalty)
		strength = func(j int) float64 { return math.Abs(beta[j-1] * g.At(0, j)) }
	}

	chosen := []int{0}
	score := func(j int) float64 {
		switch {
		case len(chosen) <= q.Nearest:
			return -float64(j)
		case len(chosen) <= q.Complementary:
			return left.At(0, j) * left.At(0, j) / (left.At(j, j) + scoreNoise*g.At(j, j) + 1e-9)
		}
		return strength(j)
	}
	for len(chosen) <= q.Total {
		best, bestScore := 0, math.Inf(-1)
		for j := range p.Sensors {
			if overlaps[j] >= minOverlap && !slices.Contains(chosen, j) && score(j) > bestScore {
				best, bestScore = j, score(j)
			}
		}
		if best == 0 {
			break
		}
		chosen = append(chosen, best)
		if left != nil && len(chosen) <= q.Complementary {
			v := mat.VecDenseCopyOf(left.RowView(best))
			left.RankOne(left, -1/(left.At(best, best)+chosenNoise*g.At(best, best)+1e-9), v, v)
		}
	}
	return stats.Pick(p.Sensors, chosen[1:])
}

// robustGram returns the Gram matrix of the standardised panel, with 0 in its gaps, and the share of the steps that each sensor has.
func robustGram(p series.Panel) (g *mat.Dense, overlaps []float64) {
	z, _, _ := p.Standardise()
	overlaps, each := make([]float64, len(p.Sensors)), 1/float64(len(p.Steps))
	for t := range p.Steps {
		row := z.RawRowView(t)
		for j, v := range row {
			row[j] = 0
			if stats.Known(v) {
				row[j], overlaps[j] = min(max(v, -outlierZ), outlierZ), overlaps[j]+each
			}
		}
	}
	return linalg.Gram(z, nil), overlaps
}
