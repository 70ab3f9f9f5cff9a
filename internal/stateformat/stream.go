package stateformat

import "time"

// StreamV1 is the part "stream": where in the stream a checkpoint was taken.
//
// Whoever saves it copies the reader's position and the guard into it field by field, and calls [Write].
// [Read] reads it back. Unlike the other parts, it is encoded as JSON.
type StreamV1 struct {
	Created  time.Time `json:"created"`  // when the stream was created, which tells it from another of its name
	Sequence uint64    `json:"sequence"` // of the last message read
	Stored   time.Time `json:"stored"`   // when the broker stored that message
	Passed   uint64    `json:"passed"`   // how far the stream is accounted for, other subjects and losses included
	Guard    GuardV1   `json:"guard,omitzero"`
}

// GuardV1 says at which steps an estimate must not overwrite a reading that only InfluxDB has.
type GuardV1 struct {
	Due     bool      `json:"due,omitzero"`     // InfluxDB has yet to be asked for Through
	Through time.Time `json:"through,omitzero"` // the newest such step
}

// Version is 1.
func (StreamV1) Version() uint8 { return 1 }

func (StreamV1) encodedAsJSON() {}
