package stateformat

// SurveyV1 is a part "survey-N": what was learnt about a whole network. The last three fields are nil unless the method uses them.
type SurveyV1 struct {
	Through int64
	Sensors []ProfileV1
	Kriging KrigingV1
	IDW     *KrigingV1
	GASM    *GASMV1
	Shared  *SharedKNNV1
}

// Version implements [Part].
func (SurveyV1) Version() uint8 { return 1 }

// MonitorV1 is the fault monitor's state, by sensor. It is encoded by itself, within the engine's part.
type MonitorV1 []FaultStateV1

// Version implements [Part].
func (MonitorV1) Version() uint8 { return 1 }

//nolint:revive // these are the pieces of a [SurveyV1] and a [MonitorV1].
type (
	ProfileV1 struct {
		Labelled   int
		Check      CheckV1
		Readings   int
		Distrusted []SpanV1
		Basis      int // the readings that the check was fitted on
		Age        int
		Judged     bool // whether the check has been run over them
		Seen       int64
		Watch      FaultStateV1
	}
	CheckV1 struct {
		Size                          int
		Sensors                       [9]int32
		Means, Deviations             [9]float64
		Precision                     [45]float64
		Miss, Bias, Low, High, Motion float64
		Repeats                       [4][2]float64
		Errors                        []float32
	}
	SpanV1       struct{ First, Last int64 }
	FaultStateV1 struct {
		Last              [9]float32
		Expected          float64
		Run               int
		Surprise, Bias    float64
		Agreeing          int
		Drifting, Suspect bool
	}
	KrigingV1 struct {
		Rules  []RuleV1
		Floor  float64
		Errors []float64
	}
	RuleV1 struct {
		Variogram VariogramV1
		Scale     ScaleV1
		Median    bool // a trimmed mean
	}
	VariogramV1 struct{ Range, Nugget float64 }
	ScatterV1   struct {
		Floor  float64
		Errors []float64
	}
	GASMV1 struct {
		Smoothing   SmoothingV1
		Switch      CrossoverV1
		Reversed    []string
		Scale       ScaleV1
		Calibration ScatterV1
	}
	SmoothingV1 struct{ Sigma, Tau float64 }
	CrossoverV1 struct{ Threshold, Width float64 }
	SharedKNNV1 struct {
		K, Lag        int
		W             []float64
		Scales        []ScaleV1
		Own, Borrowed ScatterV1
	}
)
