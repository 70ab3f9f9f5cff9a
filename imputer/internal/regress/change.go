package regress

import (
	"gonum.org/v1/gonum/mat"

	"ekmcd/imputer/internal/series"
	"ekmcd/internal/linalg"
)

const (
	changePenalty = 0.3  // light, so that a short run can show its own relation
	changeRatio   = 0.15 // of the squared errors after and before; a change of season seldom gives so little
)

// FindChange returns the row of p, all labelled, from which the target seems to relate to its inputs
// in a new way, or 0. A regression within the rows since then explains most of them, and one on the
// rows before does far worse. Each part has at least shortest rows.
func FindChange(p series.Panel, shortest int) (since int) {
	n, k := len(p.Steps), len(p.Sensors)
	z := mat.NewDense(n, k+1, nil)
	z.Copy(p.Z(p.Scales(0)))
	for t := range n {
		series.FillWithMean(z.RawRowView(t)[1:k])
		z.Set(t, k, 1)
	}
	whole, best := linalg.Gram(z, nil), changeRatio
	for latest := shortest; latest <= n-shortest; latest += latest / 2 {
		folds := NewFolds(linalg.View(z, n-latest, n, 0, k+1), nil)
		recent, within := folds.Whole(), folds.SquaredError(changePenalty)
		var earlier mat.Dense
		earlier.Sub(whole, recent)
		variation := recent.At(0, 0) - recent.At(0, k)*recent.At(0, k)/float64(latest)
		if ratio := within / squaredError(recent, Ridge(&earlier, changePenalty)); ratio < best && within < variation/2 {
			since, best = n-latest, ratio
		}
	}
	return since
}
