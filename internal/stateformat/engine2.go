package stateformat

// EngineV2 adds what a network of stations needs to the part "engine".
type EngineV2 struct {
	EngineV1
	Zone       string      // whose clocks the steps follow; empty for UTC
	Kind       string      // empty for continuous
	Meters     []MeterV2   // by sensor, only for a counter
	Attributes [][]float64 // by sensor; NaN where unknown

	RefitBefore uint64 // models with a lower serial are older than a backfill

	Used       []UsedV2 // in the order by which models know them
	UsedSerial uint64   // the newest that has been given

	Excluded []ExcludedV2

	Audit *AuditV2

	LastReadings []LastReadingV2
	Suspects     []SuspectV2
	ErrorCodes   []ErrorCodesV2
}

// ErrorCodesV2 has the recent steps for which a sensor sent an error code, in order.
type ErrorCodesV2 struct {
	Sensor int
	Steps  []int64
}

// UsedV2 is another quantity that a network uses. Its parts are "used-Serial-window", and the
// blocks of "used-Serial-closed", "used-Serial-history", "used-Serial-withheld" and "used-Serial-recent".
type UsedV2 struct {
	Name   string
	Kind   string
	Serial uint64
}

// Version is 2.
func (*EngineV2) Version() uint8 { return 2 }

func (e *EngineV2) previous() Part { return &e.EngineV1 }
