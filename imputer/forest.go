package imputer

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ekmcd/imputer/internal/trees"
)

// fitForest returns the member of the ensemble that is made of trees.
func (c *core) fitForest(x *mat.Dense, y, weights []float64) trees.Forest {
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
	return trees.Fit(x, y, weights, chances)
}
