package engine

import (
	"math"
	"slices"

	"ekmcd/imputer"
	"ekmcd/window"
)

// HistoryIsFixed reports whether the first history is all that is ever trained on, so that Learn takes nothing.
func (d *Driver) HistoryIsFixed() bool { return d.engine.historyIsFixed() }

// Learn adds to the history what the first history of another engine on the same grid has and this one lacks, used
// quantities included. It returns how many values that is. If there are any, the network is surveyed anew before the next
// step, and each model is fitted again when it is next needed. No point is written again. No fit may be running,
// as after a Checkpoint.
func (d *Driver) Learn(from *Engine) (added int) {
	e := d.engine
	if e.historyIsFixed() {
		return 0
	}
	places := slices.Repeat([]int{unmatched}, len(from.sensors))
	for id, i := range from.indices {
		if own, listed := e.indices[id]; listed {
			places[i] = own
			e.learnLastReading(own, &from.sensors[i])
		}
	}
	added = addMissing(e.history, from.history, places, func(i int) { e.sensors[i].reported = true })
	addMissing(e.withheld, from.withheld, places, func(int) {}) // for when an exclusion is taken back
	for _, u := range e.used {
		if n := slices.IndexFunc(from.used, func(other *usedSeries) bool { return other.Used == u.Used }); n >= 0 {
			added += addMissing(u.history, from.used[n].history, places, func(int) {})
		}
	}
	if added == 0 {
		return 0
	}
	e.surveyOutdated = true
	if e.history.Len() < imputer.MinSurvey {
		return added
	}
	e.pending = slices.DeleteFunc(e.pending, (*fit).isSurvey) // it would replace the newer one
	e.requestSurvey(longAgo)
	e.refitBefore = e.serial
	for i := range e.sensors {
		e.sensors[i].lastRequested = longAgo
	}
	d.startFits()
	return added
}

// unmatched is the place of a sensor that only the other engine lists.
const unmatched = -1

// addMissing copies the values that a history lacks and has room for, and counts them. Places maps the sensors' indices.
// It goes from the newest step back, so that no value is counted and then pushed out by a later one.
func addMissing(to, from *window.History, places []int, gained func(sensor int)) (added int) {
	steps, rows := from.Snapshot()
	for t, step := range slices.Backward(steps) {
		for n, v := range rows[t] {
			if i := places[n]; i != unmatched && !math.IsNaN(float64(v)) && to.Reaches(step) && !to.Has(step, i) {
				to.Set(step, i, float64(v))
				gained(i)
				added++
			}
		}
	}
	return added
}

// predatesLearning reports whether a model was requested before Learn last added to the history.
func (e *Engine) predatesLearning(model *fit) bool { return model.serial < e.refitBefore }
