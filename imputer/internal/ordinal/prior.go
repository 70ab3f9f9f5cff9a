// Package ordinal gives the probabilities of a sensor's ordered levels, numbered from 0, by an
// ordinal random field. With r the level and j a neighbour that reported,
//
//	Q(R ≤ k) = logistic((tₖ − score) / (s·width))
//	P(r) ∝ Q(r)·exp(Σ wⱼ·logistic(|(r − m) − (rⱼ − mⱼ)|))
//
// where score is an estimate, width the expected size of its error, and m a sensor's mean level.
package ordinal

import (
	"math"

	"gonum.org/v1/gonum/optimize"

	"ekmcd/internal/linalg"
)

// uniformShare is the probability that is spread evenly over all levels, since errors have heavier tails
// than the logistic. It is small, but bounds the log loss of one outlier.
const uniformShare = 0.002

// A Case is an estimate and what is known beside it.
type Case struct {
	Score, Width float64
	Neighbours   []int // their levels; −1 if dark
	Level        int   // the true one, when learning
}

// A Prior is Q.
type Prior struct {
	Thresholds []float64 // t, ascending
	Scale      float64   // s
}

func logistic(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

// below returns Q(R ≤ k) without the uniform share, and the logistic's argument.
func (p Prior) below(k int, c Case) (q, argument float64) {
	switch {
	case k < 0:
		return 0, 0
	case k >= len(p.Thresholds):
		return 1, 0
	}
	argument = (p.Thresholds[k] - c.Score) / (p.Scale * c.Width)
	return logistic(argument), argument
}

func (p Prior) chance(k int, c Case) float64 {
	high, _ := p.below(k, c)
	low, _ := p.below(k-1, c)
	return (1-uniformShare)*(high-low) + uniformShare/float64(len(p.Thresholds)+1)
}

// Chances returns Q for each level.
func (p Prior) Chances(c Case) []float64 {
	q := make([]float64, len(p.Thresholds)+1)
	for k := range q {
		q[k] = p.chance(k, c)
	}
	return q
}

// A priorFit has the unknowns δ and log s. A threshold is tₖ = boundₖ + maxShiftₖ·tanh δₖ, and
// so never reaches the next.
type priorFit struct {
	bounds, maxShift []float64
	cases            []Case
}

func (f priorFit) prior(x []float64) Prior {
	p := Prior{make([]float64, len(f.bounds)), math.Exp(x[len(f.bounds)])}
	for k, bound := range f.bounds {
		p.Thresholds[k] = bound + f.maxShift[k]*math.Tanh(x[k])
	}
	return p
}

// evaluate returns −log likelihood, plus a penalty on the squares of the unknowns, and sets its gradient.
func (f priorFit) evaluate(gradient, x []float64) (loss float64) {
	const thresholdPenalty = 20 // against 1 for the scale, since cases near one threshold are few, and not independent
	p, last := f.prior(x), len(f.bounds)
	for k, v := range x {
		loss, gradient[k] = loss+v*v/2, v
		if k < last {
			loss, gradient[k] = loss+(thresholdPenalty-1)*v*v/2, thresholdPenalty*v
		}
	}
	for _, c := range f.cases {
		chance := p.chance(c.Level, c)
		loss -= math.Log(chance)
		for side, sign := range [2]float64{-1, 1} {
			if k := c.Level - 1 + side; 0 <= k && k < last {
				q, argument := p.below(k, c)
				slope, t := sign*(1-uniformShare)*q*(1-q)/chance, math.Tanh(x[k])
				gradient[k] -= slope * f.maxShift[k] * (1 - t*t) / (p.Scale * c.Width)
				gradient[last] += slope * argument
			}
		}
	}
	return loss
}

// FitPrior takes the levels' bounds on the scale of the scores, and cases that the estimator had not seen.
func FitPrior(bounds []float64, cases []Case) Prior {
	f := newPriorFit(bounds, cases)
	settings := &optimize.Settings{MajorIterations: 30, GradientThreshold: 1e-5} // the unknowns are few, and start near their optimum
	return f.prior(linalg.Minimise(f.evaluate, make([]float64, len(bounds)+1), settings, &optimize.LBFGS{}))
}

func newPriorFit(bounds []float64, cases []Case) priorFit {
	var width float64
	for _, c := range cases {
		width += c.Width / float64(len(cases))
	}
	f := priorFit{bounds, make([]float64, len(bounds)), cases}
	for k, bound := range bounds {
		f.maxShift[k] = width
		if k > 0 {
			gap := (bound - bounds[k-1]) / 2
			f.maxShift[k-1], f.maxShift[k] = min(f.maxShift[k-1], gap), min(width, gap)
		}
	}
	return f
}
