package imputer

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ekmcd/internal/linalg"
)

// A row of the design is x: the inputs' ±L window, by step and then by sensor, followed by these.
const (
	colCos   = iota // the time of day or year as a point on a circle: unlike the wrapped
	colSin          // difference of times, this keeps the kernel positive semi-definite
	colUsual        // what the target usually reads at this time
	colOne
	colTrend // a linear estimate from all of the above
	extraCols
)

// design returns x for the given rows of a scene, all at least L from its ends.
func (c *core) design(s *scene, rows []int) *mat.Dense {
	inputs := len(c.Scales) - 1
	window := inputs * (2*c.Lag + 1)
	x := mat.NewDense(len(rows), window+extraCols, nil)
	for n, t := range rows {
		row := x.RawRowView(n)
		for d := range 2*c.Lag + 1 {
			floats.AddTo(row[d*inputs:][:inputs], s.filled.RawRowView(t - c.Lag + d)[1:], s.usual.RawRowView(t - c.Lag + d)[1:])
		}
		extra := row[window:]
		if c.Period > 0 {
			extra[colSin], extra[colCos] = math.Sincos(2 * math.Pi * phase(s.steps[t], c.Period))
		}
		extra[colUsual], extra[colOne] = s.usual.At(t, 0), 1
		extra[colTrend] = linalg.Dot(c.Trend, row)
	}
	return x
}

// setTrend fills in and returns the design's last column.
func (c *core) setTrend(x *mat.Dense, weights []float64) []float64 {
	n, d := x.Dims()
	c.Trend = weights
	trend := make([]float64, n)
	linalg.MulVec(trend, linalg.View(x, 0, n, 0, d-1), weights)
	x.SetCol(d-1, trend)
	return trend
}

// fitTrend regresses y on the rest of the design, with weights θ, and sets the trend.
func (c *core) fitTrend(x *mat.Dense, y, theta []float64) []float64 {
	n, d := x.Dims()
	weights, _ := crossRidge(linalg.View(x, 0, n, 0, d-1), y, theta)
	return c.setTrend(x, weights)
}
