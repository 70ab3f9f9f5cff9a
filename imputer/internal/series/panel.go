package series

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"ekmcd/internal/stats"
)

// A Panel is the part of a history that concerns one target: a few sensors, the target first, at some steps.
// A step is labelled if the target has a value there.
type Panel struct {
	Sensors []int
	Steps   []int64
	Values  []float32 // by step, then sensor
}

// A Source is what a model is trained from: a screened history, or the panel that an earlier model kept.
type Source interface {
	// Labelled returns the steps at which the target has a value that can be trained on.
	Labelled(target int) []int64
	// Panel returns some sensors at some steps, which ascend.
	Panel(sensors []int, steps []int64) Panel
}

// gather makes a panel whose values at the n-th step come from the given columns of row(n). In a large
// network nearly every read misses the cache, so the loop is bare enough for the processor to overlap the waits.
func gather(sensors, columns []int, steps []int64, row func(n int) []float32) Panel {
	p := Panel{sensors, steps, make([]float32, len(steps)*len(sensors))}
	for n := range steps {
		from, to := row(n), p.Row(n)
		for j, c := range columns {
			if c < len(from) {
				to[j] = from[c]
			} else {
				to[j] = float32(math.NaN())
			}
		}
	}
	return p
}

// seek returns the first of the steps, from the t-th on, that is not before a given one.
func seek(steps []int64, t int, step int64) int {
	const near = 4 // most often it is among so many
	for end := min(t+near, len(steps)); t < end; t++ {
		if steps[t] >= step {
			return t
		}
	}
	further, _ := slices.BinarySearch(steps[t:], step)
	return t + further
}

// Around returns the steps within a distance of any of the given ones.
func Around(steps []int64, distance int) (all []int64) {
	for _, step := range steps {
		from := step - int64(distance)
		if len(all) > 0 {
			from = max(from, all[len(all)-1]+1)
		}
		for s := from; s <= step+int64(distance); s++ {
			all = append(all, s)
		}
	}
	return all
}

// Erase sets the values to NaN.
func Erase(values []float32) {
	for j := range values {
		values[j] = float32(math.NaN())
	}
}

// FillWithMean replaces each NaN by the mean of the other values.
func FillWithMean(row []float64) {
	if !floats.HasNaN(row) {
		return
	}
	mean := stats.MeanOfKnown(row).Value()
	for j, v := range row {
		if !stats.Known(v) {
			row[j] = mean
		}
	}
}

// Row returns the values of row t, without copying them.
func (p Panel) Row(t int) []float32 { return p.Values[t*len(p.Sensors):][:len(p.Sensors)] }

// Target returns the target's value in row t.
func (p Panel) Target(t int) float64 { return float64(p.Values[t*len(p.Sensors)]) }

// HasAny reports whether any sensor has a value in row t.
func (p Panel) HasAny(t int) bool {
	return slices.ContainsFunc(p.Row(t), func(v float32) bool { return stats.Known(float64(v)) })
}

// Column returns a copy of the values of the j-th sensor.
func (p Panel) Column(j int) []float64 {
	values := make([]float64, len(p.Steps))
	for t := range values {
		values[t] = float64(p.Row(t)[j])
	}
	return values
}

// HasNegative reports whether any value of the target's quantity is below zero.
func (p Panel) HasNegative() bool {
	own := OwnQuantity(p.Sensors)
	for t := range p.Steps {
		if slices.ContainsFunc(p.Row(t)[:own], func(v float32) bool { return v < 0 }) {
			return true
		}
	}
	return false
}

// Slice returns rows [from, to), sharing their values.
func (p Panel) Slice(from, to int) Panel {
	return Panel{p.Sensors, p.Steps[from:to], p.Values[from*len(p.Sensors) : to*len(p.Sensors)]}
}

// Pick returns a copy of some rows.
func (p Panel) Pick(rows []int) Panel {
	picked := Panel{p.Sensors, stats.Pick(p.Steps, rows), make([]float32, 0, len(rows)*len(p.Sensors))}
	for _, t := range rows {
		picked.Values = append(picked.Values, p.Row(t)...)
	}
	return picked
}

// Clone returns a panel that shares no steps or values with p.
func (p Panel) Clone() Panel { return Panel{p.Sensors, slices.Clone(p.Steps), slices.Clone(p.Values)} }

// LabelledRows returns the rows in which the target has a value.
func (p Panel) LabelledRows() (rows []int) {
	for t := range p.Steps {
		if stats.Known(p.Target(t)) {
			rows = append(rows, t)
		}
	}
	return rows
}

// Labelled implements [Source], for the panel's own target.
func (p Panel) Labelled(int) []int64 { return stats.Pick(p.Steps, p.LabelledRows()) }

// Panel implements [Source]. What p lacks is dark.
func (p Panel) Panel(sensors []int, steps []int64) Panel {
	columns := make([]int, len(sensors))
	for j, sensor := range sensors {
		columns[j] = slices.Index(p.Sensors, sensor)
		if columns[j] < 0 {
			columns[j] = len(p.Sensors)
		}
	}
	t := 0
	return gather(sensors, columns, steps, func(n int) []float32 {
		t = seek(p.Steps, t, steps[n])
		if t < len(p.Steps) && p.Steps[t] == steps[n] {
			return p.Row(t)
		}
		return nil
	})
}
