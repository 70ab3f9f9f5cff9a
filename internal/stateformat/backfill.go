package stateformat

import "time"

// BackfillV1 is the part "backfill". A checkpoint has it only once the network has seen a notice of a backfill.
type BackfillV1 struct {
	Seen []int64 // when each notice that has been dealt with was written, in Unix nanoseconds

	// The last backfill from which the history gained readings, if Readings is not 0.
	Learnt, From, To time.Time
	Readings         int
}

// Version is 1.
func (BackfillV1) Version() uint8 { return 1 }
