package engine

import (
	"iter"
	"math"
	"slices"
	"time"

	"ekmcd/internal/sensor"
	"ekmcd/window"
)

// loadHistory takes readings in any order, though those of one sensor and step must come together.
func (e *Engine) loadHistory(readings iter.Seq[sensor.Reading]) {
	w := window.New(e.settings.window())
	w.Begin(math.MaxInt64) // every reading is late, so the window keeps only each sensor's last step
	used := e.newUsedLoader()
	defer used.finish()
	finder := sensorFinder{indices: e.indices, following: make([]foundSensor, len(e.sensors))}
	lastSteps := slices.Repeat([]int64{longAgo}, len(e.sensors)) // unlike e.sensors, this stays in the processor's cache

	var finer bool // some step has had several readings of a sensor, so they are not the values of whole steps
	for r := range readings {
		if !e.settings.AllowsStored(r) {
			continue
		}
		if r.Quantity != "" {
			used.add(r)
		} else if i, ok := finder.find(r.Sensor); ok {
			if a, err := w.Add(i, r.Time, r.Value, time.Time{}); err == nil {
				finer = finer || !a.First && !a.Repeat
				if finer && !r.Whole {
					a.Value = e.extrapolate(a.Value, w.Count(a.Step, i), e.countMissing(w, i, a.Step))
				}
				e.loadValue(i, a.Step, a.Value)
				lastSteps[i] = max(lastSteps[i], a.Step)
			}
		}
	}
	for i, step := range lastSteps {
		if step != longAgo {
			e.sensors[i].reported = true
			e.sensors[i].noteReading(step)
		}
	}
	e.loadGains()
}

// A sensorFinder finds sensors by their ids. It saves most lookups in the map, because a history
// lists the sensors in much the same order at every step.
type sensorFinder struct {
	indices   map[string]int
	following []foundSensor // by sensor, the one that came after it the last time
	last      int
}

type foundSensor struct {
	id    string
	index int
}

func (f *sensorFinder) find(id string) (int, bool) {
	if len(f.following) == 0 {
		return 0, false
	}
	next := &f.following[f.last]
	if next.id != id || id == "" {
		index, ok := f.indices[id]
		if !ok {
			return 0, false
		}
		*next = foundSensor{id, index}
	}
	f.last = next.index
	return f.last, true
}
