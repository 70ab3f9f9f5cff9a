package imputer

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"ekmcd/internal/linalg"
)

// A memory is the autocorrelation of the ensemble's residual, by lag. It says how much of what the
// ensemble missed at a sensor's nearest readings it will also miss in the gap between them.
type memory []float64

// fitMemory fits a sum of valid autocorrelations (fading, smooth and periodic) to those of a
// series of residuals, so that the result is valid too.
func fitMemory(residuals []float64, period float64) memory {
	observed := autocorrelation(residuals, Reach)
	var shapes []func(h float64) float64
	for _, tau := range []float64{0.01, 1, 2, 4, 8, 16, 32, 64, 200} {
		shapes = append(shapes, func(h float64) float64 { return math.Exp(-h / tau) })
	}
	for _, tau := range []float64{0.5, 1, 2, 4} {
		shapes = append(shapes, func(h float64) float64 { return (1 + h/tau) * math.Exp(-h/tau) })
	}
	if period > 0 && period < Reach {
		for _, sharpness := range []float64{2, 10, 100} {
			for _, periods := range []float64{1, 5} {
				shapes = append(shapes, func(h float64) float64 {
					return math.Exp(sharpness*(math.Cos(2*math.Pi*h/period)-1) - h/(periods*period))
				})
			}
		}
	}

	// Non-negative least squares, by coordinates. The first lags matter most.
	weigh := func(h int, v float64) float64 { return v * (0.1 + 1/float64(1+h)) }
	columns, left := make([][]float64, len(shapes)), make([]float64, len(observed))
	for h, v := range observed {
		left[h] = weigh(h, v)
		for s, shape := range shapes {
			columns[s] = append(columns[s], weigh(h, shape(float64(h))))
		}
	}
	amounts := make([]float64, len(shapes))
	for range 500 {
		for s, column := range columns {
			change := max(linalg.Dot(column, left)/linalg.Dot(column, column), -amounts[s])
			amounts[s] += change
			floats.AddScaled(left, -change, column)
		}
	}
	amounts[0] += 0.005 // no reading is trusted entirely
	m := make(memory, 2*Reach+1)
	for h := range m {
		for s, shape := range shapes {
			m[h] += amounts[s] * shape(float64(h))
		}
	}
	floats.Scale(1/m[0], m)
	return m
}

// autocorrelation returns that of the known values of x about zero, with outliers cut back.
func autocorrelation(x []float64, lags int) []float64 {
	var sizes []float64
	for _, v := range x {
		if known(v) {
			sizes = append(sizes, math.Abs(v))
		}
	}
	limit := quantile(sizes, 0.95) + 1e-12
	values, present := make([]float64, len(x)), make([]float64, len(x))
	for t, v := range x {
		if known(v) {
			values[t], present[t] = min(max(v/limit, -1), 1), 1
		}
	}
	r := make([]float64, min(lags, len(x)/2)+1)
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

func (m memory) at(lag int) float64 { return m[min(max(lag, -lag), len(m)-1)] }

// carry returns the expected residual at row t given those at the anchor rows, and the share of its
// variance that they leave unexplained.
func (m memory) carry(t int, anchors []int, residuals []float64) (expected, unexplained float64) {
	l := linalg.Lower(len(anchors), func(i, j int) float64 { return m.at(anchors[i] - anchors[j]) })
	l.Factor(0)
	link, whitened := make([]float64, len(anchors)), slices.Clone(residuals)
	for i, a := range anchors {
		link[i] = m.at(a - t)
	}
	l.Forward(link)
	l.Forward(whitened)
	return linalg.Dot(link, whitened), max(1-linalg.Dot(link, link), 1e-3)
}

// anchors returns the rows, among those where the target has a reading, that say most about row t:
// on each side the nearest few, a thinning trail beyond them, and the same time on other days.
func anchors(t int, read []int, period float64) []int {
	at, _ := slices.BinarySearch(read, t)
	var rows []int
	for _, n := range []int{0, 1, 2, 4, 8, 14} {
		if at-1-n >= 0 {
			rows = append(rows, read[at-1-n])
		}
		if at+n < len(read) {
			rows = append(rows, read[at+n])
		}
	}
	for days := 1.0; period >= 2 && days*period <= Reach && days <= 2; days++ {
		for _, row := range []int{t - int(days*period), t + int(days*period)} {
			if _, ok := slices.BinarySearch(read, row); ok {
				rows = append(rows, row)
			}
		}
	}
	slices.Sort(rows)
	return slices.Compact(rows)
}
