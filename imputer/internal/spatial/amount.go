package spatial

import (
	"math"
	"slices"

	"ekmcd/imputer/internal/regress"
	"ekmcd/imputer/internal/series"
	"ekmcd/internal/linalg"
	"ekmcd/internal/stats"
)

// amountSteps is how many steps of an amount are sampled. Most may be zero, and a few showers decide its squared error.
const amountSteps = 4*leftOutSteps - 3

// IsAmount reports whether estimates must add up. Those of a counter are of what it gains.
func (n Network) IsAmount() bool { return n.Kind == series.Amount || n.Kind == series.Counter }

// loss is squared for an amount, which makes an estimate a mean. The absolute loss makes it a median.
func (n Network) loss(difference float64) float64 {
	if n.IsAmount() {
		return difference * difference
	}
	return math.Abs(difference)
}

func (n Network) leftOutSteps() int {
	if n.IsAmount() {
		return amountSteps
	}
	return leftOutSteps
}

// telling returns the rows to calibrate an interval on. For an amount, those that are all zero
// are left out: they would fill the interval's share, and leave it none for the wet steps.
func (n Network) telling(rows [][]float64) [][]float64 {
	if !n.IsAmount() {
		return rows
	}
	return slices.DeleteFunc(slices.Clone(rows), func(row []float64) bool { return slices.Max(row) <= 0 })
}

// FitGains returns, for each sensor of an amount, the ratio of its total to that of its kriged values.
// It is drawn towards 1 as far as it may be chance, and is 0 for a sensor without a history.
func (s *Survey) FitGains(h series.Screened) []float64 {
	if !s.IsAmount() {
		return nil
	}
	gains := make([]float64, len(s.Sites))
	for _, sensor := range s.WithHistory() {
		near := s.Index.Nearest(sensor, Neighbours)
		if len(near) == 0 {
			continue
		}
		var own, kriged []float64
		weights := s.Weights(sensor, near)
		for _, row := range s.filledRows(h.Panel(append([]int{sensor}, near...), stats.Spaced(h.Labelled(sensor), amountSteps))) {
			own, kriged = append(own, row[0]), append(kriged, max(linalg.Dot(weights, row[1:]), 0))
		}
		gains[sensor] = regress.Gain(own, kriged)
	}
	return gains
}

// filledRows keeps a step of an amount at zero if all that reported in it are, and never fills in less.
func (n Network) filledRows(p series.Panel) [][]float64 {
	if !n.IsAmount() {
		return filledRows(p)
	}
	var rows [][]float64
	var means []float64
	ratios := make([]stats.Mean, len(p.Sensors)) // of each sensor's total to that of the means
	for _, t := range p.LabelledRows() {
		row := make([]float64, len(p.Sensors))
		for j, v := range p.Row(t) {
			row[j] = float64(v)
		}
		if mean := stats.MeanOfKnown(row[1:]); mean.Weight > 0 {
			rows, means = append(rows, row), append(means, mean.Value())
		}
	}
	for t, row := range rows {
		for j, v := range row {
			if stats.Known(v) && means[t] > 0 {
				ratios[j].Add(v/means[t], means[t])
			}
		}
	}
	for t, row := range rows {
		for j, v := range row {
			switch {
			case stats.Known(v):
			case ratios[j].Weight > 0:
				row[j] = means[t] * ratios[j].Value()
			default:
				row[j] = means[t]
			}
		}
	}
	return rows
}

// hasZeros reports whether a sensor of an amount has read zero near a step. An error then does not last, as a shower does not.
func (f *Field) hasZeros(sensor int, step int64) bool {
	return f.IsAmount() && slices.ContainsFunc(f.Recent.Between(step-series.Reach, step+series.Reach).Rows, func(row []float32) bool {
		return series.Value(row, sensor) == 0
	})
}
