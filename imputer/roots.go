package imputer

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"ekmcd/internal/linalg"
)

// chooseRoots returns how many square roots make a linear estimate from the same step best, each
// quarter of the steps being estimated from the other three. A quantity that can be negative takes none.
func chooseRoots(p panel) int {
	if p.hasNegative() {
		return 0
	}
	p = p.panel(p.Sensors, spaced(p.labelled(0), tuneColumns))
	losses := make([]float64, maxRoots+1)
	for roots := range losses {
		scales := p.scales(roots)
		z := p.standardise(scales)
		for t := range p.Steps {
			fillWithMean(z.RawRowView(t)[1:])
		}
		parts := newFolds(z, nil)
		for f, fold := range parts {
			beta := ridge(fold.rest, 3)
			for t, end := parts.rows(f, len(p.Steps)); t < end; t++ {
				losses[roots] += math.Abs(scales[0].from(linalg.Dot(beta, z.RawRowView(t)[1:])) - float64(p.row(t)[0]))
			}
		}
	}
	return floats.MinIdx(losses)
}

func fillWithMean(row []float64) {
	var others mean
	for _, v := range row {
		if known(v) {
			others.add(v, 1)
		}
	}
	for j, v := range row {
		if !known(v) {
			row[j] = others.value()
		}
	}
}
