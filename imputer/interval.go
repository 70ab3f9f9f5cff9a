package imputer

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"ekmcd/internal/linalg"
)

// A sample of errors, sorted, gives conformal intervals at any level.
type errorSample []float64

func newErrorSample(errors []float64) errorSample {
	slices.Sort(errors)
	if len(errors) <= 401 {
		return errors
	}
	s := make(errorSample, 401)
	for i := range s {
		s[i] = quantileOfSorted(errors, float64(i)/400)
	}
	return s
}

// bounds returns the errors between which the given share of new ones should fall. They hold 0.
func (s errorSample) bounds(level float64) (low, high float64) {
	// The sample's own tails are too thin: its errors are few, correlated, and chose the model.
	tail := 0.8*(1-level)/2 - 1/float64(len(s)+1)
	return min(quantileOfSorted(s, tail), 0), max(quantileOfSorted(s, 1-tail), 0)
}

// A spread predicts the size of an estimate's error from its situation, as exp(Weightsᵀ·signs).
// The errors of the rehearsal, each divided by its predicted size, then make the interval.
type spread struct {
	Floors    [3]float64 // added to the measures of unrest, to keep their logarithms tame
	Low, High []float64  // the range of each sign in the rehearsal
	Weights   []float64
	Errors    errorSample
}

func (s *spread) signs(e evidence, z float64) []float64 {
	own := 0.0
	if e.ownUnrest > 0 {
		own = math.Log(0.25+e.ownUnrest/(4*s.Floors[1])) * math.Sqrt(1-e.unexplained)
	}
	z = min(max(z, -4), 4)
	return []float64{
		1,
		math.Log(e.unexplained) / 2,
		math.Log(e.variance+1e-12) / 2,
		math.Log(e.unrest + s.Floors[0]),
		own,
		math.Log(e.disagreement + math.Abs(e.linear-e.carried) + s.Floors[2]),
		z,
		math.Abs(z),
	}
}

func (s *spread) scale(e evidence, z float64) float64 {
	signs := s.signs(e, z)
	for i := len(signs) - 2; i < len(signs); i++ { // what the level says is not extrapolated
		signs[i] = min(max(signs[i], s.Low[i]), s.High[i])
	}
	return math.Exp(min(linalg.Dot(s.Weights, signs), 20))
}

// fitSpread maximises the likelihood of Laplace errors by Fisher scoring, drawn to a prior.
func fitSpread(trials []trial, b blend) spread {
	var s spread
	var unrest, own, apart mean
	for _, t := range trials {
		unrest.add(t.unrest, 1)
		apart.add(t.disagreement+math.Abs(t.linear-t.carried), 1)
		if t.ownUnrest > 0 {
			own.add(t.ownUnrest, 1)
		}
	}
	s.Floors = [3]float64{0.1*unrest.value() + 1e-6, 0.25*own.value() + 1e-6, 0.5*apart.value() + 1e-6}

	signs, errors := make([][]float64, len(trials)), make([]float64, len(trials))
	for i, t := range trials {
		z := b.of(t.evidence)
		signs[i], errors[i] = s.signs(t.evidence, z), t.truth-z
	}
	s.Low, s.High = slices.Clone(signs[0]), slices.Clone(signs[0])
	for _, x := range signs {
		for j, v := range x {
			s.Low[j], s.High[j] = min(s.Low[j], v), max(s.High[j], v)
		}
	}

	prior := []float64{0, 0.3, 0.6, 0.4, 0.3, 0.3, 0, 0}
	s.Weights = slices.Clone(prior)
	sizes := func() []float64 {
		ratios := make([]float64, len(trials))
		for i, x := range signs {
			ratios[i] = (math.Abs(errors[i]) + 1e-9) / math.Exp(linalg.Dot(s.Weights, x))
		}
		return ratios
	}
	s.Weights[0] = math.Log(floats.Sum(sizes()) / float64(len(trials)))
	information := linalg.Lower(len(prior), func(i, j int) (sum float64) {
		for _, x := range signs {
			sum += x[i] * x[j]
		}
		return sum
	})
	const firmness = 40 // trials that the prior is worth
	for j := 1; j < len(prior); j++ {
		information[j][j] += firmness
	}
	information.Factor(0)
	for range 12 {
		step := make([]float64, len(prior))
		for i, ratio := range sizes() {
			floats.AddScaled(step, min(ratio, 6)-1, signs[i])
		}
		for j := 1; j < len(prior); j++ {
			step[j] -= firmness * (s.Weights[j] - prior[j])
		}
		information.Solve(step)
		floats.AddScaled(s.Weights, 0.7, step)
		s.Weights[1], s.Weights[2] = max(s.Weights[1], 0), max(s.Weights[2], 0) // an older gap is never surer
	}
	s.Errors = s.errorsOf(trials, b)
	return s
}

// errorsOf returns the trials' errors, each over its predicted size.
func (s *spread) errorsOf(trials []trial, b blend) errorSample {
	errors := make([]float64, len(trials))
	for i, t := range trials {
		z := b.of(t.evidence)
		errors[i] = (t.truth - z) / s.scale(t.evidence, z)
	}
	return newErrorSample(errors)
}
