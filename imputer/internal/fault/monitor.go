package fault

import (
	"math"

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
func (m *Monitor) Screen(s *Screening, values []float64) (faults []Fault) {
	*m = append(*m, make([]State, max(len(values)-len(*m), 0))...)
	states := *m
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
			seen := states.comparedValues(&p.Check, values, excluded)
			if faulty := p.Check.detect(&states[sensor], seen[:]); faulty > 0 {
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

// comparedValues returns the values of a check's sensors, without those of excluded neighbours.
// But if most of the neighbours that still move are excluded, what they report is an event, and it counts.
func (m Monitor) comparedValues(c *Check, values []float64, excluded []bool) (seen [CheckSize]float32) {
	seen[0] = float32(values[c.Sensors[0]])
	anyExcluded := false
	for j, sensor := range c.Neighbours() {
		seen[1+j], anyExcluded = float32(values[sensor]), anyExcluded || excluded[sensor]
	}
	if !anyExcluded {
		return seen
	}
	majority := 0
	for _, sensor := range c.Neighbours() {
		switch {
		case !stats.Known(values[sensor]) || m[sensor].stuck():
		case excluded[sensor]:
			majority++
		default:
			majority--
		}
	}
	for j, sensor := range c.Neighbours() {
		if excluded[sensor] && (majority <= 0 || m[sensor].stuck()) {
			seen[1+j] = float32(math.NaN())
		}
	}
	return seen
}
