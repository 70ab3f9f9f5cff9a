package engine

import (
	"math"

	"ekmcd/imputer"
	"ekmcd/internal/meter"
	"ekmcd/window"
)

// changeKind makes what was saved for another kind fit this one. All that was learnt is learnt again.
// A history of totals becomes one of gains. Gains cannot become totals again, so only the revisable steps remain of them.
func (e *Engine) changeKind(old imputer.Kind) {
	e.dropModels()
	e.surveyFit, e.pending, e.surveyOutdated = nil, nil, true
	e.monitor, e.formerKind = imputer.Monitor{Kind: e.network.Kind}, &old
	if old != imputer.Counter && !e.isCounter() {
		return
	}
	e.withheld = window.NewHistory(e.settings.HistorySteps) // totals cannot go back among gains, nor gains among totals
	e.hasFirstHistory = e.hasFirstHistory && e.isCounter()
	history, recent := snapshotOf(e.history), snapshotOf(e.recent)
	for i := range e.sensors {
		var values meter.Totals
		for t, step := range history.Steps {
			if row := history.Rows[t]; e.isCounter() && i < len(row) && !math.IsNaN(float64(row[i])) {
				values = append(values, meter.Total{Step: step, Value: float64(row[i])})
			}
		}
		for step := e.now; e.window.Holds(step); step-- { // which has all their digits
			if v := e.reading(i, step); !math.IsNaN(v) {
				values.Set(meter.Total{Step: step, Value: v})
			}
		}
		input := values.At
		e.sensors[i].meter = meter.Meter{}
		if e.isCounter() {
			input, e.sensors[i].meter.Readings = values.Gain, keptTotals(values)
		}
		replace(e.history, history.Steps, i, input)
		replace(e.recent, recent.Steps, i, input)
	}
}

// replace changes each value that a sensor has at some steps.
func replace(h *window.History, steps []int64, i int, value func(step int64) float64) {
	for _, step := range steps {
		if h.Has(step, i) {
			h.Set(step, i, value(step))
		}
	}
}
