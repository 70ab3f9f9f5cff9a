package stateformat

// EngineV2 adds what a network of stations needs to the part "engine".
type EngineV2 struct {
	EngineV1
	Kind string // empty for continuous
}

// Version is 2.
func (*EngineV2) Version() uint8 { return 2 }

func (e *EngineV2) previous() Part { return &e.EngineV1 }
