package audit

import "time"

// What the engine's work costs in processor time, counted in estimates by a model. A clock would make a replay differ.
const (
	EstimateCost = 1
	FitCost      = 1000
	ReadingCost  = 0.02
	trialCost    = 1.5

	// waitingCost is what a daemon spends on polling, its status and its health records in waitingPeriod.
	// For a small network with long steps, that is nearly all that it spends.
	waitingCost   = 2 * FitCost
	waitingPeriod = 10 * time.Minute
)

// SurveyCost returns the cost of a survey of so many sensors. A renewal examines only about a hundred
// of them afresh, and for the others reads just the new steps.
func SurveyCost(sensors int, renewal bool) float64 {
	const examineCost, extendCost, examinedInRenewal = FitCost / 40, EstimateCost, 100
	examined := sensors
	if renewal {
		examined = min(sensors, examinedInRenewal)
	}
	return float64(examineCost*examined + extendCost*(sensors-examined))
}

// effort is the audit's work as a share of the rest. It is under a tenth, since the costs above are rough.
const effort = 0.08

const (
	// firstFits are allowed at once, and paid for later: for an easy sensor, a usual one and a hard one. Without them,
	// a network that has no gaps would wait long for its first figures.
	firstFits = 3
	// maxSavedFits lets a large network use what one survey earns.
	maxSavedFits = 100
	// What is saved for trials is spent over so many steps, so that they do not all follow a survey.
	spendOver = 24
)

// A Budget is what the audit may still spend. Half of what it earns is for fits, and half for trials.
type Budget struct {
	Fits, Trials float64
	Waited       time.Time // until when the daemon's waiting has been counted
}

// Earn takes the audit's share of some work.
func (b *Budget) Earn(cost float64) {
	b.Fits = min(b.Fits+effort*cost/2, maxSavedFits*FitCost)
	b.Trials += effort * cost / 2
}

// WaitUntil earns for the time between messages. It takes the broker's time, which is the same in a replay.
func (b *Budget) WaitUntil(stored time.Time) {
	if b.Waited.IsZero() {
		b.Waited = stored
	}
	if waited := stored.Sub(b.Waited).Truncate(waitingPeriod); waited > 0 {
		b.Waited = b.Waited.Add(waited)
		b.Earn(float64(waited/waitingPeriod) * waitingCost)
	}
}

// HasFit reports whether another fit is allowed, after so many.
func (b *Budget) HasFit(made uint64) bool { return made < firstFits || b.Fits >= FitCost }

// SpendFit pays for one.
func (b *Budget) SpendFit() { b.Fits -= FitCost }

// SpendTrials returns how many trials a step may make, of at most so many, and pays for them.
func (b *Budget) SpendTrials(most int) int {
	affordable := int(b.Trials / trialCost)
	trials := min(most, (affordable+spendOver-1)/spendOver)
	b.Trials = min(b.Trials-float64(trials)*trialCost, maxSavedFits*FitCost)
	return trials
}
