// Package regress is ridge regression with cross-validation, and the choices that are made by it:
// a target's inputs, its scale, and the step from which its relation to its inputs has changed.
//
// It works on Gram matrices, in which the first variable is the one to be estimated.
// Variables are standardised, so a penalty counts as so many rows in which nothing is related.
package regress

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ekmcd/internal/linalg"
	"ekmcd/internal/stats"
)

const fillPenalty = 20 // the middle of crossPenalties; a filled-in value is not worth a search

// The penalties that are tried span from almost none to more than the rows can outweigh.
var (
	crossPenalties    = []float64{0.1, 2, 20, 100, 500}
	averagedPenalties = []float64{0.3, 1, 3, 10, 30, 100, 300, 1000}
)

// Ridge regresses the first variable of a Gram matrix on the others.
func Ridge(g *mat.Dense, penalty float64) []float64 {
	n, _ := g.Dims()
	if n == 1 {
		return nil
	}
	return linalg.SolveSymmetric(linalg.View(g, 1, n, 1, n), penalty, g.RawRowView(0)[1:])
}

// CrossValidated regresses y on x with weights θ, by the penalty that cross-validates best.
// If there are scales, the penalty on each column of x is divided by the square of its scale.
func CrossValidated(x *mat.Dense, y, theta, scales []float64) (beta []float64, penalty float64) {
	folds, losses := foldsWithTarget(x, y, theta), make([]float64, len(crossPenalties))
	if scales != nil {
		folds.scale(append([]float64{1}, scales...))
	}
	for p, penalty := range crossPenalties {
		for _, loss := range folds.SquaredErrors(penalty) {
			losses[p] += math.Sqrt(loss)
		}
	}
	penalty = crossPenalties[floats.MinIdx(losses)]
	beta = Ridge(folds.Whole(), penalty)
	if scales != nil {
		floats.Mul(beta, scales)
	}
	return beta, penalty
}

// Averaged is for so few rows that the best penalty would often be best by luck.
// It averages the regressions of y on x, each by how well its penalty cross-validates.
func Averaged(x *mat.Dense, y []float64) []float64 {
	folds, odds := foldsWithTarget(x, y, slices.Repeat([]float64{1}, len(y))), make([]float64, len(averagedPenalties))
	for p, penalty := range averagedPenalties {
		for _, loss := range folds.SquaredErrors(penalty) {
			odds[p] += math.Sqrt(loss) + 1e-12
		}
	}
	best := floats.Min(odds)
	for p, loss := range odds {
		odds[p] = math.Pow(best/loss, 2*math.Sqrt(float64(len(y)))) * math.Sqrt(averagedPenalties[p])
	}
	stats.SumToOne(odds)
	beta := make([]float64, x.RawMatrix().Cols)
	for p, penalty := range averagedPenalties {
		floats.AddScaled(beta, odds[p], Ridge(folds.Whole(), penalty))
	}
	return beta
}

// Fill replaces each NaN in y by its regression on x, and returns y.
func Fill(x *mat.Dense, y []float64) []float64 {
	present := make([]float64, len(y))
	for i, v := range y {
		y[i] = 0
		if stats.Known(v) {
			y[i], present[i] = v, 1
		}
	}
	beta := Ridge(gramWithTarget(x, y, present), fillPenalty)
	for i := range y {
		if present[i] == 0 {
			y[i] = linalg.Dot(beta, x.RawRowView(i))
		}
	}
	return y
}

// gramWithTarget returns the Gram matrix of [y x].
func gramWithTarget(x *mat.Dense, y, weights []float64) *mat.Dense {
	return linalg.GramOf(1+x.RawMatrix().Cols, weights, func(from int, part *mat.Dense) {
		for i := range part.RawMatrix().Rows {
			row := part.RawRowView(i)
			row[0] = y[from+i]
			copy(row[1:], x.RawRowView(from+i))
		}
	})
}

// foldsWithTarget returns the folds of [y x].
func foldsWithTarget(x *mat.Dense, y, weights []float64) Folds {
	n, d := x.Dims()
	return newFolds(n, 1+d, func(from, to int) *mat.Dense {
		return gramWithTarget(linalg.View(x, from, to, 0, d), y[from:to], weights[from:to])
	})
}

// squaredError returns that of a regression, over the rows whose Gram matrix is g.
func squaredError(g *mat.Dense, beta []float64) float64 {
	v := mat.NewVecDense(1+len(beta), append([]float64{-1}, beta...))
	return max(mat.Inner(v, g, v), 0)
}

const foldCount = 4 // few, so that each is a long run of time, unlike the rows beside it

// Folds split rows into runs of time. Each has the Gram matrices of its own rows and of all the others.
type Folds [foldCount]struct{ own, rest *mat.Dense }

// NewFolds takes weights for the rows of x, which may be nil.
func NewFolds(x *mat.Dense, weights []float64) Folds {
	n, d := x.Dims()
	return newFolds(n, d, func(from, to int) *mat.Dense {
		if weights == nil {
			return linalg.Gram(linalg.View(x, from, to, 0, d), nil)
		}
		return linalg.Gram(linalg.View(x, from, to, 0, d), weights[from:to])
	})
}

// newFolds takes the Gram matrix of any run of n rows and d columns.
func newFolds(n, d int, gram func(from, to int) *mat.Dense) (folds Folds) {
	whole := mat.NewDense(d, d, nil)
	for f := range folds {
		folds[f].own, folds[f].rest = gram(foldRows(f, n)), new(mat.Dense)
		whole.Add(whole, folds[f].own)
	}
	for _, f := range folds {
		f.rest.Sub(whole, f.own)
	}
	return folds
}

// foldRows returns the rows of one fold, out of n.
func foldRows(fold, n int) (from, to int) { return fold * n / foldCount, (fold + 1) * n / foldCount }

// scale multiplies each variable by a number.
func (f Folds) scale(scales []float64) {
	for _, fold := range f {
		for _, g := range []*mat.Dense{fold.own, fold.rest} {
			for i, scale := range scales {
				floats.Mul(g.RawRowView(i), scales)
				floats.Scale(scale, g.RawRowView(i))
			}
		}
	}
}

// Whole returns the Gram matrix of all the rows.
func (f Folds) Whole() *mat.Dense {
	var g mat.Dense
	g.Add(f[0].own, f[0].rest)
	return &g
}

// SquaredErrors returns, for each fold, that of a regression on the other folds.
func (f Folds) SquaredErrors(penalty float64) (losses [foldCount]float64) {
	for i, fold := range f {
		losses[i] = squaredError(fold.own, Ridge(fold.rest, penalty))
	}
	return losses
}

// SquaredError returns the sum of SquaredErrors.
func (f Folds) SquaredError(penalty float64) (sum float64) {
	for _, loss := range f.SquaredErrors(penalty) {
		sum += loss
	}
	return sum
}
