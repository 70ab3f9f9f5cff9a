package engine

import (
	"cmp"
	"iter"
	"maps"
	"math"
	"slices"
	"time"

	"ekmcd/imputer"
	"ekmcd/internal/meter"
	"ekmcd/internal/sensor"
	"ekmcd/window"
)

// A usedLoader puts the readings of a first history into the series of the other quantities that are new.
type usedLoader struct {
	engine  *Engine
	windows map[*usedSeries]*window.Window
	totals  map[*usedSeries]map[cell]float64 // of counters, which need more digits than a history has
}

type cell struct {
	step   int64
	sensor int
}

func (e *Engine) newUsedLoader() usedLoader {
	l := usedLoader{e, map[*usedSeries]*window.Window{}, map[*usedSeries]map[cell]float64{}}
	for _, u := range e.used {
		if u.isNew {
			l.windows[u], l.totals[u] = window.New(e.usedWindow(u.Used)), map[cell]float64{}
			l.windows[u].Begin(math.MaxInt64) // as in loadHistory
		}
	}
	return l
}

func (l usedLoader) add(r sensor.Reading) {
	u, i, ok := l.engine.findUsed(r)
	if !ok || !u.isNew {
		return
	}
	a, err := l.windows[u].Add(i, r.Time, r.Value, time.Time{})
	switch {
	case err != nil:
	case u.Kind == imputer.Counter:
		l.totals[u][cell{a.Step, i}] = a.Value
	default:
		u.history.Set(a.Step, i, a.Value)
	}
}

// finish turns the counters' totals into gains.
func (l usedLoader) finish() {
	byStep := func(a, b cell) int { return cmp.Or(cmp.Compare(a.step, b.step), a.sensor-b.sensor) }
	for u, totals := range l.totals {
		for _, c := range slices.SortedFunc(maps.Keys(totals), byStep) {
			if before, ok := totals[cell{c.step - 1, c.sensor}]; ok {
				u.history.Set(c.step, c.sensor, meter.Gain(math.NaN(), before, totals[c]))
			}
		}
		if l.engine.started {
			u.begin(l.engine.now + 1)
		}
	}
}

// begin makes the end of the first history the past of a step.
func (u *usedSeries) begin(step int64) {
	steps, rows := u.history.Snapshot()
	for t, past := range steps {
		if step-imputer.Reach <= past && past < step {
			for i, v := range rows[t] {
				u.recent.Set(past, i, float64(v))
			}
		}
	}
}

// UsedTables returns the readings of the used quantities from one step to another, as the imputer is given them.
func UsedTables(s Settings, sensors []sensor.Sensor, readings []iter.Seq[sensor.Reading], first, last int64) []imputer.Table {
	s.HistorySteps = math.MaxInt
	return New(s, sensors, func(yield func(sensor.Reading) bool) {
		for _, quantity := range readings {
			for r := range quantity {
				if step := s.Grid.Index(r.Time); first <= step && step <= last && !yield(r) {
					return
				}
			}
		}
	}).trainingSnapshot().Others
}

// NewlyUsed returns the names of the used quantities that did not come from a checkpoint, and so may lack a history.
func (e *Engine) NewlyUsed() (names []string) {
	for _, u := range e.used {
		if u.isNew {
			names = append(names, u.Name)
		}
	}
	return names
}

// LoadNewlyUsed gives those quantities a first history, in the order that [New] asks for, before any reading is added.
// It leaves out what is newer than all that the network has of its own: that is for the stream to bring.
func (e *Engine) LoadNewlyUsed(history iter.Seq[sensor.Reading]) {
	last := int64(longAgo)
	if e.started {
		last = e.now
	} else if steps, _ := e.history.Snapshot(); len(steps) > 0 {
		last = steps[len(steps)-1]
	}
	l := e.newUsedLoader()
	for r := range history {
		if e.settings.Grid.Index(r.Time) <= last {
			l.add(r)
		}
	}
	l.finish()
	e.sortUsedHistories()
}

// NewlyUsed is [Engine.NewlyUsed], for use after [Driver.Reconfigure].
func (d *Driver) NewlyUsed() []string { return d.engine.NewlyUsed() }

// LoadNewlyUsed is [Engine.LoadNewlyUsed], for use after [Driver.Reconfigure].
func (d *Driver) LoadNewlyUsed(history iter.Seq[sensor.Reading]) { d.engine.LoadNewlyUsed(history) }
