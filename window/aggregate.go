package window

import (
	"cmp"
	"math"
	"slices"

	"ekmcd/internal/angle"
)

// An Aggregate says how several readings of one sensor in one step become one value.
type Aggregate string

// The aggregates.
const (
	Mean Aggregate = "mean"
	Sum  Aggregate = "sum"
	Min  Aggregate = "min"
	Max  Aggregate = "max"
	Last Aggregate = "last"
	// CircularMean is for directions in degrees: that of 350 and 10 is 0. A single reading stays as it is.
	CircularMean Aggregate = "circular_mean"
)

// Valid reports whether a is one of the aggregates.
func (a Aggregate) Valid() bool {
	return slices.Contains([]Aggregate{Mean, Sum, Min, Max, Last, CircularMean}, a)
}

// Of returns the aggregate of at least one value. They are in time order.
func (a Aggregate) Of(values []float64) float64 {
	samples := make([]sample, len(values))
	for i, v := range values {
		samples[i].Value = v
	}
	return a.of(samples)
}

// of takes samples in time order, so that their order of arrival cannot change a rounding.
func (a Aggregate) of(samples []sample) float64 {
	byValue := func(p, q sample) int { return cmp.Compare(p.Value, q.Value) }
	switch a {
	case Min:
		return slices.MinFunc(samples, byValue).Value
	case Max:
		return slices.MaxFunc(samples, byValue).Value
	case Last:
		return samples[len(samples)-1].Value
	case CircularMean:
		return circularMean(samples)
	}
	var sum float64
	for _, s := range samples {
		sum += s.Value
	}
	if a == Sum {
		return sum
	}
	return sum / float64(len(samples))
}

// circularMean returns the last direction if they cancel out, and so have no mean.
func circularMean(samples []sample) float64 {
	var sines, cosines float64
	for _, s := range samples {
		sin, cos := angle.Vector(s.Value)
		sines, cosines = sines+sin, cosines+cos
	}
	if len(samples) == 1 || math.Hypot(sines, cosines) < 1e-9 {
		return samples[len(samples)-1].Value
	}
	return angle.Of(sines, cosines)
}
