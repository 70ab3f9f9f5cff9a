package imputer

import (
	"math"
	"slices"
)

const (
	maxRoots = 2
	maxZ     = 1e4 // far outside any history, yet harmless to square
)

// A scale takes a sensor's values to z: a root, which evens out the errors of skewed quantities
// such as counts and flows, and then standardisation. It is odd and increasing, so any value has a z.
type scale struct {
	Roots           int     // how many square roots are taken
	Shift, Origin   float64 // added before the roots, to keep the slope at zero finite; and its root
	Mean, Deviation float64
}

func newScale(values []float64, roots int) scale {
	centre, deviation := moments(values)
	if roots == 0 {
		return scale{Mean: centre, Deviation: deviation}
	}
	s := scale{Roots: roots, Deviation: 1, Shift: 0.02 * max(math.Abs(centre), deviation)}
	s.Origin = s.to(0)
	rooted := slices.Clone(values)
	for i, v := range rooted {
		rooted[i] = s.to(v)
	}
	s.Mean, s.Deviation = moments(rooted)
	return s
}

func (s *scale) to(v float64) float64 {
	if s.Roots > 0 {
		r := math.Abs(v) + s.Shift
		for range s.Roots {
			r = math.Sqrt(r)
		}
		v = math.Copysign(r-s.Origin, v)
	}
	return (v - s.Mean) / s.Deviation
}

func (s *scale) from(z float64) float64 {
	v := z*s.Deviation + s.Mean
	if s.Roots == 0 {
		return v
	}
	r := math.Abs(v) + s.Origin
	for range s.Roots {
		r *= r
	}
	return math.Copysign(r-s.Shift, v)
}

// slope returns how much of a change in value a change in z is, near z.
func (s *scale) slope(z float64) float64 { return 5 * (s.from(z+0.1) - s.from(z-0.1)) }
