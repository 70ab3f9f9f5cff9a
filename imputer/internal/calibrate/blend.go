package calibrate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"ekmcd/internal/linalg"
	"ekmcd/internal/stats"
)

// Evidence is a model's two estimates of the target's z at one step, and what says how good they are.
type Evidence struct {
	Ensemble    float64 // from the inputs, corrected by the residuals at the target's nearest readings
	Unexplained float64 // the share of the residual's variance that those readings leave
	StateSpace  float64 // the autoregression's estimate
	Variance    float64 // and its variance

	DarkShare    float64 // of the inputs, by relevance
	Volatility   float64 // how fast the inputs are changing
	OwnResidual  float64 // the ensemble's mean error at the target's nearest readings; 0 if there are none
	Disagreement float64 // between the first two members
}

// A Trial is an estimate of a value that is known, but was withheld.
type Trial struct {
	Evidence
	Truth float64 // as z
	Cost  float64 // of an error in z, in the sensor's units
	Row   int
	Seen  []float32 // that row, as the trial had it
}

// A Blend is how far to move from the ensemble's estimate towards the autoregression's. It has a weight
// for each of: a constant, how much the target's own readings explain, and the share of dark inputs.
type Blend []float64

// NoBlend leaves the ensemble's estimate as it is.
var NoBlend = Blend{0, 0, 0}

// priorBlend favours the ensemble, except beside the target's own readings, which the autoregression follows best.
var priorBlend = Blend{0.15, 0.4, 0.1}

const (
	blendRounds   = 6   // of reweighting, which changes little after the first few
	blendPenalty  = 10  // the pull towards the prior, times √trials: the trials are few and correlated
	smallestError = 0.2 // as a share of the usual one; below it the loss is squared, so that weights stay finite
)

func (e Evidence) blendFeatures() []float64 { return []float64{1, 1 - e.Unexplained, e.DarkShare} }

// Z returns the blended estimate.
func (b Blend) Z(e Evidence) float64 {
	return e.Ensemble + min(max(linalg.Dot(b, e.blendFeatures()), 0), 1)*(e.StateSpace-e.Ensemble)
}

// FitBlend lowers the absolute error over the trials, by reweighted least squares drawn to a prior.
func FitBlend(trials []Trial) Blend {
	b := slices.Clone(priorBlend)
	for range blendRounds {
		var usual stats.Mean
		for _, t := range trials {
			usual.Add(math.Abs(t.Truth-b.Z(t.Evidence)), t.Cost)
		}
		g, change := linalg.Lower(len(b), func(int, int) float64 { return 0 }), make([]float64, len(b))
		for _, t := range trials {
			x := t.blendFeatures()
			floats.Scale(t.StateSpace-t.Ensemble, x)
			weight := t.Cost / max(math.Abs(t.Truth-b.Z(t.Evidence)), smallestError*usual.Value(), 1e-12)
			floats.AddScaled(change, weight*(t.Truth-t.Ensemble-linalg.Dot(priorBlend, x)), x)
			for i, row := range g {
				floats.AddScaled(row, weight*x[i], x[:i+1])
			}
		}
		g.Factor(blendPenalty*usual.Sum/math.Sqrt(float64(len(trials))) + 1e-12)
		g.Solve(change)
		floats.AddTo(b, priorBlend, change)
	}
	return b
}
