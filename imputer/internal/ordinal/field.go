package ordinal

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

const (
	leastGain    = 0.002 // the fall in log loss that a field must show; a smaller one is apt to be chance
	descentSteps = 100   // a fixed number, which bounds the cost of a fit
)

// lambdas are the penalties that are tried. The stronger comes first, and so wins a tie.
var lambdas = []float64{0.05, 0.01}

// A Field is the distribution P: the prior Q, adjusted by the levels of the neighbours.
type Field struct {
	Prior   Prior
	Mean    float64   // m
	Means   []float64 // of each neighbour
	Weights []float64 // w, none positive. Without any, P is Q.
}

// features returns, for each level, the feature of each neighbour; 0 for one that is dark.
func (f *Field) features(c Case) [][]float64 {
	all := make([][]float64, len(f.Prior.Thresholds)+1)
	for r := range all {
		all[r] = make([]float64, len(f.Means))
		for j, level := range c.Neighbours {
			if level >= 0 {
				all[r][j] = logistic(math.Abs(float64(r-level) - f.Mean + f.Means[j]))
			}
		}
	}
	return all
}

// Chances returns P for each level.
func (f *Field) Chances(c Case) []float64 {
	if len(f.Weights) == 0 {
		return f.Prior.Chances(c)
	}
	return example{f.Prior.Chances(c), f.features(c), 0}.chances(f.Weights)
}

// An example is a case with all that does not depend on w worked out.
type example struct {
	prior    []float64
	features [][]float64
	level    int
}

func (e example) chances(w []float64) []float64 {
	p := make([]float64, len(e.prior))
	for r := range p {
		p[r] = floats.Dot(w, e.features[r])
	}
	top := floats.Max(p)
	for r, q := range e.prior {
		p[r] = q * math.Exp(p[r]-top)
	}
	floats.Scale(1/floats.Sum(p), p)
	return p
}

// A fieldFit has the unknowns w.
type fieldFit struct {
	examples []example
	lambda   float64
}

// evaluate returns the mean of −log P plus λ‖w‖²/2, and sets its gradient: E_P[f] − f + λw.
func (f fieldFit) evaluate(gradient, w []float64) float64 {
	floats.ScaleTo(gradient, f.lambda, w)
	loss, share := f.lambda*floats.Dot(w, w)/2, 1/float64(len(f.examples))
	for _, e := range f.examples {
		p := e.chances(w)
		loss -= share * math.Log(p[e.level])
		p[e.level]--
		for r, features := range e.features {
			floats.AddScaled(gradient, share*p[r], features)
		}
	}
	return loss
}

// descend finds w by projected gradient descent. No weight may be positive: a level is never less likely for agreeing with a neighbour.
func (f fieldFit) descend(neighbours int) []float64 {
	w, gradient := make([]float64, neighbours), make([]float64, neighbours)
	rate := 1 / (f.lambda + float64(neighbours)/32) // a feature lies between ½ and 1, which bounds the curvature
	for range descentSteps {
		f.evaluate(gradient, w)
		for j, slope := range gradient {
			w[j] = min(w[j]-rate*slope, 0)
		}
	}
	return w
}

// Learn sets the weights from cases in time order. λ is the one with which each half of them best
// predicts the other; if none does clearly better than the prior on both, there are no weights.
func (f *Field) Learn(cases []Case) {
	f.Weights = nil
	if len(f.Means) == 0 {
		return
	}
	examples := make([]example, len(cases))
	for i, c := range cases {
		examples[i] = example{f.Prior.Chances(c), f.features(c), c.Level}
	}
	solve := func(examples []example, lambda float64) []float64 {
		return fieldFit{examples, lambda}.descend(len(f.Means))
	}
	loss := func(examples []example, w []float64) float64 {
		return fieldFit{examples, 0}.evaluate(make([]float64, len(w)), w)
	}
	earlier, later, none := examples[:len(cases)/2], examples[len(cases)/2:], make([]float64, len(f.Means))
	best := leastGain
	for _, lambda := range lambdas {
		gain := min(loss(earlier, none)-loss(earlier, solve(later, lambda)), loss(later, none)-loss(later, solve(earlier, lambda)))
		if gain > best {
			best, f.Weights = gain, solve(examples, lambda)
		}
	}
}
