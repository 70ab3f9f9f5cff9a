package engine

import (
	"math"
	"slices"

	"ekmcd/imputer"
	"ekmcd/internal/meter"
	"ekmcd/window"
)

// A counter's window and points have its totals. Its history, its recent steps and its models have
// what it gained in each step, as an amount. This file goes from one to the other.

// Of a first history, every so many steps' total is kept until the series begins, since that may be at any of them.
const keptTotalEvery = 24

func (e *Engine) isCounter() bool { return e.settings.Kind == imputer.Counter }

// total returns a counter's reading at a closed step, or NaN.
func (e *Engine) total(i int, step int64) float64 {
	if e.window.Holds(step) {
		return e.reading(i, step)
	}
	return e.sensors[i].meter.Readings.At(step)
}

// input returns what the imputer is given for a sensor's value at a step. For a counter, that may be NaN.
func (e *Engine) input(i int, step int64, v float64) float64 {
	if !e.isCounter() {
		return v
	}
	return meter.Gain(e.total(i, step-2), e.total(i, step-1), v)
}

// inputStep is like input, for all of a step.
func (e *Engine) inputStep(step window.Step) window.Step {
	if e.isCounter() {
		step.Values = slices.Clone(step.Values)
		for i, v := range step.Values {
			step.Values[i] = e.input(i, step.Index, v)
		}
	}
	return step
}

// visibleTotal is like total, but NaN unless the reading is in the series.
func (e *Engine) visibleTotal(i int, step int64) float64 {
	if e.sensors[i].role(step) != reporting {
		return math.NaN()
	}
	return e.reading(i, step)
}

// keepTotals remembers the last reading of each counter that has gone dark at the newest step.
func (e *Engine) keepTotals() {
	if !e.isCounter() {
		return
	}
	for i := range e.sensors {
		m := &e.sensors[i].meter
		if e.now == e.firstStep() {
			m.Readings = slices.Clone(m.Readings.Before(e.now))
		}
		if before := e.visibleTotal(i, e.now-1); !math.IsNaN(before) && math.IsNaN(e.visibleTotal(i, e.now)) {
			m.Readings.Set(meter.Total{Step: e.now - 1, Value: before})
		}
		m.Forget(e.now - int64(e.settings.window().Horizon))
	}
}

// keepLateTotal remembers a counter's late reading, and stores the gain that it gives to the step after.
func (e *Engine) keepLateTotal(i int, step int64, v float64, suspect bool) {
	if !e.isCounter() {
		return
	}
	s := &e.sensors[i]
	if s.role(step) != hidden {
		s.meter.Readings.Set(meter.Total{Step: step, Value: v})
	}
	next := step + 1
	if !e.window.Holds(next) {
		return
	}
	gain := e.input(i, next, e.reading(i, next))
	if suspect || !math.IsNaN(gain) && e.screenLate(i, next, gain) {
		gain = math.NaN()
	}
	if !e.historyIsFixed() {
		e.history.Set(next, i, gain)
	}
	if s.role(next) == reporting && !e.monitor.Suspect(i) {
		e.recent.Set(next, i, gain)
	}
}

// loadValue takes a value of the first history. A counter's waits for loadGains.
func (e *Engine) loadValue(i int, step int64, v float64) {
	if m := &e.sensors[i].meter; e.isCounter() {
		m.Readings = append(m.Readings, meter.Total{Step: step, Value: v})
	} else {
		e.history.Set(step, i, v)
	}
}

// loadGains puts the gains of the first history's totals in the history.
func (e *Engine) loadGains() {
	for i := range e.sensors {
		m := &e.sensors[i].meter
		totals := meter.Sorted(m.Readings)
		for _, t := range totals {
			e.history.Set(t.Step, i, totals.Gain(t.Step))
		}
		m.Readings = keptTotals(e.believedTotals(i, totals))
	}
}

// keptTotals returns those of a history's totals from which estimates may have to go on.
func keptTotals(totals meter.Totals) (kept meter.Totals) {
	for n, t := range totals {
		if n >= len(totals)-imputer.Reach || t.Step%keptTotalEvery == 0 || totals[n+1].Step > t.Step+1 {
			kept = append(kept, t)
		}
	}
	return kept
}

// addCounterRuns is addRuns for a counter. A total depends on the one before it, so where points may be rewritten,
// a run goes on to the newest estimate of its gap. If the gap has ended, it also starts as far back as it may.
func (e *Engine) addCounterRuns(from *snapshot, i int, first, last int64) {
	limit := last
	if e.settings.Rewrite {
		limit = max(last, e.estimated)
	}
	for ; first <= last; first++ {
		if !e.wanted(i, first) {
			continue
		}
		r := run{sensor: i, first: first, last: first, from: from}
		for r.last < limit && e.wanted(i, r.last+1) {
			r.last++
		}
		for step := r.last + 1; step <= e.now && r.ahead == 0; step++ {
			if !math.IsNaN(e.visibleTotal(i, step)) {
				r.ahead = step - r.last
			}
		}
		for e.settings.Rewrite && r.ahead > 0 && r.first > e.oldestRevisable() && e.wanted(i, r.first-1) {
			r.first--
		}
		e.addRun(r)
		first = r.last
	}
}

// writeCounterRun makes a run's gains into totals. Where no gain can be estimated, as when no counter
// reports at two steps in a row, it takes the counter's own last rate.
func (e *Engine) writeCounterRun(r run) {
	i, s := r.sensor, &e.sensors[r.sensor]
	gap := meter.Gap{First: r.first, Last: r.last, Next: math.NaN(), LateAside: !e.settings.Rewrite}
	if r.ahead > 0 {
		gap.Next = e.visibleTotal(i, r.last+r.ahead)
	}
	anyKnown := r.ahead > 0 || len(s.meter.Readings.Before(r.first)) > 0
	for step := r.first; step <= r.last+r.ahead; step++ {
		gain, ok := e.estimateAt(r, step)
		if !ok {
			gain = lastRate(&s.meter, r.first)
		}
		gap.Gains, anyKnown = append(gap.Gains, gain), anyKnown || ok
	}
	if !anyKnown {
		for step := r.first; step <= r.last; step++ {
			e.leaveEmpty(r, step)
		}
		return
	}
	for n, total := range s.meter.Fill(gap) {
		e.writeEstimate(i, r.first+int64(n), total)
	}
}

// lastRate returns a counter's gain per step before a gap, as an estimate.
func lastRate(m *meter.Meter, first int64) imputer.Estimate {
	rate := m.Rate(first)
	return imputer.Estimate{Value: rate, Upper: 2 * rate, Method: "interpolation"}
}

// expectedValue returns what a sensor should have read, given the estimate of its input.
func (e *Engine) expectedValue(i int, step int64, input float64) float64 {
	if before := e.total(i, step-1); e.isCounter() && !math.IsNaN(before) {
		return before + max(input, 0)
	}
	return input
}
