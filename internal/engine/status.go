package engine

import "time"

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
	s := Status{Sensors: len(e.indices), PendingFits: len(e.Pending), Counts: e.counts}
	if !e.Started {
		return s
	}
	s.Step = e.Grid.Start(e.Now)
	for i := range e.Sensors {
		if e.dark(i, e.Now) {
			s.Dark++
		}
		if e.Monitor.Suspect(i) && !e.Sensors[i].Retired {
			s.Suspect++
		}
		if e.Sensors[i].Model != nil {
			s.Models++
		}
	}
	return s
}
