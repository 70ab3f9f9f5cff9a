package imputer

import (
	"slices"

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
