package ekmc

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"ekmcd/imputer/internal/series"
)

const (
	minStaleness = 0.1        // the time since the target's last step, over its steps, below which validation is taken to hold
	staleGrowth  = math.Sqrt2 // of a model's error in another season: its variance is taken to double
	hedgePower   = 8          // high, since kriging's bias at a site does not average out
)

// hedgeIfStale moves weight to the spatial member if the target's steps ended long before now, as when the
// later ones were faulty. Validation then speaks of another season. At most, the two are weighed by their expected
// errors to the power of −hedgePower, so that a model that was far better than kriging loses almost nothing.
func (m *Model) hedgeIfStale(now int64, p series.Panel, filled *filledPanel, validation []int) {
	staleness := min(float64(now-m.Through)/float64(m.Steps), 1)
	if staleness < minStaleness {
		return
	}
	var spatialError float64
	c, y := m.Core, m.Core.targets(p, validation)
	for i, z := range c.Predict(c.design(filled, validation)) {
		spatialError += c.Scales[0].Slope(y[i]) * math.Abs(z-y[i]) / float64(len(y))
	}
	share := staleness / (1 + math.Pow(spatialError/(staleGrowth*m.Error+1e-20), hedgePower))
	floats.Scale(1-share, m.Weights)
	m.Weights[len(m.Weights)-1] += share
}
