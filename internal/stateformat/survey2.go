package stateformat

// SurveyV2 adds what a network of stations needs to a part "survey-N".
type SurveyV2 struct {
	SurveyV1
	Direction *DirectionV2 // if there is one, all else is empty
	Drift     *DriftV2
	Gains     []float64 // by sensor, of an amount: its total over that of its kriged values
	Virtual   *SharedKrigingV2
}

// Version is 2.
func (*SurveyV2) Version() uint8 { return 2 }

func (s *SurveyV2) previous() Part { return &s.SurveyV1 }

// DriftV2 is kriging with the sites' attributes as an external drift.
type DriftV2 struct {
	Variogram   VariogramV1
	Effects     []EffectV2 // of each attribute
	Noise       []float64  // by sensor, what it adds to the nugget
	Scale       ScaleV1
	Calibration ScatterV1
}

// EffectV2 says how values may depend on one attribute.
type EffectV2 struct{ Unit, Slope, Curve, Stretch float64 }

// SharedKrigingV2 is the model that corrects the survey's kriging at virtual sensors.
type SharedKrigingV2 struct {
	Theta       [13]float64 // for each feature of a neighbour
	Calibration ScatterV1
}
