package engine

import (
	"math"

	"ekmcd/imputer"
	"ekmcd/internal/audit"
)

// A liveStep is the step of a run that is estimated for the first time, which the audit takes note of.
type liveStep struct {
	step int64
	age  audit.Age
	sent float64        // by a hidden sensor, or NaN
	idw  *imputer.Field // to compare with, if something was sent
}

// markLive gives a step to the runs that estimate it, if their sensors have ever reported.
func (e *Engine) markLive(runs []run, step int64) {
	var idw *imputer.Field
	for n := range runs {
		r := &runs[n]
		if !e.settings.Audit || step < r.first || step > r.last || !e.sensors[r.sensor].reported {
			continue
		}
		sent := e.hiddenReading(r.sensor, step)
		if idw == nil && !math.IsNaN(sent) {
			idw = e.idwField(r.from.recent, step)
		}
		r.live = &liveStep{step, audit.AgeOf(e.gapAt(r.sensor, step)), sent, idw}
	}
}

// hiddenReading returns what a hidden sensor sent for a step, to score its estimate with. It is NaN if there is nothing sound.
func (e *Engine) hiddenReading(i int, step int64) float64 {
	if e.sensors[i].role(step) != hidden || e.lacking.Has(step, i) {
		return math.NaN()
	}
	v := e.input(i, step, e.reading(i, step))
	if math.IsNaN(v) || e.screenLate(i, step, v) {
		return math.NaN()
	}
	return v
}

// scoreHidden compares a hidden sensor's live estimate with what it sent. That corrects no interval, since it is no input.
func (e *Engine) scoreHidden(r run) {
	if r.live == nil || math.IsNaN(r.live.sent) {
		return
	}
	if o, ok := e.compare(r, r.live.step, r.live.idw, r.live.sent); ok {
		e.audit.hidden[r.live.age].Add(r.live.step, o)
		e.sensors[r.sensor].score(r.live.age).Add(r.live.step, o)
	}
}

// noteWidth takes the width of a run's estimate, if it is the live one.
func (e *Engine) noteWidth(r run, step int64, v imputer.Estimate) {
	if r.live != nil && r.live.step == step {
		e.audit.stored[r.live.age].Add(step, audit.Outcome{Width: e.width(v)})
	}
}
