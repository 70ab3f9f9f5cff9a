package calibrate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"ekmcd/imputer/internal/series"
	"ekmcd/internal/linalg"
	"ekmcd/internal/stats"
)

const (
	outlierQuantile = 0.95  // larger residuals are cut back to it, so that a few do not decide
	farLagWeight    = 0.1   // a lag h counts by this plus 1/(1+h): most gaps are short
	fitRounds       = 500   // of coordinate descent, which is slow since the shapes are alike
	readingNoise    = 0.005 // the least variance that is a reading's own, so that none is trusted entirely
	minUnexplained  = 1e-3  // keeps its logarithm finite
)

// The shapes that an autocorrelation is a sum of. Their times, in steps, double from pure noise to beyond reach.
var (
	fadingTimes      = []float64{0.01, 1, 2, 4, 8, 16, 32, 64, 200}
	smoothTimes      = []float64{0.5, 1, 2, 4}
	periodicPeaks    = []float64{2, 10, 100} // how sharp the peak at each period is
	periodicLifetime = []float64{1, 5}       // in periods
)

// An Autocorrelation is that of an estimator's residual, by lag. It says how much of the error at a
// sensor's nearest readings will also be made in the gap between them.
type Autocorrelation []float64

// NewAutocorrelation tabulates a function of the lag, as far as two readings within reach can be apart.
func NewAutocorrelation(of func(lag float64) float64) Autocorrelation {
	a := make(Autocorrelation, 2*series.Reach+1)
	for h := range a {
		a[h] = of(float64(h))
	}
	return a
}

// shapes returns valid autocorrelations: fading, smooth and, if the period is within reach, periodic.
func shapes(period float64) (all []func(lag float64) float64) {
	for _, tau := range fadingTimes {
		all = append(all, func(h float64) float64 { return math.Exp(-h / tau) })
	}
	for _, tau := range smoothTimes {
		all = append(all, func(h float64) float64 { return (1 + h/tau) * math.Exp(-h/tau) })
	}
	if period <= 0 || period >= series.Reach {
		return all
	}
	for _, sharpness := range periodicPeaks {
		for _, periods := range periodicLifetime {
			all = append(all, func(h float64) float64 {
				return math.Exp(sharpness*(math.Cos(2*math.Pi*h/period)-1) - h/(periods*period))
			})
		}
	}
	return all
}

// FitAutocorrelation fits a sum of shapes to a series of residuals. No amount is negative, so the sum is valid too.
func FitAutocorrelation(residuals []float64, period float64) Autocorrelation {
	observed, shapes := sampleAutocorrelation(residuals), shapes(period)
	weigh := func(h int, v float64) float64 { return v * (farLagWeight + 1/float64(1+h)) }
	columns, left := make([][]float64, len(shapes)), make([]float64, len(observed))
	for h, v := range observed {
		left[h] = weigh(h, v)
		for s, shape := range shapes {
			columns[s] = append(columns[s], weigh(h, shape(float64(h))))
		}
	}
	amounts := make([]float64, len(shapes))
	for range fitRounds {
		for s, column := range columns {
			change := max(linalg.Dot(column, left)/linalg.Dot(column, column), -amounts[s])
			amounts[s] += change
			floats.AddScaled(left, -change, column)
		}
	}
	amounts[0] += readingNoise
	a := NewAutocorrelation(func(h float64) (sum float64) {
		for s, shape := range shapes {
			sum += amounts[s] * shape(h)
		}
		return sum
	})
	floats.Scale(1/a[0], a)
	return a
}

// sampleAutocorrelation returns that of the known values of x about zero, with outliers cut back.
func sampleAutocorrelation(x []float64) []float64 {
	var sizes []float64
	for _, v := range x {
		if stats.Known(v) {
			sizes = append(sizes, math.Abs(v))
		}
	}
	limit := stats.Quantile(sizes, outlierQuantile) + 1e-12
	values, present := make([]float64, len(x)), make([]float64, len(x))
	for t, v := range x {
		if stats.Known(v) {
			values[t], present[t] = min(max(v/limit, -1), 1), 1
		}
	}
	r := make([]float64, min(series.Reach, len(x)/2)+1)
	for h := range r {
		// Pairs are normalised by their own sizes, since those beside a gap may be atypical.
		var product, square float64
		for t := h; t < len(x); t++ {
			a, b := values[t], values[t-h]
			product += a * b
			square += present[t] * present[t-h] * (a*a + b*b) / 2
		}
		r[h] = product / (square + 1e-9) * (1 - float64(h)/float64(len(x)))
	}
	r[0] = 1
	return r
}

func (a Autocorrelation) at(lag int) float64 { return a[min(max(lag, -lag), len(a)-1)] }

// Interpolate returns the expected residual at row t given those at other rows, and the share of its
// variance that they leave unexplained.
func (a Autocorrelation) Interpolate(t int, rows []int, residuals []float64) (expected, unexplained float64) {
	l := linalg.Lower(len(rows), func(i, j int) float64 { return a.at(rows[i] - rows[j]) })
	l.Factor(0)
	correlations, whitened := make([]float64, len(rows)), slices.Clone(residuals)
	for i, row := range rows {
		correlations[i] = a.at(row - t)
	}
	l.Forward(correlations)
	l.Forward(whitened)
	return linalg.Dot(correlations, whitened), max(1-linalg.Dot(correlations, correlations), minUnexplained)
}
