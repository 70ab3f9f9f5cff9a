package stateformat

// DirectionV2 is the model or the survey of a direction, which is made of those of its sine and its cosine.
type DirectionV2 struct {
	// Each is a whole part "model-N" or "survey-N": the sine's, then the cosine's. If faults are sought,
	// a survey has two more, of the vectors of length 1.
	Parts         [][]byte
	SpeedQuantity int     // which of the other quantities weighs the directions
	TypicalSpeed  float64 // 0 if none does
}

// MonitorV2 adds the monitors of a direction's sine and cosine.
type MonitorV2 struct {
	MonitorV1
	Sine, Cosine MonitorV1
}

// Version is 2.
func (*MonitorV2) Version() uint8 { return 2 }

func (m *MonitorV2) previous() Part { return &m.MonitorV1 }
