package imputer

import (
	"cmp"
	"math"
	"slices"

	"ekmcd/internal/space"
)

// A stretch is a history as far as one estimate may see it.
type stretch struct {
	History
	survey *Survey // whose distrust darkens values; may be nil
}

// value returns a sensor's in row t, or NaN.
func (h stretch) value(t, sensor int) float64 {
	if h.survey.distrusted(sensor).holds(h.Steps[t]) {
		return math.NaN()
	}
	return cell(h.Rows[t], sensor)
}

// A spot is a known value to be estimated as if its sensor were dark.
type spot struct {
	sensor, row int
	near        []int // the nearest others that reported in the row, the nearest first
}

// spots samples about budget values from the row first on, of at most 160 sensors that are wanted,
// each with 1 to k neighbours from the index. They are in order of time.
func (h stretch) spots(index *space.Index, wanted func(sensor int) bool, first, k, budget int) []spot {
	var sensors []int
	for sensor := range h.survey.s.Sensors {
		if h.survey.Labelled(sensor) > 0 && wanted(sensor) {
			sensors = append(sensors, sensor)
		}
	}
	sensors = slices.Compact(slices.Sorted(slices.Values(scattered(sensors, 160, 0))))
	var spots []spot
	for _, sensor := range sensors {
		var rows []int
		for t := first; t < len(h.Rows); t++ {
			if known(h.value(t, sensor)) {
				rows = append(rows, t)
			}
		}
		candidates := index.Nearest(sensor, 4*k)
		for _, t := range scattered(rows, budget/len(sensors), len(spots)) {
			near := slices.DeleteFunc(slices.Clone(candidates), func(j int) bool { return !known(h.value(t, j)) })
			if len(near) > 0 {
				spots = append(spots, spot{sensor, t, near[:min(len(near), k)]})
			}
		}
	}
	slices.SortStableFunc(spots, func(a, b spot) int { return cmp.Compare(a.row, b.row) })
	return spots
}

// scattered returns at most n of the items, by steps of the golden ratio, which keep time with no cycle.
func scattered(items []int, n, start int) []int {
	if len(items) <= n {
		return items
	}
	some := make([]int, n)
	for i := range some {
		_, share := math.Modf(float64(start+i) * math.Phi)
		some[i] = items[int(share*float64(len(items)))]
	}
	return some
}

// A calibration makes an interval from the scatter of an estimate's inputs about it.
type calibration struct {
	Floor  float64     // added to the scatter
	Errors errorSample // over that sum, out of sample
}

func calibrate(errors, scatters []float64) calibration {
	floor := 0.3*median(scatters) + 1e-6
	for i := range errors {
		errors[i] /= scatters[i] + floor
	}
	return calibration{floor, newErrorSample(errors)}
}
