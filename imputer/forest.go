package imputer

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ekmcd/imputer/internal/trees"
)

// A forest is the member of the ensemble that is made of trees. They are flat outside their history,
// so there it moves with the trend.
type forest struct {
	Trees     trees.Forest
	Low, High float64 // the range of the trend in training
}

func (c *core) fitForest(x *mat.Dense, y, trend, weights []float64) forest {
	const tries = 14 // coordinates of the window, at each level of a tree
	_, d := x.Dims()
	chances := make([]float64, d)
	window, extra := chances[:d-extraCols], chances[d-extraCols:]
	for j := range window {
		window[j] = math.Sqrt(math.Abs(c.Trend[j]))
	}
	sumToOne(window)
	floats.Scale(tries, window)
	extra[colCos], extra[colSin], extra[colUsual], extra[colTrend] = 0.4, 0.4, 0.4, 0.6
	return forest{trees.Fit(x, y, weights, chances), floats.Min(trend), floats.Max(trend)}
}

func (f *forest) predict(x *mat.Dense) []float64 {
	n, d := x.Dims()
	y := make([]float64, n)
	for i := range y {
		trend := x.At(i, d-1)
		y[i] = f.Trees.Predict(x.RawRowView(i)) + trend - min(max(trend, f.Low), f.High)
	}
	return y
}
