package member

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ekmcd/internal/stats"
)

const (
	maxBeta = 0.999 // so that a first round that is of no use still has some weight
	maxLoss = 10    // of a completion over the ensemble's, so that one bad round does not remove it for good
)

// A Booster takes the absolute errors of a round, and returns each step's loss from 0 to 1, and β, which is
// below 1 if the round is of use. A step's weight θ is then multiplied by β^(1−loss).
type Booster func(errors, theta []float64) (beta float64, losses []float64)

// Boosted is the draft of some completions that are fitted again in each round, on the step weights so far.
type Boosted struct {
	Completions []Completion
	Rounds      int
	Booster     Booster
}

// Tune chooses the μ of each completion.
func (b Boosted) Tune(x *mat.Dense, loss func([]float64) float64) (settings []float64) {
	for _, c := range b.Completions {
		settings = append(settings, c.Tune(x, loss)...)
	}
	return settings
}

// Finish runs the rounds. A round's estimate is the completions' weighted mean, in which each one's weight is
// multiplied by β^loss. Rounds count by log(1/β). Read-outs are linear, so all the rounds of a completion make one member.
func (b Boosted) Finish(mus []float64) []Weighted {
	y, count := b.Completions[0].problem.Target, len(b.Completions)
	theta, shares := slices.Repeat([]float64{1}, len(y)), slices.Repeat([]float64{1 / float64(count)}, count)
	members := make([]Weighted, count)
	for round := range b.Rounds {
		frozen, fitted, combined := make([]Linear, count), make([][]float64, count), make([]float64, len(y))
		for k, c := range b.Completions {
			if round > 0 {
				c = c.reweighted(theta)
			}
			frozen[k] = c.freeze(mus[k])
			fitted[k] = Linear{c.quick, frozen[k].Readouts}.Predict(c.problem.X)
			floats.AddScaled(combined, shares[k], fitted[k])
		}
		errors := stats.AbsoluteErrors(combined, y)
		beta, losses := b.Booster(errors, theta)
		if !(beta < 1) && round > 0 {
			break
		}
		beta = min(max(beta, 1e-9), maxBeta)
		for k, m := range frozen {
			members[k].average(m, shares[k]*math.Log(1/beta))
			shares[k] *= math.Pow(beta, min(floats.Dot(theta, stats.AbsoluteErrors(fitted[k], y))/(floats.Dot(theta, errors)+1e-12), maxLoss))
		}
		stats.SumToOne(shares)
		for i, loss := range losses {
			theta[i] *= math.Pow(beta, 1-loss)
		}
		floats.Scale(float64(len(y))/floats.Sum(theta), theta)
	}
	return members
}

// average makes w the weighted mean of itself and another member with the same kernel.
func (w *Weighted) average(other Linear, share float64) {
	w.Share += share
	own, started := w.Member.(Linear)
	if !started {
		w.Member = other
	}
	for h, readout := range own.Readouts {
		floats.Scale(1-share/w.Share, readout)
		floats.AddScaled(readout, share/w.Share, other.Readouts[h])
	}
}
