package holdout

import (
	"math"
	"slices"

	"ekmcd/imputer"
	"ekmcd/internal/angle"
	"ekmcd/internal/meter"
	"ekmcd/internal/sensor"
	"ekmcd/storage"
)

// takeGains replaces a counter's totals by what it gained in each step. Those are an amount, and what its models estimate.
func (d *Data) takeGains() {
	d.Settings.SetKind(imputer.Amount)
	d.Settings.Valid, d.Settings.Min = sensor.Range{}, math.Inf(-1) // they were for totals
	d.Note = "A counter is measured by what it gains in each step."
	for i := range d.Sensors {
		totals := make(meter.Totals, len(d.Steps))
		for t, step := range d.Steps {
			totals[t] = meter.Total{Step: step, Value: d.Rows[t][i]}
		}
		for t, step := range d.Steps {
			d.Rows[t][i] = totals.Gain(step)
		}
	}
}

// dropCodes removes the values that are no directions, so that no estimate is compared with one.
func (d *Data) dropCodes() {
	d.Note = "A direction's error is the shorter turn between the estimate and the reading, in degrees."
	for _, row := range d.Rows {
		for i, v := range row {
			if !angle.Valid(v) {
				row[i] = math.NaN()
			}
		}
	}
}

// IsDirection reports whether the values lie on a circle.
func (d Data) IsDirection() bool { return d.Settings.Kind == imputer.Direction }

// Difference returns a − b or, for directions, the shorter turn from b to a.
func (d Data) Difference(a, b float64) float64 {
	if d.IsDirection() {
		return angle.Turn(b, a)
	}
	return a - b
}

// beside returns an estimate that can be compared with the truth as any number can. A direction is moved
// by whole turns, so that an estimate of 350° for a reading of 10° becomes −10°.
func (d Data) beside(truth float64, p storage.Point) storage.Point {
	if d.IsDirection() {
		value := truth + angle.Turn(truth, p.Value)
		p.Value, p.Lower, p.Upper = value, value-angle.Normal(p.Value-p.Lower), value+angle.Normal(p.Upper-p.Value)
	}
	return p
}

// Across returns directions as a continuous quantity: the part of each that lies across the given direction.
// It is scaled so that a small turn from that direction is the same number of degrees.
func (d Data) Across(direction float64) Data {
	d.Settings.SetKind(imputer.Continuous)
	d.Settings.Valid, d.Settings.Min, d.Settings.Max = sensor.Range{}, math.Inf(-1), math.Inf(1)
	d.Settings.Uses, d.With = nil, nil // a direction's models have no other quantity as an input
	d.Rows = slices.Clone(d.Rows)
	for t, row := range d.Rows {
		d.Rows[t] = make([]float64, len(row))
		for i, v := range row {
			sin, _ := angle.Vector(v - direction)
			d.Rows[t][i] = angle.FromRadians(sin)
		}
	}
	return d
}

// Prevailing returns the circular mean of a sensor's directions in the rows [from, to).
func (d Data) Prevailing(sensor, from, to int) float64 {
	var sines, cosines float64
	for _, t := range d.Reported(sensor, from, to) {
		sin, cos := angle.Vector(d.Rows[t][sensor])
		sines, cosines = sines+sin, cosines+cos
	}
	return angle.Of(sines, cosines)
}
