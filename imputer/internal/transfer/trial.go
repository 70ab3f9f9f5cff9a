package transfer

import (
	"math"

	"ekmcd/internal/linalg"
	"ekmcd/internal/stats"
)

const (
	minEarlier  = 48  // rows before the target's steps, on which a trial can be scored
	shareSteps  = 20  // into which the shares from 0 to 1 are cut
	ownEvidence = 0.5 // the power of the target's error over a stand-in's, in their fitted steps, that is expected to last
	turnSteps   = 24  // for which each stand-in in turn lends its errors, so that they keep their autocorrelation
	narrowing   = 0.9 // of the errors, since intervals add a margin for few errors, and these are many
)

// A trial is a stand-in that has been fitted on the target's steps alone.
type trial struct {
	y, fitted             []float64 // at those steps
	earlierY, corrections []float64 // and at the steps before them, which it has not seen
}

// try returns a trial of each stand-in, or none if the target's steps are half of the long history or more.
func (p *Problem) try(prior *prior, standIns []standIn) (trials []trial) {
	earlier := p.Long.RawMatrix().Rows - len(p.Target)
	if earlier < max(minEarlier, len(p.Target)) {
		return nil
	}
	for _, s := range standIns {
		e, y := s.at(p.X), p.residualsOf(s, p.X)
		u := prior.fit(s.groups, e, y)
		trials = append(trials, trial{y, times(e, u), s.y[:earlier], times(linalg.View(s.e, 0, earlier, 0, len(u)), u)})
	}
	return trials
}

// bestShare returns the share of their corrections with which the trials err least at the steps that they have not seen.
func bestShare(trials []trial) float64 {
	best, least := 1.0, math.Inf(1)
	for step := shareSteps; step >= 0; step-- {
		share, loss := float64(step)/shareSteps, 0.0
		for _, t := range trials {
			loss += meanError(t.earlierY, t.corrections, share)
		}
		if loss < least {
			best, least = share, loss
		}
	}
	return best
}

// meanError returns the mean of |y − share·corrections|, which is never quite zero.
func meanError(y, corrections []float64, share float64) float64 {
	var m stats.Mean
	for t, correction := range corrections {
		m.Add(math.Abs(y[t]-share*correction), 1)
	}
	return m.Value() + 1e-9
}

// borrowErrors returns an error for each unseen step, from the trials in turn. Each is scaled towards the
// target's mean error in the fitted steps. Signs alternate, since a stand-in's bias is not the target's.
func borrowErrors(trials []trial, share, own float64) []float64 {
	if len(trials) == 0 {
		return nil
	}
	errors, factors := make([]float64, len(trials[0].earlierY)), make([]float64, len(trials))
	for i, t := range trials {
		factors[i] = narrowing * math.Pow(own/meanError(t.y, t.fitted, share), ownEvidence)
	}
	for step := range errors {
		turn := step / turnSteps
		i, sign := turn%len(trials), float64(1-2*((turn+turn/len(trials))%2))
		errors[step] = sign * factors[i] * (trials[i].earlierY[step] - share*trials[i].corrections[step])
	}
	return errors
}
