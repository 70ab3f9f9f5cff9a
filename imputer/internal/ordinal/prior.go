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
)

// doubt is the probability that is spread over all levels, since errors have heavier tails than the logistic.
const doubt = 0.002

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

// below returns Q(R ≤ k) before the doubt, and the logistic's argument.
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
	return (1-doubt)*(high-low) + doubt/float64(len(p.Thresholds)+1)
}

// Chances returns Q for each level.
func (p Prior) Chances(c Case) []float64 {
	q := make([]float64, len(p.Thresholds)+1)
	for k := range q {
		q[k] = p.chance(k, c)
	}
	return q
}

// A priorFit has the unknowns δ and log s. A threshold is tₖ = boundₖ + roomₖ·tanh δₖ, and
// so never reaches the next.
type priorFit struct {
	bounds, room []float64
	cases        []Case
}

func (f priorFit) prior(x []float64) Prior {
	p := Prior{make([]float64, len(f.bounds)), math.Exp(x[len(f.bounds)])}
	for k, bound := range f.bounds {
		p.Thresholds[k] = bound + f.room[k]*math.Tanh(x[k])
	}
	return p
}

// evaluate returns −log likelihood, with the unknowns drawn to 0, and sets its gradient.
func (f priorFit) evaluate(gradient, x []float64) (loss float64) {
	const firmness = 20 // cases near one threshold are few, and not independent
	p, last := f.prior(x), len(f.bounds)
	for k, v := range x {
		if loss, gradient[k] = loss+v*v/2, v; k < last {
			loss, gradient[k] = loss+(firmness-1)*v*v/2, firmness*v
		}
	}
	for _, c := range f.cases {
		chance := p.chance(c.Level, c)
		loss -= math.Log(chance)
		for side, sign := range [2]float64{-1, 1} {
			if k := c.Level - 1 + side; 0 <= k && k < last {
				q, argument := p.below(k, c)
				slope, t := sign*(1-doubt)*q*(1-q)/chance, math.Tanh(x[k])
				gradient[k] -= slope * f.room[k] * (1 - t*t) / (p.Scale * c.Width)
				gradient[last] += slope * argument
			}
		}
	}
	return loss
}

// FitPrior takes the levels' bounds on the scale of the scores, and cases that the estimator had not seen.
func FitPrior(bounds []float64, cases []Case) Prior {
	f := newPriorFit(bounds, cases)
	return f.prior(minimise(f.evaluate, len(bounds)+1))
}

func newPriorFit(bounds []float64, cases []Case) priorFit {
	var width float64
	for _, c := range cases {
		width += c.Width / float64(len(cases))
	}
	f := priorFit{bounds, make([]float64, len(bounds)), cases}
	for k, bound := range bounds {
		if f.room[k] = width; k > 0 {
			gap := (bound - bounds[k-1]) / 2
			f.room[k-1], f.room[k] = min(f.room[k-1], gap), min(width, gap)
		}
	}
	return f
}

// minimise descends by L-BFGS from 0.
func minimise(evaluate func(gradient, x []float64) float64, unknowns int) []float64 {
	x, gradient := make([]float64, unknowns), make([]float64, unknowns)
	// An error only says that the line search has stalled, and the result is the best point all the same.
	result, _ := optimize.Minimize(optimize.Problem{
		Func: func(x []float64) float64 { return evaluate(gradient, x) },
		Grad: func(gradient, x []float64) { evaluate(gradient, x) },
	}, x, &optimize.Settings{MajorIterations: 30, GradientThreshold: 1e-5}, &optimize.LBFGS{})
	if result != nil && result.F < evaluate(gradient, x) {
		return result.X
	}
	return x
}
