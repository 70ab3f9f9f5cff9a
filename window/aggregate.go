package window

import (
	"cmp"
	"slices"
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
)

// Valid reports whether a is one of the aggregates.
func (a Aggregate) Valid() bool { return slices.Contains([]Aggregate{Mean, Sum, Min, Max, Last}, a) }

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
