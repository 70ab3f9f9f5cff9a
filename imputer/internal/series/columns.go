package series

import (
	"slices"

	"ekmcd/internal/stats"
)

// Columns are a copy of some sensors' histories, each in one piece of memory. A [History] is kept by
// rows, so in a large network each value of one sensor would have to be waited for.
type Columns struct {
	Steps    []int64
	bySensor map[int][]float32
}

// Columns copies those of some sensors, which ascend.
func (h History) Columns(sensors []int) Columns {
	const block = 16 // rows, whose values fill a cache line of each column
	c, n := Columns{h.Steps, make(map[int][]float32, len(sensors))}, len(h.Rows)
	all := make([]float32, len(sensors)*n)
	for j, sensor := range sensors {
		c.bySensor[sensor] = all[j*n:][:n]
	}
	for rows := range slices.Chunk(stats.UpTo(n), block) {
		p := h.Sample(sensors, rows)
		for j := range sensors {
			for i, t := range rows {
				all[j*n+t] = p.Values[i*len(sensors)+j]
			}
		}
	}
	return c
}

// Sample is like [History.Sample].
func (c Columns) Sample(sensors, rows []int) Panel {
	p := Panel{sensors, stats.Pick(c.Steps, rows), make([]float32, len(rows)*len(sensors))}
	for j, sensor := range sensors {
		column := c.bySensor[sensor]
		for n, t := range rows {
			p.Values[n*len(sensors)+j] = column[t]
		}
	}
	return p
}

// Readings is like [History.Readings].
func (c Columns) Readings(sensor int) (rows []int, values []float32) {
	rows, values = make([]int, 0, len(c.Steps)), make([]float32, 0, len(c.Steps))
	for t, v := range c.bySensor[sensor] {
		if stats.Known(float64(v)) {
			rows, values = append(rows, t), append(values, v)
		}
	}
	return rows, values
}
