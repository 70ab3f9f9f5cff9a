package engine

import (
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"ekmcd/imputer"
	"ekmcd/internal/meter"
	"ekmcd/internal/sensor"
	"ekmcd/window"
)

// maxOpenUsed is how many steps a used quantity may be ahead of the network before its oldest close by
// themselves. It bounds the memory of a network that has never reported, at as many steps as a default history has.
const maxOpenUsed = 10_000

// A usedSeries holds the measured values of another quantity, with the engine's own sensor indices.
type usedSeries struct {
	Used
	serial  uint64         // names its parts, and is never given twice
	window  *window.Window // its steps close when the network's do
	recent  *window.History
	history *window.History
	isNew   bool // it did not come from a checkpoint

	excluded map[int]sensor.Spans // by sensor
	withheld *window.History      // what that keeps out of the history
}

func (e *Engine) newUsedSeries(used Used, serial uint64) *usedSeries {
	config := e.usedWindow(used)
	return &usedSeries{
		Used: used, serial: serial, window: window.New(config), withheld: window.NewHistory(e.settings.HistorySteps),
		recent: window.NewHistory(config.Horizon + 2*imputer.Reach), history: window.NewHistory(e.settings.HistorySteps),
	}
}

func (e *Engine) usedWindow(used Used) window.Config {
	config := e.settings.window()
	config.Aggregate = used.Aggregate
	return config
}

// setUsed gives the engine a series for each of Settings.Uses. It keeps those that it has of the same name and kind.
func (e *Engine) setUsed() {
	old := e.used
	e.used = nil
	for _, used := range e.settings.Uses {
		if at := slices.IndexFunc(old, func(u *usedSeries) bool { return u.Name == used.Name && u.Kind == used.Kind }); at >= 0 {
			old[at].Used = used
			e.used = append(e.used, old[at])
			continue
		}
		e.usedSerial++
		u := e.newUsedSeries(used, e.usedSerial)
		u.isNew = true
		e.used = append(e.used, u)
	}
	if !slices.Equal(old, e.used) && e.serial > 0 { // models and surveys know a quantity by its position
		e.dropModels()
		e.surveyFit, e.pending, e.surveyOutdated = nil, nil, true
	}
}

// findUsed returns the series and the sensor index of a reading of another quantity, if the network has both.
func (e *Engine) findUsed(r sensor.Reading) (u *usedSeries, i int, ok bool) {
	at := slices.IndexFunc(e.used, func(u *usedSeries) bool { return u.Name == r.Quantity })
	i, listed := e.indices[r.Sensor]
	if at < 0 || !listed {
		return nil, 0, false
	}
	return e.used[at], i, true
}

// admitUsed takes a reading of another quantity. It ignores one that cannot be admitted: refusals are the other network's to count.
func (e *Engine) admitUsed(r sensor.Reading, stored time.Time) {
	u, i, ok := e.findUsed(r)
	if !ok {
		return
	}
	if _, err := e.window.Check(i, r.Time, r.Value, stored); err != nil {
		return
	}
	a, err := u.window.Add(i, r.Time, r.Value, time.Time{})
	if err == nil && a.Late && a.Changed {
		e.storeUsedLate(u, i, a)
	}
	for len(u.window.Open) > maxOpenUsed {
		e.closeUsedStep(u, math.MaxInt64)
	}
}

// storeUsedLate takes the new value of a step that has closed. No estimate is made again for it.
func (e *Engine) storeUsedLate(u *usedSeries, i int, a window.Admission) {
	set := func(step int64, v float64) {
		u.recent.Set(step, i, v)
		if !e.historyIsFixed() {
			u.history.Set(step, i, v)
		}
		u.withhold(step, i)
	}
	switch {
	case u.Kind == imputer.Counter:
		for _, step := range []int64{a.Step, a.Step + 1} {
			if u.window.Holds(step) && u.window.Holds(step-1) {
				set(step, u.gain(step, i))
			}
		}
	case !a.First || u.window.Holds(a.Step) || !u.history.Has(a.Step, i): // or it would replace a value with a part of it
		set(a.Step, a.Value)
	}
}

// closeUsed closes the steps of the other quantities up to the network's newest.
func (e *Engine) closeUsed() {
	for _, u := range e.used {
		for e.closeUsedStep(u, e.now) {
		}
	}
}

// closeUsedStep closes a series' next step and keeps its values, unless that step is after last.
func (e *Engine) closeUsedStep(u *usedSeries, last int64) bool {
	step, closed := u.window.Follow(last)
	if !closed {
		return false
	}
	if u.Kind == imputer.Counter {
		for i := range step.Values {
			step.Values[i] = u.gain(step.Index, i)
		}
	}
	u.recent.Merge(step.Index, step.Values)
	if !e.historyIsFixed() {
		u.history.Merge(step.Index, step.Values)
	}
	u.withholdAll(step.Index)
	return true
}

func (u *usedSeries) gain(step int64, i int) float64 {
	return meter.Gain(u.window.Value(step-2, i), u.window.Value(step-1, i), u.window.Value(step, i))
}

// withUsed returns a snapshot of one of the network's histories, with that of each other quantity.
func (e *Engine) withUsed(own *window.History, of func(*usedSeries) *window.History) imputer.History {
	h := snapshotOf(own)
	for _, u := range e.used {
		steps, rows := of(u).Snapshot()
		h.Others = append(h.Others, imputer.Table{Steps: steps, Rows: rows})
	}
	return h
}

// recentSnapshot returns what estimates are made from.
func (e *Engine) recentSnapshot() imputer.History {
	return e.withUsed(e.recent, func(u *usedSeries) *window.History { return u.recent })
}

// trainingSnapshot returns what surveys and models are fitted on.
func (e *Engine) trainingSnapshot() imputer.History {
	return e.withUsed(e.history, func(u *usedSeries) *window.History { return u.history })
}

// partName returns the name of one of the series' parts, or of a history whose blocks are parts.
func (u *usedSeries) partName(of string) string { return fmt.Sprintf("used-%d-%s", u.serial, of) }

func (e *Engine) loadUsedWindows(open Opener) error {
	for _, u := range e.used {
		if u.isNew {
			continue
		}
		err := open.read(u.partName("window"), func(from io.Reader) (err error) {
			u.window, err = window.Load(e.usedWindow(u.Used), from)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
