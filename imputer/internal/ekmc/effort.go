package ekmc

import (
	"ekmcd/imputer/internal/series"
	"ekmcd/imputer/internal/trees"
)

// largeNetwork is the most sensors with a history for which models get the full effort. In a larger network, an outage
// calls for hundreds of models at once, and the fallback serves until they are fitted.
const largeNetwork = 500

// An effort bounds the cost of a fit, and of the model's estimates.
type effort struct {
	fitSteps, tuningSteps, landmarks int
	forest                           trees.Size
}

var (
	// Half as much again would gain about half a percent.
	fullEffort = effort{4000, 2000, 204, trees.Size{Trees: 80, Rate: 0.15}}
	// A second form is to cost less than the first.
	secondFormEffort = effort{2000, 1400, 96, fullEffort.forest}
	// This is quicker to fit and to run. docs/reference/accuracy.md has the accuracy that it loses.
	largeNetworkEffort = effort{2000, 1000, 96, trees.Size{Trees: 40, Rate: 0.25}}
)

// effortFor takes the size of the network, and the model's target and inputs.
func effortFor(networkSize int, sensors []int) effort {
	switch {
	case networkSize > largeNetwork:
		return largeNetworkEffort
	case series.OwnQuantity(sensors) < len(sensors):
		return secondFormEffort
	}
	return fullEffort
}
