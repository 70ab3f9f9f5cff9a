package calibrate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"ekmcd/internal/linalg"
	"ekmcd/internal/stats"
)

const (
	priorTrials   = 40  // what the prior weights are worth: an eighth of a model's trials
	scoringRounds = 12  // of Fisher scoring
	scoringRate   = 0.7 // less than a whole step, which can overshoot
	maxErrorRatio = 6   // an error counts for at most so many predicted sizes, so that one outlier does not decide
	maxFeatureZ   = 4   // few trials have a level beyond this
	maxLogSize    = 20  // keeps the size finite
	// Each measure of change gets this share of its mean added, so that the logarithm of a calm moment is bounded.
	volatilityFloor, residualFloor, disagreementFloor = 0.1, 0.25, 0.5
)

// priorWeights go with features. Each sign of trouble makes the error larger, but less than in proportion,
// since they overlap. The level has no effect until the trials show one.
var priorWeights = []float64{0, 0.3, 0.6, 0.4, 0.3, 0.3, 0, 0}

// An ErrorModel predicts the size of an estimate's error from its evidence, as exp(Weightsᵀ·features).
type ErrorModel struct {
	Floors    [3]float64 // of the volatility, the own residual and the disagreement
	Low, High []float64  // the range of each feature in the trials
	Weights   []float64
	Errors    Errors[float64] // of the trials, over their predicted sizes
}

func (m *ErrorModel) features(e Evidence, z float64) []float64 {
	own := 0.0
	if e.OwnResidual > 0 { // Floors[1]/residualFloor is its mean
		own = math.Log(residualFloor+e.OwnResidual/(m.Floors[1]/residualFloor)) * math.Sqrt(1-e.Unexplained)
	}
	z = min(max(z, -maxFeatureZ), maxFeatureZ)
	return []float64{
		1,
		math.Log(e.Unexplained) / 2,
		math.Log(e.Variance+1e-12) / 2,
		math.Log(e.Volatility + m.Floors[0]),
		own,
		math.Log(e.Disagreement + math.Abs(e.StateSpace-e.Ensemble) + m.Floors[2]),
		z,
		math.Abs(z),
	}
}

// Size returns the predicted size of the error of the estimate z.
func (m *ErrorModel) Size(e Evidence, z float64) float64 {
	x := m.features(e, z)
	for i := len(x) - 2; i < len(x); i++ { // the effect of the level is not extrapolated
		x[i] = min(max(x[i], m.Low[i]), m.High[i])
	}
	return math.Exp(min(linalg.Dot(m.Weights, x), maxLogSize))
}

// FitErrorModel learns from the trials' errors, when they are blended by b.
func FitErrorModel(trials []Trial, b Blend) (m ErrorModel) {
	var volatility, own, disagreement stats.Mean
	for _, t := range trials {
		volatility.Add(t.Volatility, 1)
		disagreement.Add(t.Disagreement+math.Abs(t.StateSpace-t.Ensemble), 1)
		if t.OwnResidual > 0 {
			own.Add(t.OwnResidual, 1)
		}
	}
	m.Floors = [3]float64{volatilityFloor*volatility.Value() + 1e-6, residualFloor*own.Value() + 1e-6, disagreementFloor*disagreement.Value() + 1e-6}

	features, errors := make([][]float64, len(trials)), make([]float64, len(trials))
	for i, t := range trials {
		z := b.Z(t.Evidence)
		features[i], errors[i] = m.features(t.Evidence, z), t.Truth-z
	}
	m.Low, m.High = slices.Clone(features[0]), slices.Clone(features[0])
	for _, x := range features {
		for j, v := range x {
			m.Low[j], m.High[j] = min(m.Low[j], v), max(m.High[j], v)
		}
	}
	m.Weights = fitLogSize(features, errors)
	m.Errors = m.scaledErrors(trials, b)
	return m
}

// fitLogSize maximises the likelihood of Laplace errors by Fisher scoring, drawn to the prior weights.
func fitLogSize(features [][]float64, errors []float64) []float64 {
	w := slices.Clone(priorWeights)
	ratios := func() []float64 {
		r := make([]float64, len(errors))
		for i, x := range features {
			r[i] = (math.Abs(errors[i]) + 1e-9) / math.Exp(linalg.Dot(w, x))
		}
		return r
	}
	w[0] = math.Log(floats.Sum(ratios()) / float64(len(errors)))
	information := linalg.Lower(len(w), func(i, j int) (sum float64) {
		for _, x := range features {
			sum += x[i] * x[j]
		}
		return sum
	})
	for j := 1; j < len(w); j++ {
		information[j][j] += priorTrials
	}
	information.Factor(0)
	for range scoringRounds {
		step := make([]float64, len(w))
		for i, ratio := range ratios() {
			floats.AddScaled(step, min(ratio, maxErrorRatio)-1, features[i])
		}
		for j := 1; j < len(w); j++ {
			step[j] -= priorTrials * (w[j] - priorWeights[j])
		}
		information.Solve(step)
		floats.AddScaled(w, scoringRate, step)
		w[1], w[2] = max(w[1], 0), max(w[2], 0) // an older gap is never more certain
	}
	return w
}

func (m *ErrorModel) scaledErrors(trials []Trial, b Blend) Errors[float64] {
	errors := make([]float64, len(trials))
	for i, t := range trials {
		z := b.Z(t.Evidence)
		errors[i] = (t.Truth - z) / m.Size(t.Evidence, z)
	}
	return NewErrors[float64](errors)
}
