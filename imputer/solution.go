package imputer

import (
	"cmp"
	"slices"

	"ekmcd/internal/space"
)

// A solution is the kriging weights of a sensor's inputs, which seldom change from one step to the next.
type solution struct {
	kriging *kriging
	inputs  []int
	weights [][]float64
}

// solutions are a sensor's last two: an estimate takes one for its own step, and one for the sensor's last reading.
type solutions [2]solution

// weights returns those of each of k's rules, which are not to be changed.
func (f *Field) weights(k *kriging, sensor int, inputs []int) [][]float64 {
	var last *solutions
	if f.lasting {
		last = f.survey.solved[sensor].Load()
	}
	last = cmp.Or(last, &noSolutions)
	for _, s := range last {
		if s.kriging == k && slices.Equal(s.inputs, inputs) {
			return s.weights
		}
	}
	weights := k.weights(f.network.Sites[sensor], pick(f.network.Sites, inputs))
	if f.lasting {
		f.survey.solved[sensor].Store(&solutions{{k, inputs, weights}, last[0]})
	}
	return weights
}

var noSolutions solutions

// nearest returns the sensors nearest to one that reported in a row.
func (f *Field) nearest(sensor, at int) []int {
	if f.sites == nil {
		var surveyed *space.Index
		if f.survey != nil {
			surveyed = f.survey.sites()
		}
		f.sites = indexOfAll(f.network.Sites, surveyed)
		f.lasting = f.sites == surveyed
	}
	if f.indexes[at] == nil {
		row := f.recent.Rows[at]
		f.indexes[at] = f.sites.Among(func(j int) bool { return known(cell(row, j)) })
	}
	return f.indexes[at].Nearest(sensor, spatialNeighbours)
}
