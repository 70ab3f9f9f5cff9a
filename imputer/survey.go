package imputer

import (
	"context"
	"fmt"

	"ekmcd/imputer/internal/fault"
	"ekmcd/imputer/internal/method"
	"ekmcd/imputer/internal/series"
	"ekmcd/imputer/internal/spatial"
)

// MinSurvey is how many steps a history needs before a survey of it is of use.
const MinSurvey = fault.MinReadings

// A Survey is what a history says about a network as a whole: which of it to trust, how each sensor
// relates to its neighbours at one step, and how values vary with distance. It never changes, and
// is safe for concurrent use.
type Survey struct {
	network   Network
	survey    *spatial.Survey
	direction *directionSurvey // only for a direction
}

// NewSurvey surveys a history, in time linear in the sensors and on all processors. Sensors marked absent
// are surveyed too, but no other is made to rely on them; absent may be nil. It fails if the history
// is empty, the arguments do not fit together, or ctx ends.
func NewSurvey(ctx context.Context, n Network, h History, absent []bool) (*Survey, error) {
	return newSurvey(ctx, n, h, absent, nil)
}

// Renew returns the survey of a later history. Most sensors keep their fault checks, which are run only over
// the new steps, so it costs much less than [NewSurvey]. For a network of up to 100 sensors, the result is
// the same as NewSurvey's. It uses one processor, and fails as NewSurvey does.
func (s *Survey) Renew(ctx context.Context, h History, absent []bool) (*Survey, error) {
	return newSurvey(ctx, s.network, h, absent, s)
}

func newSurvey(ctx context.Context, n Network, h History, absent []bool, earlier *Survey) (*Survey, error) {
	absent = orNone(absent, len(n.Sites))
	row, found := method.Named(n.Method.Name)
	switch {
	case !found:
		return nil, fmt.Errorf("there is no method %q", n.Method.Name)
	case len(h.Steps) == 0 || len(h.Rows) != len(h.Steps):
		return nil, fmt.Errorf("the history has %d steps and %d rows; it needs a row for each step, and at least one", len(h.Steps), len(h.Rows))
	case len(absent) < len(n.Sites):
		return nil, fmt.Errorf("absent covers only %d of %d sensors", len(absent), len(n.Sites))
	case n.Lag < 0:
		return nil, fmt.Errorf("the lag is %d, below 0", n.Lag)
	case n.Kind == Direction:
		return newDirectionSurvey(ctx, n, h, absent, earlier)
	}
	var screened *fault.Screening
	if earlier != nil {
		screened = &earlier.survey.Screening
	}
	screener := fault.Screener{History: series.History(h), Held: n.Held, Absent: absent, Detect: n.Screen, Amount: n.spatial().IsAmount()}
	if n.Screen {
		screener.History, screener.Absurd = fault.WithoutAbsurd(screener.History, len(n.Sites), screener.Amount)
	}
	s := spatial.NewSurvey(n.spatial(), spatial.Learnt{Screening: fault.Count(screener.History, len(n.Sites)), IDW: spatial.PlainIDW})
	screener.Index, screener.Others = s.Index, s.Others
	if err := screener.Complete(ctx, &s.Screening, screened); err != nil {
		return nil, err
	}
	trusted := s.Trusted(series.History(h))
	s.Kriging = s.FitKriging(trusted)
	s.Drift = s.FitDrift(trusted)
	s.Shared = s.FitShared(trusted)
	s.Gains = s.FitGains(trusted)
	row.Method.Learn(s, trusted)
	return &Survey{network: n, survey: s}, nil
}

// orNone returns absent or, if that is nil, a list in which no sensor is absent.
func orNone(absent []bool, sensors int) []bool {
	if absent == nil {
		return make([]bool, sensors)
	}
	return absent
}

// screening returns an empty one for a nil survey.
func (s *Survey) screening() *fault.Screening {
	if s == nil {
		return new(fault.Screening)
	}
	return &s.survey.Screening
}

func (s *Survey) profile(sensor int) *fault.Profile { return s.screening().Profile(sensor) }

// Labelled returns at how many steps the survey found a value of the sensor to trust.
// A nil survey has found none.
func (s *Survey) Labelled(sensor int) int { return s.profile(sensor).Labelled }

// Readings is like Labelled, but counts the distrusted too.
func (s *Survey) Readings(sensor int) int { return s.profile(sensor).Readings }

// Distrusts reports whether the survey found a sensor's reading at a step faulty.
func (s *Survey) Distrusts(sensor int, step int64) bool {
	return s.profile(sensor).Distrusted.Contain(step)
}

// A Monitor finds stuck, spiking and drifting sensors by their disagreement with their neighbours,
// and notices when they recover. The zero value is ready for use.
type Monitor struct {
	Kind Kind // the network's, which it must know before there is a survey; it is not saved

	states fault.Monitor
	parts  *[2]Monitor // only for a direction
}

// A Fault is a sensor whose latest reading is suspect.
type Fault struct {
	Sensor   int
	Readings int // how many of its latest readings have just been found suspect
}

// Screen takes the values of the next step, NaN for a sensor that is dark or not to be checked.
// Without a survey, it finds only error codes such as −9999, and values that are absurd beside the others.
func (m *Monitor) Screen(s *Survey, values []float64) (faults []Fault) {
	if s != nil && !s.network.Screen {
		m.states, m.parts = nil, nil
		return nil
	}
	if m.screensDirections(s) {
		return m.screenDirections(s, values)
	}
	for _, f := range m.states.Screen(s.screening(), values, 0, nil) {
		faults = append(faults, Fault(f))
	}
	return faults
}

// ScreenLate reports whether a reading that came after its step was screened is absurd, or a spike.
// value returns each sensor's at that step, this one's too, or NaN.
func (m *Monitor) ScreenLate(s *Survey, sensor int, value func(sensor int) float64) bool {
	if m.screensDirections(s) {
		return (s == nil || s.network.Screen) && m.screenLateDirection(s, sensor, value)
	}
	return (s == nil || s.network.Screen) && m.states.ScreenLate(s.screening(), sensor, value, 0, nil)
}

// Forget drops what the monitor has seen of a sensor, which is then not suspect.
func (m *Monitor) Forget(sensor int) {
	if sensor < len(m.states) {
		m.states[sensor] = fault.State{}
	}
	if m.parts != nil {
		m.parts[0].Forget(sensor)
		m.parts[1].Forget(sensor)
	}
}

// Suspect reports whether a sensor's last reading was suspect.
func (m *Monitor) Suspect(sensor int) bool { return sensor < len(m.states) && m.states[sensor].Suspect }
