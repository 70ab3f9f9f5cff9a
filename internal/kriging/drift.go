package kriging

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"ekmcd/internal/linalg"
	"ekmcd/internal/space"
	"ekmcd/internal/stats"
)

// A Drift is a covariance for kriging with an external drift: values follow the sites' attributes, such as
// their elevation. The slopes are estimated from the same few sites as the value, and shrunk towards 0.
// Its Range must be positive.
type Drift struct {
	Variogram
	Effects []Effect // of each attribute
}

// An Effect says how values may depend on one attribute. With only a Unit, they do not.
type Effect struct {
	Unit    float64 // of the attribute, in which the rest is given
	Slope   float64 // the variance of the slope, beside 1 for the field
	Curve   float64 // that of the squared term, as a share of Slope
	Stretch float64 // as how many ranges of distance a difference of one unit counts
}

// A Neighbourhood is a place and the sites that it is estimated from.
type Neighbourhood struct {
	distances   linalg.Skyline // among the sites, and last the place
	differences [][]float64    // by attribute, of each site from the place and last of the place itself; NaN where unknown
}

// NewNeighbourhood takes the sites and last the place, with a row of attributes for each; NaN where unknown.
// Where the place's own attribute is unknown, the sites' differences are from their mean.
func NewNeighbourhood(points []space.Point, attributes [][]float64) Neighbourhood {
	h := Neighbourhood{distances: linalg.Lower(len(points), func(i, j int) float64 { return points[i].Distance(points[j]) })}
	if len(attributes) == 0 {
		return h
	}
	for k, origin := range attributes[len(points)-1] {
		column := make([]float64, len(points))
		for i := range column {
			column[i] = attributes[i][k]
		}
		if !stats.Known(origin) {
			origin = stats.MeanOfKnown(column).Value()
		}
		floats.AddConst(-origin, column)
		h.differences = append(h.differences, column)
	}
	return h
}

// covariances returns those among the sites and the place, without the nugget. An unknown attribute
// counts as no difference, give or take one unit.
func (d Drift) covariances(h Neighbourhood) linalg.Skyline {
	n := len(h.distances)
	x := make([][]float64, min(len(d.Effects), len(h.differences)))
	unknown := make([]float64, n)
	for k := range x {
		x[k] = make([]float64, n)
		for i, difference := range h.differences[k] {
			if stats.Known(difference) {
				x[k][i] = difference / d.Effects[k].Unit
			} else {
				unknown[i] += d.Effects[k].Slope
			}
		}
	}
	c := linalg.NewSkyline(n, func(int) int { return 0 })
	for i, row := range c {
		floats.ScaleTo(row, 1/d.Range, h.distances[i])
		floats.Mul(row, row)
		for k := range x {
			for j := range row {
				apart := d.Effects[k].Stretch * (x[k][i] - x[k][j])
				row[j] += apart * apart
			}
		}
		linalg.Sqrt(row)
		floats.Scale(-1, row)
		linalg.Exp(row)
		for k := range x {
			for j := range row {
				product := x[k][i] * x[k][j]
				row[j] += d.Effects[k].Slope * product * (1 + d.Effects[k].Curve*product)
			}
		}
		row[i] += unknown[i]
	}
	return c
}

// A Solution estimates the place of a neighbourhood from the values at its sites. It never changes.
type Solution struct {
	Weights  []float64 // they sum to 1
	Variance float64   // of the error, beside 1 for the field

	factor linalg.Skyline // of the covariances among the sites
	ones   []float64      // a constant, taken through the factor's inverse
}

// Solve takes the variance of each site's own noise, which adds to the nugget, or nil. There must be a site.
func (d Drift) Solve(h Neighbourhood, noise []float64) *Solution {
	c := d.covariances(h)
	n := len(c) - 1
	for i, v := range noise {
		c[i][i] += v
	}
	s := &Solution{Weights: slices.Clone(c[n][:n]), factor: c[:n], ones: slices.Repeat([]float64{1}, n)}
	s.factor.Factor(d.Nugget)
	s.factor.Forward(s.Weights)
	s.factor.Forward(s.ones)
	rest, precision := 1-floats.Dot(s.ones, s.Weights), floats.Dot(s.ones, s.ones)
	s.Variance = d.Nugget + max(c[n][n]-floats.Dot(s.Weights, s.Weights), 0) + rest*rest/precision
	floats.AddScaled(s.Weights, rest/precision, s.ones)
	s.factor.Backward(s.Weights)
	return s
}

// Estimate returns the value at the place, and the deviation of its error, as far as the
// values show it: by how much they vary beyond what their attributes explain.
func (s *Solution) Estimate(values []float64) (value, deviation float64) {
	value = linalg.Dot(s.Weights, values)
	r := slices.Clone(values)
	floats.AddConst(-value, r)
	s.factor.Forward(r)
	floats.AddScaled(r, -floats.Dot(r, s.ones)/floats.Dot(s.ones, s.ones), s.ones)
	return value, math.Sqrt(s.Variance * floats.Dot(r, r) / float64(max(len(r)-1, 1)))
}
