// Package series holds readings in the forms that the estimators need: the [History] of a network, the
// [Panel] of one target, the [Scale] that takes values to z, and the daily, weekly and yearly [Cycle].
//
// Sensors are known by their index, and NaN stands for a dark sensor.
package series

import (
	"math"
	"slices"

	"ekmcd/internal/stats"
)

// Reach is how many steps on either side of an estimate are of use to it. It bounds an estimate's cost.
const Reach = 100

// Fade returns how far an estimate has moved to what is usual, from 0 to 1, when the nearest reading of any use is so many
// steps away. It has got there at the end of the reach, where that reading is lost from sight, and so does not jump.
func Fade(age float64) float64 { return min(max(2*age/Reach-1, 0), 1) }

// A History has a row for each of its steps, which ascend and may leave holes.
// A row has a value for each sensor, unless it is from before that sensor was added.
type History struct {
	Steps  []int64
	Rows   [][]float32
	Others []Table // of the network's other quantities, with the same sensors
}

// A Table has the steps and rows of one quantity.
type Table = struct {
	Steps []int64
	Rows  [][]float32
}

// Value returns a sensor's value in a row, or NaN.
func Value(row []float32, sensor int) float64 {
	if sensor >= len(row) {
		return math.NaN()
	}
	return float64(row[sensor])
}

// Has reports whether a sensor has a value in row t.
func (h History) Has(t, sensor int) bool { return stats.Known(Value(h.Rows[t], sensor)) }

// Between returns the part of h from the step first to the step last. The other quantities stay whole.
func (h History) Between(first, last int64) History {
	from, _ := slices.BinarySearch(h.Steps, first)
	to, _ := slices.BinarySearch(h.Steps, last+1)
	return History{h.Steps[from:to], h.Rows[from:to], h.Others}
}

// Panel returns some sensors at some steps, which ascend. The last of them may be [Other] series.
func (h History) Panel(sensors []int, steps []int64) Panel {
	t := 0
	p := gather(sensors, sensors, steps, func(n int) []float32 {
		t = seek(h.Steps, t, steps[n])
		if t < len(h.Steps) && h.Steps[t] == steps[n] {
			return h.Rows[t]
		}
		return nil
	})
	h.addOthers(p)
	return p
}

// Sample is like Panel, but takes the numbers of rows.
func (h History) Sample(sensors, rows []int) Panel {
	return gather(sensors, sensors, stats.Pick(h.Steps, rows), func(n int) []float32 { return h.Rows[rows[n]] })
}

// Readings returns the rows in which a sensor has a value, and those values.
func (h History) Readings(sensor int) (rows []int, values []float32) {
	rows, values = make([]int, 0, len(h.Rows)), make([]float32, 0, len(h.Rows))
	for t, row := range h.Rows {
		if sensor < len(row) && stats.Known(float64(row[sensor])) {
			rows, values = append(rows, t), append(values, row[sensor])
		}
	}
	return rows, values
}

// Count returns how many values each sensor has. It reads the whole history, so its loop has no branch.
func (h History) Count(sensors int) []int32 {
	counts := make([]int32, sensors)
	for _, row := range h.Rows {
		for sensor, v := range row[:min(len(row), sensors)] {
			const infinity = 0x7f800000 // below it in magnitude is a number, and above it NaN
			counts[sensor] += int32((math.Float32bits(v)&math.MaxInt32 - infinity - 1) >> 31)
		}
	}
	return counts
}
