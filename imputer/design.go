package imputer

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ekmcd/imputer/internal/kernel"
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

// fitTrend regresses y on the design, with weights θ, and fills in and returns the design's last column.
// The penalty is the one that best predicts each quarter of the steps from the other three.
func (c *core) fitTrend(x *mat.Dense, y, theta []float64) []float64 {
	n, d := x.Dims()
	block := mat.NewDense(n, d, nil)
	block.SetCol(0, y)
	linalg.View(block, 0, n, 1, d).Copy(x)
	penalties := []float64{0.1, 2, 20, 100, 500}
	parts, losses := newFolds(block, theta), make([]float64, len(penalties))
	for _, fold := range parts {
		for p, penalty := range penalties {
			losses[p] += math.Sqrt(squaredError(fold.own, ridge(fold.rest, penalty)))
		}
	}
	c.Trend = ridge(parts.whole(), penalties[floats.MinIdx(losses)])
	trend := make([]float64, n)
	linalg.MulVec(trend, linalg.View(x, 0, n, 0, d-1), c.Trend)
	x.SetCol(d-1, trend)
	return trend
}

// recipes returns the kernel members, for inputs at the given distances from the target: a smooth one
// whose A is by distance alone, and a rough one whose A is also by what the trend found relevant.
func (c *core) recipes(distances []float64) []recipe {
	geo := kernel.GeoWeights(distances, c.Lag, median(distances)+1e-3)
	sumToOne(geo)
	learnt := make([]float64, len(geo))
	for j := range learnt {
		var sensor mean // a coordinate shares in the relevance of its sensor's other steps
		for i := j % len(distances); i < len(geo); i += len(distances) {
			sensor.add(math.Abs(c.Trend[i]), 1)
		}
		learnt[j] = geo[j] * (math.Abs(c.Trend[j]) + 0.3*sensor.value() + 1e-9)
	}
	sumToOne(learnt)

	type extra = [extraCols]float64
	with := func(window []float64, e extra) []float64 { return slices.Concat(window, e[:]) }
	linear := with(slices.Repeat([]float64{0.1}, len(geo)), extra{colCos: 0.1, colSin: 0.1, colUsual: 0.1, colOne: 1})
	return []recipe{
		{kernel.RBF, 4, with(geo, extra{}), linear},
		{kernel.Laplacian, 2, with(learnt, extra{colCos: 0.1, colSin: 0.1, colUsual: 0.1, colTrend: 0.5}), linear},
	}
}
