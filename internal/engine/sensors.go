package engine

import (
	"slices"

	"ekmcd/imputer"
	"ekmcd/internal/audit"
	"ekmcd/internal/meter"
	"ekmcd/internal/sensor"
)

type sensorState struct {
	sensor.Sensor
	retired bool
	roles   []roleChange // oldest first

	reported    bool        // ever, in the history too
	darkSince   int64       // the step after its newest reading
	stepsUnused int         // how many steps in a row others were inputs and it was not
	newReadings int         // since the last survey was requested
	revisions   []revision  // at most one for each step at which any is due
	codeSteps   []int64     // the recent ones for which it sent an error code, in order
	meter       meter.Meter // only for a counter

	excluded  sensor.Spans
	toRewrite sensor.Spans // where the stored points may not yet agree with that

	afterLastReading int64 // like darkSince, but neither the start of the series nor a new role resets it; longAgo if unknown
	suspicion        suspicion

	modelFit        *fit  // the one in service
	lastNeeded      int64 // the last step that needed a model
	stepsNeeded     int   // how many steps have, since it was last idle for long
	lastRequested   int64 // the last step at which one was requested
	fitting         bool
	reviewDue       bool  // whether a survey has come since the model was last reviewed
	reviewedThrough int64 // the last step that a review has seen

	auditFit *fit          // the model that its trials use, while none is in service
	trials   uint64        // how many it has had
	scores   *audit.Scores // nil before the first outcome

	// A checkpoint does not hold these.
	loggedExcluded  bool     // the log has said that it is excluded
	failed          bool     // a fit or an estimate has panicked
	faultyUsed      []string // the used quantities that its model leaves out at the newest step
	warnedOfCadence bool     // it has been logged as lacking readings
	sentWhole       bool     // its last reading was the value of a whole step, which only a file has
	warnedOfLife    bool     // it has been logged as reporting outside its life
	quietSteps      int      // for how many steps no more of those are logged
}

// model returns the one in service, or nil.
func (s *sensorState) model() *imputer.Model {
	if s.modelFit == nil {
		return nil
	}
	return s.modelFit.model
}

// score returns the sensor's at an age, to be added to.
func (s *sensorState) score(age audit.Age) *audit.Score {
	if s.scores == nil {
		s.scores = new(audit.Scores)
	}
	return &s.scores[age]
}

// dropModel lets the sensor request a model as soon as it needs one. The caller removes its pending fit.
func (s *sensorState) dropModel() { s.modelFit, s.fitting, s.lastRequested = nil, false, longAgo }

// A role is what the list says of a sensor. A step keeps the roles that it closed with.
type role uint8

const (
	unlisted role = iota
	reporting
	hidden
)

// A roleChange is a role from a step on.
type roleChange struct {
	from int64
	role role
}

func (s *sensorState) role(step int64) role {
	for _, change := range slices.Backward(s.roles) {
		if change.from <= step {
			return change.role
		}
	}
	return unlisted
}

// setSensors puts the given sensors in service from the next step on, and retires the others.
// A sensor that returns finds its history.
func (e *Engine) setSensors(sensors []sensor.Sensor) {
	places := make(map[string]int, len(e.sensors))
	for i, s := range e.sensors {
		places[s.ID] = i
	}
	e.indices = make(map[string]int, len(sensors))
	for _, given := range sensors {
		i, ok := places[given.ID]
		if !ok {
			i = len(e.sensors)
			e.sensors = append(e.sensors, sensorState{afterLastReading: longAgo, lastRequested: longAgo, reviewedThrough: longAgo})
		}
		e.sensors[i].Sensor, e.indices[given.ID] = given, i
	}

	next := int64(longAgo)
	if e.started {
		next = e.now + 1
	}
	all := make([]sensor.Sensor, len(e.sensors))
	for i := range all {
		all[i] = e.sensors[i].Sensor
	}
	e.network = e.settings.Network(all)
	e.monitor.Kind = e.network.Kind
	e.network.Roads = e.roads(sensors)
	movesWatermark := make([]bool, len(e.sensors))
	for i := range e.sensors {
		s, role := &e.sensors[i], reporting
		if _, listed := e.indices[s.ID]; !listed {
			role = unlisted
		} else if s.Hidden {
			role = hidden
		}
		if e.settings.Owns != nil {
			s.Foreign = !e.settings.Owns(s.Sensor)
		}
		if role != s.role(next) {
			s.roles, s.darkSince = append(s.roles, roleChange{next, role}), next
			s.scores = nil // they are of the other source
		}
		s.retired, movesWatermark[i] = role == unlisted, role == reporting
	}
	e.window.SetVoters(movesWatermark)
}
