package series

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ekmcd/internal/linalg"
	"ekmcd/internal/stats"
)

const (
	// MaxRoots is how many square roots a scale may take. Two are close to a logarithm.
	MaxRoots = 2

	maxZ       = 1e4  // far outside any history, yet harmless to square
	shiftShare = 0.02 // of a typical value: small enough to leave the root's shape as it is
	slopeStep  = 0.1  // in z: wide enough to smooth over the root's steep start
)

// A Scale takes a sensor's values to z: square roots, which even out the errors of skewed quantities
// such as counts and flows, and then standardisation. It is odd and increasing, so any value has a z.
type Scale struct {
	Roots           int     // how many square roots are taken
	Shift, Origin   float64 // added before the roots, to keep the slope at zero finite; and its root
	Mean, Deviation float64
}

// Unscaled leaves values as they are.
var Unscaled = Scale{Deviation: 1}

// NewScale returns the scale on which the known values have mean 0 and deviation 1.
func NewScale(values []float64, roots int) Scale {
	mean, deviation := stats.Moments(values)
	if roots == 0 {
		return Scale{Mean: mean, Deviation: deviation}
	}
	s := Scale{Roots: roots, Deviation: 1, Shift: shiftShare * max(math.Abs(mean), deviation)}
	s.Origin = s.To(0)
	rooted := make([]float64, len(values))
	s.toAll(rooted, values)
	s.Mean, s.Deviation = stats.Moments(rooted)
	return s
}

// To returns the z of a value.
func (s *Scale) To(v float64) float64 {
	if s.Roots > 0 {
		r := math.Abs(v) + s.Shift
		for range s.Roots {
			r = math.Sqrt(r)
		}
		v = math.Copysign(r-s.Origin, v)
	}
	return (v - s.Mean) / s.Deviation
}

// toAll sets z to [Scale.To] of each value. It is quicker, since it takes several roots at a time.
func (s *Scale) toAll(z, values []float64) {
	z = z[:len(values)]
	if s.Roots == 0 {
		for i, v := range values {
			z[i] = (v - s.Mean) / s.Deviation
		}
		return
	}
	for i, v := range values {
		z[i] = math.Abs(v) + s.Shift
	}
	for range s.Roots {
		linalg.Sqrt(z)
	}
	for i, v := range values {
		z[i] = (math.Copysign(z[i]-s.Origin, v) - s.Mean) / s.Deviation
	}
}

// Bounded is like To, but cuts back a z that is too large to compute with.
func (s *Scale) Bounded(v float64) float64 { return bounded(s.To(v)) }

// From returns the value of a z.
func (s *Scale) From(z float64) float64 {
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

// Slope returns the change in value for a unit change in z, near z.
func (s *Scale) Slope(z float64) float64 {
	return 1 / (2 * slopeStep) * (s.From(z+slopeStep) - s.From(z-slopeStep))
}

// Scales returns the scale of each sensor.
func (p Panel) Scales(roots int) []Scale {
	scales := make([]Scale, len(p.Sensors))
	for j := range scales {
		scales[j] = NewScale(p.Column(j), roots)
	}
	return scales
}

// Z returns the panel on the given scales, with NaN in its gaps.
func (p Panel) Z(scales []Scale) *mat.Dense {
	z := new(mat.Dense)
	p.ZTo(z, scales)
	return z
}

// ZTo is like Z, but reuses the memory of z.
func (p Panel) ZTo(z *mat.Dense, scales []Scale) {
	z.Reset()
	z.ReuseAs(len(p.Steps), len(p.Sensors))
	k, data := len(p.Sensors), z.RawMatrix().Data
	if !slices.ContainsFunc(scales[:k], func(s Scale) bool { return s.Roots > 0 }) {
		for t := range p.Steps {
			row := data[t*k:][:k]
			for j, v := range p.Row(t) {
				row[j] = bounded((float64(v) - scales[j].Mean) / scales[j].Deviation)
			}
		}
		return
	}
	// Roots are quicker by columns.
	const block = 64 // rows that stay in the cache while every column passes
	var values, column [block]float64
	for top := 0; top < len(p.Steps); top += block {
		n := min(block, len(p.Steps)-top)
		for j := range k {
			for t := range n {
				values[t] = float64(p.Values[(top+t)*k+j])
			}
			scales[j].toAll(column[:n], values[:n])
			for t, v := range column[:n] {
				data[(top+t)*k+j] = bounded(v)
			}
		}
	}
}

// bounded cuts back a z that is too large to compute with.
func bounded(z float64) float64 {
	if math.Abs(z) > maxZ {
		return math.Copysign(maxZ, z)
	}
	return z
}

// Standardise returns p.Z(p.Scales(0)) and each sensor's moments. It is faster, since it reads along the rows.
func (p Panel) Standardise() (z *mat.Dense, means, deviations []float64) {
	k := len(p.Sensors)
	z, means, deviations = mat.NewDense(len(p.Steps), k, nil), make([]float64, k), make([]float64, k)
	counts := make([]float64, k)
	for t := range p.Steps {
		for j, v := range p.Row(t) {
			if stats.Known(float64(v)) {
				means[j], counts[j] = means[j]+float64(v), counts[j]+1
			}
		}
	}
	for j := range means {
		means[j] /= max(counts[j], 1)
	}
	for t := range p.Steps {
		row := z.RawRowView(t)
		for j, v := range p.Row(t) {
			row[j] = float64(v) - means[j]
			if stats.Known(row[j]) {
				deviations[j] += row[j] * row[j]
			}
		}
	}
	for j, squares := range deviations {
		deviations[j] = stats.Deviation(means[j], squares/max(counts[j], 1))
	}
	for t := range p.Steps {
		floats.Div(z.RawRowView(t), deviations)
	}
	return z, means, deviations
}
