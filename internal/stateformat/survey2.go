package stateformat

// SurveyV2 adds what a network of stations needs to a part "survey-N".
type SurveyV2 struct {
	SurveyV1
	Direction *DirectionV2 // if there is one, all else is empty
}

// Version is 2.
func (*SurveyV2) Version() uint8 { return 2 }

func (s *SurveyV2) previous() Part { return &s.SurveyV1 }
