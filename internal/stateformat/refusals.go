package stateformat

import "time"

// RefusalsV1 is the part "refusals". A checkpoint of the first release does not have it.
type RefusalsV1 struct {
	Shard   string // that counted them; empty for a daemon that ran alone
	Reasons []RefusedV1
	Unknown []UnknownIDV1 // in the order in which they were first refused
}

// Version is 1.
func (RefusalsV1) Version() uint8 { return 1 }

// RefusedV1 counts the refusals of one reason, and describes the last.
type RefusedV1 struct {
	Reason          string
	Count           uint64
	Time            time.Time
	Subject, Detail string
}

// UnknownIDV1 is an id that is not in the sensor list, and when the stream stored its last reading.
type UnknownIDV1 struct {
	ID   string
	Seen time.Time
}
