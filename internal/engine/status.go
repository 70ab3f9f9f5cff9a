package engine

import (
	"cmp"
	"slices"
	"time"

	"ekmcd/internal/sensor"
)

// Counts are what an engine has done since it was made or restored.
type Counts struct {
	Accepted, Repeated, Late uint64 // readings
	Measured, Estimated      uint64 // points
	Fits, Replaced, Kept     uint64 // models: all, and the challengers that won and lost
}

// Status is an engine's state in brief.
type Status struct {
	Step                   time.Time // the start of the newest closed step; zero before the first
	Sensors, Dark, Suspect int
	Models, PendingFits    int
	Counts
}

// Status returns the engine's state, in time linear in the sensors.
func (d *Driver) Status() Status {
	e := d.engine
	s := Status{PendingFits: len(e.Pending), Counts: e.counts}
	if e.Started {
		s.Step = e.Grid.Start(e.Now)
	}
	for i := range e.Sensors {
		if e.Sensors[i].Retired || e.Sensors[i].Foreign {
			continue
		}
		if s.Sensors++; e.Started && e.dark(i, e.Now) {
			s.Dark++
		}
		if e.Monitor.Suspect(i) {
			s.Suspect++
		}
		if e.Sensors[i].Model != nil {
			s.Models++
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
	Hidden    State = "hidden"
	Virtual   State = "virtual" // it has never reported
)

// SensorStatus is one sensor's state. Its JSON is part of the daemon's /status, on which users rely.
type SensorStatus struct {
	ID        string        `json:"id"`
	State     State         `json:"state"`
	DarkSince time.Time     `json:"dark_since,omitzero"` // zero unless dark
	Model     *ModelStatus  `json:"model,omitzero"`      // nil without one
	Site      sensor.Sensor `json:"-"`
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
	for i := range e.Sensors {
		s := &e.Sensors[i]
		if s.Retired || s.Foreign {
			continue
		}
		status := SensorStatus{ID: s.ID, State: Reporting, Site: s.Sensor}
		switch {
		case s.Hidden:
			status.State = Hidden
		case !s.Reported:
			status.State = Virtual
		case e.Started && e.dark(i, e.Now):
			status.State, status.DarkSince = Dark, e.Grid.Start(s.DarkSince)
		case e.Monitor.Suspect(i):
			status.State = Suspect
		}
		if s.Model != nil {
			r := s.Model.model.Report(e.settings.Level)
			status.Model = &ModelStatus{r.Error, r.Coverage, r.Steps, e.Grid.Start(r.Through)}
		}
		all = append(all, status)
	}
	return all
}

// A Neighbour is a sensor that another's estimates lean on.
type Neighbour struct {
	ID    string
	Share float64
}

// Neighbours returns whom a sensor's estimates lean on, the largest share first.
func (d *Driver) Neighbours(id string) []Neighbour {
	e := d.engine
	i, ok := e.indices[id]
	if !ok {
		return nil
	}
	var sensors []int
	var shares []float64
	if f := e.Sensors[i].Model; f != nil {
		sensors, shares = f.model.Inputs()
	} else {
		sensors, shares = e.estimator().field.Inputs(i)
	}
	neighbours := make([]Neighbour, len(sensors))
	for n, j := range sensors {
		neighbours[n] = Neighbour{e.Sensors[j].ID, shares[n]}
	}
	slices.SortStableFunc(neighbours, func(a, b Neighbour) int { return cmp.Compare(b.Share, a.Share) })
	return neighbours
}
