package imputer

import (
	"gonum.org/v1/gonum/mat"

	"ekmcd/internal/linalg"
)

// suspectChange returns the row of p, all labelled, from which the target seems to relate to its inputs
// in a new way, or 0. A linear estimate made within the rows since explains them, and one made from the
// rows before does far worse.
func suspectChange(p panel) int {
	const shortest = MinColumns * 4 / 3
	n, k := len(p.Steps), len(p.Sensors)
	z := mat.NewDense(n, k+1, nil)
	z.Copy(p.standardise(p.scales(0)))
	for t := range n {
		fillWithMean(z.RawRowView(t)[1:k])
		z.Set(t, k, 1)
	}
	whole := linalg.Gram(z, nil)
	since, best := 0, 0.15 // of the squared errors' ratio
	for latest := shortest; latest <= n-shortest; latest += latest / 2 {
		parts := newFolds(linalg.View(z, n-latest, n, 0, k+1), nil)
		recent, within := parts.whole(), 0.0
		for _, fold := range parts {
			within += squaredError(fold.own, ridge(fold.rest, 0.3))
		}
		var earlier mat.Dense
		earlier.Sub(whole, recent)
		variation := recent.At(0, 0) - recent.At(0, k)*recent.At(0, k)/float64(latest)
		if ratio := within / squaredError(recent, ridge(&earlier, 0.3)); ratio < best && within < variation/2 {
			since, best = n-latest, ratio
		}
	}
	return since
}
