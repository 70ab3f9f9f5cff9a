package regress

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"ekmcd/imputer/internal/series"
	"ekmcd/internal/linalg"
	"ekmcd/internal/stats"
)

const (
	rootsSteps   = 2000 // enough to choose among three scales
	rootsPenalty = 3    // light, since there are few variables
)

// ChooseRoots returns the number of square roots with which a regression on the same step
// cross-validates best. A quantity that can be negative takes none. p's other quantities keep the scales that are given.
func ChooseRoots(p series.Panel, others ...series.Scale) int {
	if p.HasNegative() {
		return 0
	}
	p = p.Panel(p.Sensors, stats.Spaced(p.Labelled(0), rootsSteps))
	losses := make([]float64, series.MaxRoots+1)
	for roots := range losses {
		scales := p.Scales(roots)
		copy(scales[len(scales)-len(others):], others)
		z := p.Z(scales)
		for t := range p.Steps {
			series.FillWithMean(z.RawRowView(t)[1:])
		}
		for f, fold := range NewFolds(z, nil) {
			beta := Ridge(fold.rest, rootsPenalty)
			for t, end := foldRows(f, len(p.Steps)); t < end; t++ {
				losses[roots] += math.Abs(scales[0].From(linalg.Dot(beta, z.RawRowView(t)[1:])) - p.Target(t))
			}
		}
	}
	return floats.MinIdx(losses)
}
