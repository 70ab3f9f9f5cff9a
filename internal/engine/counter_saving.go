package engine

import (
	"ekmcd/internal/meter"
	"ekmcd/internal/stateformat"
)

func (e *Engine) saveMeters() (saved []stateformat.MeterV2) {
	if !e.isCounter() {
		return nil
	}
	save := func(totals meter.Totals) (saved []stateformat.TotalV2) {
		for _, t := range totals {
			saved = append(saved, stateformat.TotalV2{Step: t.Step, Value: t.Value, Spread: t.Spread.Sum, Squares: t.Spread.Squares})
		}
		return saved
	}
	for i := range e.sensors {
		m := &e.sensors[i].meter
		saved = append(saved, stateformat.MeterV2{Readings: save(m.Readings), Estimates: save(m.Estimates)})
	}
	return saved
}

func (e *Engine) loadMeters(saved []stateformat.MeterV2) {
	load := func(saved []stateformat.TotalV2) (totals meter.Totals) {
		for _, t := range saved {
			totals = append(totals, meter.Total{Step: t.Step, Value: t.Value, Spread: meter.Spread{Sum: t.Spread, Squares: t.Squares}})
		}
		return totals
	}
	for i, m := range saved[:min(len(saved), len(e.sensors))] {
		e.sensors[i].meter = meter.Meter{Readings: load(m.Readings), Estimates: load(m.Estimates)}
	}
}
