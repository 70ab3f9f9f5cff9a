package imputer

import (
	"math"

	"gonum.org/v1/gonum/mat"
)

// What is here reads a history as it was measured, by the numbers of its rows. In a large network nearly
// every read misses the cache, so the loops are bare enough for the processor to overlap the waits.

// sample returns the panel of some sensors in some rows.
func (h History) sample(sensors, rows []int) panel {
	p := panel{sensors, pick(h.Steps, rows), make([]float32, len(rows)*len(sensors))}
	for n, t := range rows {
		row, values := h.Rows[t], p.row(n)
		for j, sensor := range sensors {
			if sensor < len(row) {
				values[j] = row[sensor]
			} else {
				values[j] = float32(math.NaN())
			}
		}
	}
	return p
}

// readings returns the rows in which a sensor has a value, and those values.
func (h History) readings(sensor int) (rows []int, values []float32) {
	rows, values = make([]int, 0, len(h.Rows)), make([]float32, 0, len(h.Rows))
	for t, row := range h.Rows {
		if sensor < len(row) && known(float64(row[sensor])) {
			rows, values = append(rows, t), append(values, row[sensor])
		}
	}
	return rows, values
}

// count returns how many values each sensor has.
func (h History) count(sensors int) []int32 {
	counts := make([]int32, sensors)
	for _, row := range h.Rows {
		for sensor, v := range row[:min(len(row), sensors)] {
			const infinity = 0x7f800000 // below it in magnitude is a number, and above it NaN
			counts[sensor] += int32((math.Float32bits(v)&math.MaxInt32 - infinity - 1) >> 31)
		}
	}
	return counts
}

// standardised returns p as z, with NaN in its gaps, and each sensor's [moments]. It is what
// p.standardise(p.scales(0)) gives, in three passes along the rows.
func standardised(p panel) (z *mat.Dense, means, deviations []float64) {
	k := len(p.Sensors)
	means, deviations = make([]float64, k), make([]float64, k)
	counts, values := make([]float64, k), make([]float64, len(p.Values))
	for t := range p.Steps {
		for j, v := range p.row(t) {
			if known(float64(v)) {
				means[j], counts[j] = means[j]+float64(v), counts[j]+1
			}
		}
	}
	for j := range means {
		means[j] /= max(counts[j], 1)
	}
	for t := range p.Steps {
		row := values[t*k:][:k]
		for j, v := range p.row(t) {
			if row[j] = float64(v) - means[j]; known(row[j]) {
				deviations[j] += row[j] * row[j]
			}
		}
	}
	for j, squares := range deviations {
		deviations[j] = deviationOf(means[j], squares/max(counts[j], 1))
	}
	for t := range p.Steps {
		row := values[t*k:][:k]
		for j, deviation := range deviations {
			row[j] /= deviation
		}
	}
	return mat.NewDense(len(p.Steps), k, values), means, deviations
}
