package method

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"ekmcd/imputer/internal/ekmc"
	"ekmcd/imputer/internal/member"
	"ekmcd/imputer/internal/spatial"
	"ekmcd/internal/stats"
)

const boostingRounds = 8 // each costs a completion

// adaBoost boosts one completion, by AdaBoost.R2 or, with a threshold, AdaBoost.RT.
type adaBoost struct {
	withFallback
	threshold bool
}

func (a adaBoost) Plan(_ *spatial.Survey, o ekmc.Options, _, _ int) *ekmc.Plan {
	return ekmc.NewPlan(o, func(p *member.Problem) member.Draft {
		b := member.Boosted{Completions: []member.Completion{p.Complete(p.Plain(o.Kernel))}, Rounds: boostingRounds, Booster: boostR2}
		if a.threshold {
			b.Booster = newBoostRT()
		}
		return b
	})
}

// boostR2 is AdaBoost.R2 with the linear loss.
func boostR2(errors, theta []float64) (beta float64, losses []float64) {
	losses = slices.Clone(errors)
	floats.Scale(1/(floats.Max(errors)+1e-12), losses)
	epsilon := floats.Dot(theta, losses) / floats.Sum(theta)
	return epsilon / (1 - epsilon), losses
}

// newBoostRT returns AdaBoost.RT, in which an error beyond a threshold has a loss of 1, and β = ε². A threshold
// on the relative error would divide by zero, and depend on where zero is, so it is the first round's median error.
func newBoostRT() member.Booster {
	var threshold float64
	return func(errors, theta []float64) (beta float64, losses []float64) {
		if threshold == 0 {
			threshold = stats.Median(errors) + 1e-12
		}
		losses = make([]float64, len(errors))
		for i, e := range errors {
			if e > threshold {
				losses[i] = 1
			}
		}
		epsilon := floats.Dot(theta, losses) / floats.Sum(theta)
		return epsilon * epsilon, losses
	}
}
