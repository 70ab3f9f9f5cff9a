package stateformat

// ModelV2 adds what a network of stations needs to a part "model-N".
type ModelV2 struct {
	ModelV1
	Direction  *DirectionV2 // if there is one, all else is empty
	Amount     bool
	WithOthers *ModelV1 // the second form, whose last Sensors are numbers that stand for other quantities
}

// Version is 2.
func (*ModelV2) Version() uint8 { return 2 }

func (m *ModelV2) previous() Part { return &m.ModelV1 }
