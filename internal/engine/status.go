package engine

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"ekmcd/internal/audit"
	"ekmcd/internal/sensor"
)

// Counts are what an engine has done since it was made or restored.
type Counts struct {
	Accepted, Repeated, Late uint64 // readings
	Measured, Estimated      uint64 // points
	Incomplete               uint64 // steps of a sensor that closed with only some of their readings
	Excluded, Restored       uint64 // readings that exclusions have kept out of the series, and given back to it
	Fits, Replaced, Kept     uint64 // models: all, and the reviews that replaced and kept the model in service
	Failed                   uint64 // fits and estimates that panicked
}

// Status is an engine's state in brief.
type Status struct {
	Step                   time.Time // the start of the newest closed step; zero before the first
	Sensors, Dark, Suspect int
	ExcludedSensors        int // which are not counted as dark
	Models, PendingFits    int
	FaultyUsed             string  // names a sensor and a used quantity that its model takes for faulty, if there is one
	Level                  float64 // that intervals should hold
	Audit                  []audit.Figures
	Counts
}

// Status returns the engine's state, in time linear in the sensors.
func (d *Driver) Status() Status {
	e := d.engine
	s := Status{Level: e.settings.Level, Audit: e.auditFigures(), Counts: e.counts}
	for _, f := range e.pending {
		if !f.audit {
			s.PendingFits++
		}
	}
	if e.started {
		s.Step = e.settings.Grid.Start(e.now)
	}
	for i := range e.sensors {
		if e.sensors[i].retired || e.sensors[i].Foreign {
			continue
		}
		s.Sensors++
		if e.currentExclusion(i) != nil {
			s.ExcludedSensors++
		} else if e.overdue(i) {
			s.Dark++
		}
		if e.monitor.Suspect(i) && e.lifeState(i) == "" {
			s.Suspect++
		}
		if e.sensors[i].modelFit != nil {
			s.Models++
		}
		if faulty := e.sensors[i].faultyUsed; len(faulty) > 0 && s.FaultyUsed == "" {
			s.FaultyUsed = fmt.Sprintf("%q at the site of %q is stuck or far from its neighbours", faulty[0], e.sensors[i].ID)
		}
	}
	return s
}

// A State is what a sensor is at the newest closed step.
type State string

// The states.
const (
	Reporting State = "reporting"
	Dark      State = "dark"
	Suspect   State = "suspect"
	Excluded  State = "excluded"
	Hidden    State = "hidden"
	Virtual   State = "virtual" // it has never reported
	Planned   State = "planned" // it is not installed yet
	Retired   State = "retired"
)

// SensorStatus is one sensor's state. Its JSON is part of the daemon's /status, on which users rely.
type SensorStatus struct {
	ID           string          `json:"id"`
	State        State           `json:"state"`
	DarkSince    time.Time       `json:"dark_since,omitzero"`    // zero unless dark
	SuspectSince time.Time       `json:"suspect_since,omitzero"` // zero unless suspect
	SuspectCause string          `json:"suspect_cause,omitzero"` // stuck, spike, drift or absurd
	Model        *ModelStatus    `json:"model,omitzero"`         // nil without one
	Audit        []audit.Figures `json:"audit,omitzero"`
	Site         sensor.Sensor   `json:"-"`

	Reason     string             `json:"reason,omitzero"`     // of the exclusion that covers the newest step
	Exclusions []sensor.Exclusion `json:"exclusions,omitzero"` // all that the file has, past and to come
}

// ModelStatus describes a model in service.
type ModelStatus struct {
	Error    float64   `json:"validation_error"`
	Coverage float64   `json:"validation_coverage"`
	Steps    int       `json:"steps"` // that it was fitted on
	Through  time.Time `json:"through"`
}

// Sensors returns the state of each sensor in service that is not foreign.
func (d *Driver) Sensors() []SensorStatus {
	e := d.engine
	all := make([]SensorStatus, 0, len(e.indices))
	for i := range e.sensors {
		s := &e.sensors[i]
		if s.retired || s.Foreign {
			continue
		}
		status := SensorStatus{ID: s.ID, State: Reporting, Site: s.Sensor, Audit: s.auditFigures(e.settings.Grid)}
		switch {
		case e.lifeState(i) != "":
			status.State = e.lifeState(i)
		case s.Hidden:
			status.State = Hidden
		case !s.reported:
			status.State = Virtual
		case e.overdue(i):
			status.State, status.DarkSince = Dark, e.settings.Grid.Start(e.gapStart(i))
		case e.monitor.Suspect(i):
			why := e.suspicion(i)
			status.State, status.SuspectSince, status.SuspectCause = Suspect, e.settings.Grid.Start(why.since), why.cause
		}
		status.Exclusions = e.settings.Exclusions[s.ID]
		if x := e.currentExclusion(i); x != nil {
			status.State, status.DarkSince, status.Reason = Excluded, time.Time{}, x.Reason
			status.SuspectSince, status.SuspectCause = time.Time{}, ""
		}
		if s.modelFit != nil {
			r := s.modelFit.model.Report(e.settings.Level)
			status.Model = &ModelStatus{r.Error, r.Coverage, r.Steps, e.settings.Grid.Start(r.Through)}
		}
		all = append(all, status)
	}
	return all
}

// A Neighbour is a sensor that another's estimates use.
type Neighbour struct {
	ID    string
	Share float64
}

// Neighbours returns the sensors that a sensor's estimates use, the largest share first.
func (d *Driver) Neighbours(id string) []Neighbour {
	e := d.engine
	i, ok := e.indices[id]
	if !ok {
		return nil
	}
	var sensors []int
	var shares []float64
	if f := e.sensors[i].modelFit; f != nil {
		sensors, shares = f.model.Inputs()
	} else {
		sensors, shares = e.snapshot().field.Inputs(i)
	}
	neighbours := make([]Neighbour, len(sensors))
	for n, j := range sensors {
		neighbours[n] = Neighbour{e.sensors[j].ID, shares[n]}
	}
	slices.SortStableFunc(neighbours, func(a, b Neighbour) int { return cmp.Compare(b.Share, a.Share) })
	return neighbours
}
