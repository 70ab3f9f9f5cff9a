package imputer

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A booster takes the absolute errors of a round. It returns β, which is below 1 if the round is
// of use, and each column's loss from 0 to 1. A column's weight is then multiplied by β^(1−loss).
type booster func(misses, theta []float64) (beta float64, losses []float64)

// boostR2 is AdaBoost.R2 with the linear loss.
func boostR2(misses, theta []float64) (beta float64, losses []float64) {
	losses = slices.Clone(misses)
	floats.Scale(1/(floats.Max(misses)+1e-12), losses)
	epsilon := floats.Dot(theta, losses) / floats.Sum(theta)
	return epsilon / (1 - epsilon), losses
}

// boostRT is AdaBoost.RT, in which an error beyond a threshold is a miss and β = ε². A threshold on
// the relative error would divide by zero, and depend on where zero is, so it is set by the first round.
func boostRT() booster {
	var threshold float64
	return func(misses, theta []float64) (beta float64, losses []float64) {
		if threshold == 0 {
			threshold = median(misses) + 1e-12
		}
		losses = make([]float64, len(misses))
		for i, miss := range misses {
			if miss > threshold {
				losses[i] = 1
			}
		}
		epsilon := floats.Dot(theta, losses) / floats.Sum(theta)
		return epsilon * epsilon, losses
	}
}

// boost fits every completion again in each round, on the column weights so far. A round's estimate is
// the completions' weighted mean, in which one's weight is multiplied by β^loss. Rounds count by log(1/β).
// Read-outs are linear, so all the rounds of a completion make one member.
func boost(completions []completion, mus []float64, rounds int, judge booster) []member {
	y := mat.Col(nil, 0, completions[0].y)
	theta := slices.Repeat([]float64{1}, len(y))
	shares := slices.Repeat([]float64{1 / float64(len(completions))}, len(completions))
	members := make([]member, len(completions))
	for round := range rounds {
		learners, fitted, combined := make([]member, len(shares)), make([][]float64, len(shares)), make([]float64, len(y))
		for k, c := range completions {
			if round > 0 {
				c = c.weigh(theta)
			}
			learners[k] = c.freeze(mus[k])
			fitted[k] = c.fitted(learners[k])
			floats.AddScaled(combined, shares[k], fitted[k])
		}
		misses := absoluteErrors(combined, y)
		beta, losses := judge(misses, theta)
		if !(beta < 1) && round > 0 {
			break
		}
		beta = min(max(beta, 1e-9), 0.999)
		for k, learner := range learners {
			members[k].absorb(learner, shares[k]*math.Log(1/beta))
			shares[k] *= math.Pow(beta, min(floats.Dot(theta, absoluteErrors(fitted[k], y))/(floats.Dot(theta, misses)+1e-12), 10))
		}
		sumToOne(shares)
		for i, loss := range losses {
			theta[i] *= math.Pow(beta, 1-loss)
		}
		floats.Scale(float64(len(y))/floats.Sum(theta), theta)
	}
	return members
}

func absoluteErrors(estimates, y []float64) []float64 {
	misses := make([]float64, len(y))
	for i := range y {
		misses[i] = math.Abs(estimates[i] - y[i])
	}
	return misses
}

// absorb makes m the weighted mean of itself and another member with the same kernel.
func (m *member) absorb(other member, share float64) {
	if m.Readouts == nil {
		*m = other
		m.Share = share
		return
	}
	m.Share += share
	for h, readout := range m.Readouts {
		floats.Scale(1-share/m.Share, readout)
		floats.AddScaled(readout, share/m.Share, other.Readouts[h])
	}
}
