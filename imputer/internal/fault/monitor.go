package fault

import (
	"math"
	"slices"

	"ekmcd/internal/stats"
)

// A Monitor runs the checks over the stream. It has the state of each sensor.
type Monitor []State

// A Fault is a sensor whose latest reading is suspect.
type Fault struct {
	Sensor   int
	Readings int // how many are found so now: the latest, and those before it
}

// Screen takes the values of the next step, NaN for a sensor that is dark or not to be checked.
// The number of the step matters only if there is evidence.
func (m *Monitor) Screen(s *Screening, values []float64, step int64, e *Evidence) (faults []Fault) {
	*m = append(*m, make([]State, max(len(values)-len(*m), 0))...)
	states := *m
	sent, limits := values, s.limitsAt(len(values), func(j int) float64 { return values[j] })
	values, faults = withoutAbsurd(s, limits, sent)
	for sensor, v := range values {
		states[sensor].Absurd = states[sensor].Absurd && !stats.Known(v)
	}
	for _, f := range faults {
		states[f.Sensor].Suspect, states[f.Sensor].Absurd = true, true
	}
	var suspects []int
	excluded := make([]bool, len(values))
	for sensor := range excluded {
		if states[sensor].Suspect {
			excluded[sensor], suspects = true, append(suspects, sensor)
		}
	}
	screen := func(sensor int) {
		switch p := s.Profile(sensor); {
		case !stats.Known(values[sensor]):
		case p.Labelled < minScreened:
			states[sensor] = State{}
		default:
			all := p.Check.gather(func(j int) float64 { return values[j] })
			trusted := states.trusted(&p.Check, all, excluded)
			if limits.far(values[sensor]) { // it is in an event, and a neighbour at the event's edge may have been found absurd
				all = p.Check.gather(func(j int) float64 { return sent[j] })
			}
			if faulty := p.Check.detectWith(e, step, &states[sensor], &all, trusted); faulty > 0 {
				faults = append(faults, Fault{sensor, faulty})
			}
		}
	}
	// The suspects come last, so that a neighbour's new fault cannot make them look sound.
	for sensor := range values {
		if !excluded[sensor] {
			screen(sensor)
		}
	}
	for _, f := range faults {
		excluded[f.Sensor] = true
	}
	for _, sensor := range suspects {
		screen(sensor)
	}
	return faults
}

// withoutAbsurd returns the values with NaN for the absurd ones, and those as faults. It does not change its argument.
func withoutAbsurd(s *Screening, limits Limits, values []float64) (sound []float64, faults []Fault) {
	value := func(sensor int) float64 { return values[sensor] }
	sound = slices.Clone(values)
	for sensor, v := range values {
		if (v < limits.Low || v > limits.High) && s.absurd(limits, sensor, len(values), value) {
			sound[sensor], faults = math.NaN(), append(faults, Fault{sensor, 1})
		}
	}
	return sound, faults
}

// ScreenLate reports whether a reading that came after its step was screened is absurd, or a spike. It changes no state.
func (m Monitor) ScreenLate(s *Screening, sensor int, value func(sensor int) float64, step int64, e *Evidence) bool {
	if s.absurd(s.limitsAt(len(m), value), sensor, len(m), value) {
		return true
	}
	p := s.Profile(sensor)
	values := p.Check.gather(value)
	return p.Labelled >= minScreened && p.Check.detectWith(e, step, new(State), &values, values) > 0
}

// trusted returns the values of a check's sensors without those of excluded neighbours.
// But if most of the neighbours that still move are excluded, what they report is an event, and it counts.
func (m Monitor) trusted(c *Check, values [CheckSize]float32, excluded []bool) [CheckSize]float32 {
	if !slices.ContainsFunc(c.Neighbours(), func(sensor int32) bool { return excluded[sensor] }) {
		return values
	}
	majority := 0
	for j, sensor := range c.Neighbours() {
		switch {
		case !stats.Known(float64(values[1+j])) || m[sensor].stuck():
		case excluded[sensor]:
			majority++
		default:
			majority--
		}
	}
	for j, sensor := range c.Neighbours() {
		if excluded[sensor] && (majority <= 0 || m[sensor].stuck()) {
			values[1+j] = float32(math.NaN())
		}
	}
	return values
}
