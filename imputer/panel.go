package imputer

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ekmcd/imputer/internal/statespace"
)

// A panel is the part of a history that concerns one target: a few sensors, the target first, at
// the steps that the target reported and those around them.
type panel struct {
	Sensors []int
	Steps   []int64
	Values  []float32 // by step, then sensor
}

// A source is somewhere that panels come from.
type source interface {
	// labelled returns the steps at which the target has a value that can be trained on.
	labelled(target int) []int64
	panel(sensors []int, steps []int64) panel
}

// margin is how many steps around a labelled one a fit uses.
func margin(lag int) int { return lag + statespace.Order }

// around returns the steps within reach of any of the given ones.
func around(steps []int64, reach int) []int64 {
	var all []int64
	for _, step := range steps {
		from := step - int64(reach)
		if len(all) > 0 {
			from = max(from, all[len(all)-1]+1)
		}
		for s := from; s <= step+int64(reach); s++ {
			all = append(all, s)
		}
	}
	return all
}

func (p panel) row(t int) []float32 { return p.Values[t*len(p.Sensors):][:len(p.Sensors)] }

func darken(values []float32) {
	for j := range values {
		values[j] = float32(math.NaN())
	}
}

func (p panel) hasNegative() bool {
	return slices.ContainsFunc(p.Values, func(v float32) bool { return v < 0 })
}

func (p panel) column(j int) []float64 {
	values := make([]float64, len(p.Steps))
	for t := range values {
		values[t] = float64(p.row(t)[j])
	}
	return values
}

// slice returns rows [from, to), sharing their values.
func (p panel) slice(from, to int) panel {
	return panel{p.Sensors, p.Steps[from:to], p.Values[from*len(p.Sensors) : to*len(p.Sensors)]}
}

// trim drops the rows at the end that are wholly dark, and so tell nothing, except for the windows
// of the given row and of the target's readings.
func (p panel) trim(row, lag int) panel {
	end := row + lag + 1
	for t := len(p.Steps) - 1; t > row; t-- {
		if known(float64(p.row(t)[0])) {
			end = max(end, t+lag+1)
			break
		}
		if t >= end && slices.ContainsFunc(p.row(t), func(v float32) bool { return known(float64(v)) }) {
			end = t + 1
		}
	}
	return p.slice(0, min(end, len(p.Steps)))
}

// labelledRows returns the rows in which the target has a value.
func (p panel) labelledRows() []int {
	var rows []int
	for t := range p.Steps {
		if known(float64(p.row(t)[0])) {
			rows = append(rows, t)
		}
	}
	return rows
}

func (p panel) labelled(int) []int64 { return pick(p.Steps, p.labelledRows()) }

func (p panel) panel(sensors []int, steps []int64) panel {
	columns := make([]int, len(sensors))
	for j, sensor := range sensors {
		if columns[j] = slices.Index(p.Sensors, sensor); columns[j] < 0 {
			columns[j] = len(p.Sensors)
		}
	}
	return gather(sensors, columns, steps, func(step int64) []float32 {
		if t, ok := slices.BinarySearch(p.Steps, step); ok {
			return p.row(t)
		}
		return nil
	})
}

// gather makes a panel in which the sensors' values come from the given columns of each step's row.
func gather(sensors, columns []int, steps []int64, row func(step int64) []float32) panel {
	p := panel{sensors, steps, make([]float32, 0, len(steps)*len(sensors))}
	for _, step := range steps {
		r := row(step)
		for _, c := range columns {
			v := float32(math.NaN())
			if c < len(r) {
				v = r[c]
			}
			p.Values = append(p.Values, v)
		}
	}
	return p
}

func (p panel) scales(roots int) []scale {
	scales := make([]scale, len(p.Sensors))
	for j := range scales {
		scales[j] = newScale(p.column(j), roots)
	}
	return scales
}

// standardise returns the panel as z, with NaN in its gaps.
func (p panel) standardise(scales []scale) *mat.Dense {
	z := mat.NewDense(len(p.Steps), len(p.Sensors), nil)
	for t := range p.Steps {
		row := z.RawRowView(t)
		for j, v := range p.row(t) {
			row[j] = min(max(scales[j].to(float64(v)), -maxZ), maxZ)
		}
	}
	return z
}

// A screened history leaves out what a survey distrusts, and what it has not seen.
type screened struct {
	History
	survey *Survey
}

func (h screened) labelled(target int) []int64 {
	var steps []int64
	distrusted := h.survey.distrusted(target)
	for t, step := range h.Steps {
		if step <= h.survey.s.Through && known(cell(h.Rows[t], target)) && !distrusted.holds(step) {
			steps = append(steps, step)
		}
	}
	return steps
}

func (h screened) panel(sensors []int, steps []int64) panel {
	t := 0
	p := gather(sensors, sensors, steps, func(step int64) []float32 {
		for t < len(h.Steps) && h.Steps[t] < step {
			t++
		}
		if t < len(h.Steps) && h.Steps[t] == step && step <= h.survey.s.Through {
			return h.Rows[t]
		}
		return nil
	})
	for j, sensor := range sensors {
		for _, s := range h.survey.distrusted(sensor) {
			t, _ := slices.BinarySearch(steps, s.First)
			for ; t < len(steps) && steps[t] <= s.Last; t++ {
				darken(p.row(t)[j : j+1])
			}
		}
	}
	return p
}
