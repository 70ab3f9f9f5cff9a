package stateformat

import (
	"slices"
	"time"
)

// EngineV1 is the part "engine", which names all the others except "stream".
// Steps are numbered on its grid, and math.MinInt64/4 stands for "before any step".
type EngineV1 struct {
	State  StateV1
	Blocks map[string]map[int64]uint64 // for "closed", "history", "recent" and "blank": the revision of each block
}

// Version is 1.
func (EngineV1) Version() uint8 { return 1 }

// StateV1 is what an engine holds besides its readings and the results of its fits.
type StateV1 struct {
	Grid    GridV1
	Lag     int
	Method  MethodV1
	Sensors []SensorStateV1 // the other parts know a sensor by its index here

	Started      bool
	Now          int64         // the newest closed step
	Live         int64         // the newest step that has been estimated
	FirstHistory bool          // whether one was given
	Monitor      Encoded       // by imputer.Monitor
	Backfilled   map[int64]int // by step, the inputs that have come since it was estimated

	Serial     uint64   // of the newest fit
	Pending    []*FitV1 // requested, and not yet in service
	Survey     *FitV1   // the one in service
	NextSurvey int64
	Resurvey   bool // the survey in service was made for another method
}

// GridV1 divides time into steps.
type GridV1 struct {
	Step   time.Duration
	Offset time.Duration
}

// MethodV1 is the method that the models were fitted with.
type MethodV1 struct {
	Name      string
	Kernel    string
	Rank      int
	Horizon   int
	Alone     bool
	Levels    []float64
	PriorOnly bool
}

// SensorV1 is a row of the sensor list.
type SensorV1 struct {
	ID         string
	X, Y       float64
	Geographic bool
	Hidden     bool
	Foreign    bool
	Road       string
	Along      float64
	HasAlong   bool
}

// SensorStateV1 is what an engine knows of a sensor.
type SensorStateV1 struct {
	Sensor  SensorV1
	Retired bool
	Spells  []RoleChangeV1 // oldest first

	Reported  bool         // ever
	DarkSince int64        // the step after its newest reading
	Missed    int          // how many steps in a row others were inputs and it was not
	Fresh     int          // readings since the last survey was requested
	Unsettled []RevisionV1 // still to be made

	Model    *FitV1 // the one in service
	Used     int64  // the last step that needed a model
	Needs    int    // how many steps have needed one
	Tried    int64  // the last step at which one was requested
	Fitting  bool
	Review   bool  // whether a survey has come since the model was last reviewed
	Reviewed int64 // the last step that a review has seen
}

// RoleChangeV1 is a sensor's role from a step on.
type RoleChangeV1 struct {
	From int64
	Role RoleV1
}

// RoleV1 is what the sensor list says of a sensor.
type RoleV1 uint8

// The roles.
const (
	RoleUnlistedV1  RoleV1 = 0
	RoleReportingV1 RoleV1 = 1
	RoleHiddenV1    RoleV1 = 2
)

// RevisionV1 is a run of steps whose estimates are to be made again when the step Due closes.
type RevisionV1 struct {
	First, Last int64
	Due         int64
}

// FitV1 describes a survey or a model. Unless it is Empty, its result is the part "survey-Serial" or "model-Serial".
type FitV1 struct {
	Serial   uint64
	Sensor   int   // or WholeNetworkV1, for a survey
	Due      int64 // the step at whose close it goes into service
	Through  int64 // the last step that it was given
	Review   bool  // whether it is compared with a model in service
	Presumed bool  // whether it does without sensors that had only just gone dark
	Verdict  VerdictV1
	Empty    bool // it has nothing to put in service
}

// WholeNetworkV1 is the Sensor of a survey.
const WholeNetworkV1 = -1

// VerdictV1 is the outcome of a review.
type VerdictV1 int

// The verdicts.
const (
	VerdictCurrentV1  VerdictV1 = 0
	VerdictKeptV1     VerdictV1 = 1
	VerdictReplacedV1 VerdictV1 = 2
)

// Encoded is a part that is kept inside another, with its own version.
type Encoded []byte

// GobEncode returns the bytes as they are. To gob, a type with this method differs from a plain []byte.
func (e Encoded) GobEncode() ([]byte, error) { return e, nil }

// GobDecode copies the bytes.
func (e *Encoded) GobDecode(data []byte) error {
	*e = slices.Clone(data)
	return nil
}
