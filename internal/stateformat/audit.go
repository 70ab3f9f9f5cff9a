package stateformat

import "time"

// AuditV2 is what the audit knows. Its lists by age are for gaps of 1, 2 to 10, 11 to 100, and more steps.
type AuditV2 struct {
	FitBudget, TrialBudget float64
	Waited                 time.Time
	NextSensor             int
	FitsRequested          uint64
	PendingFits            []uint64 // the serials of those in StateV1.Pending that are the audit's

	Trials, Hidden, Stored []ScoreV2 // by age
	Corrections            []float64 // by age
	Sensors                []AuditedV2
}

// AuditedV2 is what the audit knows of one sensor.
type AuditedV2 struct {
	Sensor int
	Model  *FitV1 // the audit's own, if it has one
	Trials uint64
	Scores []ScoreV2 // by age
}

// ScoreV2 has the weighted sums of some outcomes, as of a step.
type ScoreV2 struct {
	Outcomes uint64
	Step     int64

	Weight, Error, AbsoluteError, IDWError, Width, Covered float64
}
