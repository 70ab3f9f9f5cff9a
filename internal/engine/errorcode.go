package engine

import (
	"slices"
	"time"

	"ekmcd/imputer"
	"ekmcd/internal/stateformat"
)

// maxCodeSteps bounds what is kept of a sensor that sends only error codes, with any times.
const maxCodeSteps = MaxReviseSteps

// AddErrorCode notes that a sensor's reading was refused as an error code. If its step gets an estimate, that is
// marked suspect, so that a query for faults still finds it. A counter's is not, since the mark there means a false total.
func (d *Driver) AddErrorCode(id string, t time.Time) {
	e := d.engine
	i, listed := e.indices[id]
	if !listed || e.sensors[i].Hidden || e.sensors[i].Foreign || e.settings.Kind == imputer.Counter {
		return
	}
	s, step := &e.sensors[i], e.settings.Grid.Index(t)
	if e.started { // an older step is not written again
		oldest, _ := slices.BinarySearch(s.codeSteps, min(e.oldestRevisable(), e.estimated))
		s.codeSteps = s.codeSteps[oldest:]
	}
	if at, known := slices.BinarySearch(s.codeSteps, step); !known && len(s.codeSteps) < maxCodeSteps {
		s.codeSteps = slices.Insert(s.codeSteps, at, step)
	}
}

func (s *sensorState) sentErrorCode(step int64) bool {
	_, found := slices.BinarySearch(s.codeSteps, step)
	return found
}

func (e *Engine) saveErrorCodes() (saved []stateformat.ErrorCodesV2) {
	for i := range e.sensors {
		if steps := e.sensors[i].codeSteps; len(steps) > 0 {
			saved = append(saved, stateformat.ErrorCodesV2{Sensor: i, Steps: steps})
		}
	}
	return saved
}

func (e *Engine) loadErrorCodes(saved []stateformat.ErrorCodesV2) {
	for _, codes := range saved {
		if 0 <= codes.Sensor && codes.Sensor < len(e.sensors) {
			e.sensors[codes.Sensor].codeSteps = codes.Steps
		}
	}
}
