package stateformat

// WindowV1 is the part "window": how far event time has come, and the readings of the open steps.
// Times are in nanoseconds since 1970, and math.MinInt64/2 stands for "not yet known".
type WindowV1 struct {
	Mark    WatermarkV1
	Started bool
	Next    int64                        // the first open step
	Through int64                        // steps up to this one close whatever the watermark says
	Silent  int                          // how many of the latest closed steps had no reading
	Open    map[int64]map[int][]SampleV1 // by step and sensor
	Old     []OldCellV1                  // by sensor
}

// Version is 1.
func (WindowV1) Version() uint8 { return 1 }

// WatermarkV1 is how far event time has come.
type WatermarkV1 struct {
	Voters []VoterV1 // by sensor
	Round  int64
	Median int64 // of the sensors' newest times
	Base   int64 // the median; before there is one, the earliest reading's time
	Since  int64 // the stored time at which Base was taken
	Now    int64 // the latest stored time
	Active int   // how many sensors count towards the median
	Ahead  int   // how many of those would close another step
}

// VoterV1 is the clock of one sensor.
type VoterV1 struct {
	Votes  bool  // whether it counts towards the median
	Newest int64 // the time of its newest reading
	Heard  int64 // the round in which it last reported
	Moved  int64 // the round in which it last got ahead of the median
}

// SampleV1 is a reading within a step.
type SampleV1 struct {
	Nanos int64
	Value float64
}

// OldCellV1 is the last step that a sensor reported for when it could no longer be revised.
type OldCellV1 struct {
	Step    int64
	Samples []SampleV1
}

// ClosedV1 is a part "closed-n": the readings of a block of closed steps.
type ClosedV1 struct {
	Closed map[int64]ClosedStepV1
}

// Version is 1.
func (ClosedV1) Version() uint8 { return 1 }

// ClosedStepV1 has the readings of one step, by sensor and then by time.
type ClosedStepV1 struct {
	Sensors []int32 // of each sample
	Samples []SampleV1
}

// HistoryV1 is a part "history-n", "recent-n" or "blank-n": a block of steps, each with a value for each sensor.
type HistoryV1 struct {
	Steps []int64
	Rows  [][]float32 // NaN, or too short, where there is no value
}

// Version is 1.
func (HistoryV1) Version() uint8 { return 1 }
