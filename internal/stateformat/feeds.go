package stateformat

import "time"

// FeedsV1 is the part "feeds". A checkpoint of the first release does not have it.
type FeedsV1 struct {
	Feeds map[string]FeedMemoryV1 // of the network and of those that it uses, by name
}

// Version is 1.
func (FeedsV1) Version() uint8 { return 1 }

// FeedMemoryV1 is what the next message of a network is compared with.
type FeedMemoryV1 struct {
	Selection string // the options that chose the readings
	Flag      string // of unknown meaning, which the first readings had
	Network   ReadingsMemoryV1
	Sensors   []ReadingsMemoryV1
}

// ReadingsMemoryV1 describes the earlier readings of a sensor, or of all of them.
type ReadingsMemoryV1 struct {
	Sensor     string
	Unit       string
	HasRange   bool
	Low, High  float64
	Quantities []QuantityMemoryV1
}

// QuantityMemoryV1 is the last two values at a key that may name a quantity, and when each was last stored.
type QuantityMemoryV1 struct {
	Key             string
	Last, Other     string
	LastAt, OtherAt time.Time
}
