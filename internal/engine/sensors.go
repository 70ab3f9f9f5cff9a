package engine

import (
	"slices"

	"ekmcd/imputer"
	"ekmcd/internal/sensor"
)

type sensorState struct {
	sensor.Sensor
	Retired bool
	Spells  []spell // oldest first

	Reported  bool       // ever, in the history too
	DarkSince int64      // the step after its newest reading
	Missed    int        // how many steps in a row others were inputs and it was not
	Fresh     int        // readings since the last survey was requested
	Unsettled []revision // at most one for each step at which any is due

	Model    *fit  // the one in effect
	Used     int64 // the last step that needed a model
	Needs    int   // how many steps have, since it was last idle for long
	Tried    int64 // the last step at which one was requested
	Fitting  bool
	Review   bool  // whether a survey has come since the model was last reviewed
	Reviewed int64 // the last step that a challenger has seen
}

// A role is what the list says of a sensor. A step keeps the roles that it closed with.
type role uint8

const (
	unlisted role = iota
	reporting
	hidden
)

// A spell is a role from a step on.
type spell struct {
	From int64
	Role role
}

func (s *sensorState) role(step int64) role {
	for _, spell := range slices.Backward(s.Spells) {
		if spell.From <= step {
			return spell.Role
		}
	}
	return unlisted
}

// setSensors puts the given sensors in service from the next step on, and retires the others.
// A sensor that returns finds its history.
func (e *Engine) setSensors(sensors []sensor.Sensor) {
	places := make(map[string]int, len(e.Sensors))
	for i, s := range e.Sensors {
		places[s.ID] = i
	}
	e.indices = make(map[string]int, len(sensors))
	for _, given := range sensors {
		i, ok := places[given.ID]
		if !ok {
			i = len(e.Sensors)
			e.Sensors = append(e.Sensors, sensorState{Tried: longAgo, Reviewed: longAgo})
		}
		e.Sensors[i].Sensor, e.indices[given.ID] = given, i
	}

	next := int64(longAgo)
	if e.Started {
		next = e.Now + 1
	}
	e.network = imputer.Network{Sites: make([]imputer.Position, len(e.Sensors)), Step: e.Grid.Step, Lag: e.Lag, Screen: e.settings.DetectFaults, Method: e.settings.Method, Parallel: e.settings.Parallel}
	e.network.Roads = e.roads(sensors)
	votes := make([]bool, len(e.Sensors))
	for i := range e.Sensors {
		s, role := &e.Sensors[i], reporting
		if _, listed := e.indices[s.ID]; !listed {
			role = unlisted
		} else if s.Hidden {
			role = hidden
		}
		if e.settings.Owns != nil {
			s.Foreign = !e.settings.Owns(s.Sensor)
		}
		if role != s.role(next) {
			s.Spells, s.DarkSince = append(s.Spells, spell{next, role}), next
		}
		s.Retired, votes[i], e.network.Sites[i] = role == unlisted, role == reporting, s.Position()
	}
	e.window.SetVoters(votes)
}
