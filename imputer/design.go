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
			v := mat.NewVecDense(d, append([]float64{-1}, ridge(fold.rest, penalty)...))
			losses[p] += math.Sqrt(max(mat.Inner(v, fold.own, v), 0))
		}
	}
	var whole mat.Dense
	whole.Add(parts[0].own, parts[0].rest)
	c.Trend = ridge(&whole, penalties[floats.MinIdx(losses)])
	trend := make([]float64, n)
	linalg.MulVec(trend, linalg.View(x, 0, n, 0, d-1), c.Trend)
	x.SetCol(d-1, trend)
	return trend
}

// recipes returns the members of the ensemble, for inputs at the given distances from the target.
func (c *core) recipes(distances []float64) []recipe {
	geo := kernel.GeoWeights(distances, c.Lag, 1.0*median(distances)+1e-3)
	sumToOne(geo)

	// The relevance of a coordinate is its weight in the trend, with a share of its sensor's.
	learnt := make([]float64, len(geo))
	for j := range learnt {
		var sensor mean
		for i := j % len(distances); i < len(geo); i += len(distances) {
			sensor.add(math.Abs(c.Trend[i]), 1)
		}
		learnt[j] = math.Pow(geo[j], 1.0) * math.Pow(math.Abs(c.Trend[j])+0.3*sensor.or(0)+1e-9, 1.0)
	}
	sumToOne(learnt)

	each := func(v float64) []float64 { return slices.Repeat([]float64{v}, len(geo)) }
	ck := 0.1
	all := []recipe{
		{kernel.Laplacian, 2.0, append(slices.Clone(learnt), ck, ck, 0.1, 0, 0.5), append(each(0.1), 0.1, 0.1, 0.1, 1, 0.0)},
		{kernel.RBF, 4.0, append(geo, 0.0, 0.0, 0, 0, 0), append(each(0.1), 0.1, 0.1, 0.1, 1, 0)},
		{kernel.Laplacian, 2.0, append(learnt, ck, ck, 0.1, 0, 0.5), append(each(0), 0, 0, 0, 1, 1)},
	}
	return all[:2]
}

func sumToOne(x []float64) { floats.Scale(1/max(floats.Sum(x), 1e-300), x) }
