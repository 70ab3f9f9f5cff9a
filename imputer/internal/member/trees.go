package member

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ekmcd/imputer/internal/trees"
	"ekmcd/internal/stats"
)

// At each level a tree tries so many columns of the window, and each of the others by its chance.
// Trying only a few keeps the trees cheap and different from each other.
const windowTries = 14

var extraChances = Extras{Cos: 0.4, Sin: 0.4, Usual: 0.4, Trend: 0.6}

// Trees are boosted regression trees. They follow thresholds, which a smooth kernel cannot.
type Trees struct {
	presentOnly
	Forest trees.Forest
}

// FitTrees tries the columns that have a large weight in the trend most often.
// It must be the last of a plan's members, since the saved format has trees only there.
func FitTrees(p *Problem) Draft {
	window := make([]float64, len(p.Geo))
	for j := range window {
		window[j] = math.Sqrt(math.Abs(p.Trend[j]))
	}
	stats.SumToOne(window)
	floats.Scale(windowTries, window)
	return Ready{Trees{Forest: trees.Fit(p.X, p.Target, p.Cost, Columns(window, extraChances), p.Forest)}}
}

// Predict implements [Member].
func (m Trees) Predict(x *mat.Dense) []float64 { return eachRow(x, m.Forest.Predict) }
