package imputer

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"ekmcd/internal/linalg"
)

// A blend is how far to move from the ensemble's estimate towards the state-space model's, as a
// linear function of the situation.
type blend []float64

func (e evidence) situation() []float64 {
	return []float64{1, 1 - e.unexplained, e.blackout}
}

func (b blend) of(e evidence) float64 {
	return e.carried + min(max(linalg.Dot(b, e.situation()), 0), 1)*(e.linear-e.carried)
}

// fitBlend lowers the absolute error over the trials, by reweighted least squares drawn to a prior.
func fitBlend(trials []trial) blend {
	prior := blend{0.15, 0.4, 0.1}
	b := slices.Clone(prior)
	for range 6 {
		var usual mean
		for _, t := range trials {
			usual.add(math.Abs(t.truth-b.of(t.evidence)), t.cost)
		}
		g, pull := linalg.Lower(len(b), func(int, int) float64 { return 0 }), make([]float64, len(b))
		for _, t := range trials {
			x := t.situation()
			floats.Scale(t.linear-t.carried, x)
			weight := t.cost / max(math.Abs(t.truth-b.of(t.evidence)), 0.2*usual.value(), 1e-12)
			floats.AddScaled(pull, weight*(t.truth-t.carried-linalg.Dot(prior, x)), x)
			for i, row := range g {
				floats.AddScaled(row, weight*x[i], x[:i+1])
			}
		}
		g.Factor(10*usual.sum/math.Sqrt(float64(len(trials))) + 1e-12)
		g.Solve(pull)
		floats.AddTo(b, prior, pull)
	}
	return b
}
