package engine

import (
	"slices"

	"ekmcd/imputer"
)

// stepsBetweenWarnings keeps a fault that comes and goes from filling the log.
const stepsBetweenWarnings = 100

// noteFaultyUsed finds the used quantities that each dark sensor's model takes for faulty at its site, for the status.
// It logs one when it becomes so.
func (d *Driver) noteFaultyUsed(recent imputer.History) {
	e := d.engine
	if len(e.used) == 0 {
		return
	}
	for i := range e.sensors {
		s := &e.sensors[i]
		before := s.faultyUsed
		s.faultyUsed, s.quietSteps = nil, max(s.quietSteps-1, 0)
		if s.modelFit == nil || !e.wanted(i, e.now) {
			continue
		}
		for _, quantity := range s.model().FaultyOthers(recent, e.now) {
			name := e.used[quantity].Name
			s.faultyUsed = append(s.faultyUsed, name)
			if !slices.Contains(before, name) && s.quietSteps == 0 {
				s.quietSteps = stepsBetweenWarnings
				d.log.Warn("another quantity at the site is stuck or far from its neighbours, so the sensor is estimated without it",
					"sensor", s.ID, "quantity", name, "step", e.settings.Grid.Start(e.now))
			}
		}
	}
}
