package imputer

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// A RoadPosition is a place on a road.
type RoadPosition struct {
	Road  string  // sensors on different roads say nothing of each other
	Along float64 // in metres; NaN for a sensor that is on no road
}

// AlongLine returns how far each of some sites is along the straight line through the outermost two,
// or false if any is further from that line than a twentieth of its length.
func AlongLine(sites []Position) ([]float64, bool) {
	const lengthPerOffset = 20 // allows for gentle bends, but not for a second road that branches off
	farthest := func(from Position) (far Position) {
		far = from
		for _, site := range sites {
			if from.Distance(site) > from.Distance(far) {
				far = site
			}
		}
		return far
	}
	start := farthest(sites[0])
	end := farthest(start)
	// Which end is the start must not depend on the order of the sites, nor change as they come and go.
	// So the ends are ordered along a fixed direction, which no road is likely to cross squarely.
	if slant := []float64{1, 0.37, 0.61}; floats.Dot(slant, end[:]) < floats.Dot(slant, start[:]) {
		start, end = end, start
	}
	along, length := make([]float64, len(sites)), start.Distance(end)
	if length == 0 {
		return along, true
	}
	for i, site := range sites {
		a, b := site.Distance(start), site.Distance(end)
		along[i] = (a*a - b*b + length*length) / (2 * length)
		if math.Sqrt(max(a*a-along[i]*along[i], 0)) > length/lengthPerOffset {
			return nil, false
		}
	}
	return along, true
}
