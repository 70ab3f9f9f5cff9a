package imputer

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ekmcd/internal/linalg"
)

// ridge regresses the first variable of a Gram matrix on the others.
func ridge(g *mat.Dense, penalty float64) []float64 {
	beta := slices.Clone(g.RawRowView(0)[1:])
	l := linalg.Lower(len(beta), func(i, j int) float64 { return g.At(i+1, j+1) })
	l.Factor(penalty)
	l.Solve(beta)
	return beta
}

// crossRidge regresses y on x with weights θ, by the penalty that best predicts each quarter of the rows from the other three.
func crossRidge(x *mat.Dense, y, theta []float64) (beta []float64, penalty float64) {
	penalties := []float64{0.1, 2, 20, 100, 500}
	parts, losses := newFolds(withTarget(x, y), theta), make([]float64, len(penalties))
	for _, fold := range parts {
		for p, penalty := range penalties {
			losses[p] += math.Sqrt(squaredError(fold.own, ridge(fold.rest, penalty)))
		}
	}
	penalty = penalties[floats.MinIdx(losses)]
	return ridge(parts.whole(), penalty), penalty
}

// fillByRidge replaces each NaN in y by its regression on x, and returns y.
func fillByRidge(x *mat.Dense, y []float64) []float64 {
	present := make([]float64, len(y))
	for i, v := range y {
		if y[i] = 0; known(v) {
			y[i], present[i] = v, 1
		}
	}
	beta := ridge(linalg.Gram(withTarget(x, y), present), 20)
	for i := range y {
		if present[i] == 0 {
			y[i] = linalg.Dot(beta, x.RawRowView(i))
		}
	}
	return y
}

// withTarget returns [y x].
func withTarget(x *mat.Dense, y []float64) *mat.Dense {
	n, d := x.Dims()
	block := mat.NewDense(n, 1+d, nil)
	block.SetCol(0, y)
	linalg.View(block, 0, n, 1, 1+d).Copy(x)
	return block
}

// squaredError returns that of a regression by ridge, over the rows whose Gram matrix is g.
func squaredError(g *mat.Dense, beta []float64) float64 {
	v := mat.NewVecDense(1+len(beta), append([]float64{-1}, beta...))
	return max(mat.Inner(v, g, v), 0)
}

// folds split rows into runs of time, for cross-validation. Each has the Gram matrices of its own
// rows and of all the others.
type folds [4]struct{ own, rest *mat.Dense }

// newFolds takes weights for the rows of x, which may be nil.
func newFolds(x *mat.Dense, weights []float64) (all folds) {
	n, d := x.Dims()
	whole := mat.NewDense(d, d, nil)
	for f := range all {
		from, to := all.rows(f, n)
		var w []float64
		if weights != nil {
			w = weights[from:to]
		}
		all[f].own, all[f].rest = linalg.Gram(linalg.View(x, from, to, 0, d), w), new(mat.Dense)
		whole.Add(whole, all[f].own)
	}
	for _, f := range all {
		f.rest.Sub(whole, f.own)
	}
	return all
}

// rows returns those of one fold, out of n.
func (f folds) rows(fold, n int) (from, to int) { return fold * n / len(f), (fold + 1) * n / len(f) }

func (f folds) whole() *mat.Dense {
	var g mat.Dense
	g.Add(f[0].own, f[0].rest)
	return &g
}
