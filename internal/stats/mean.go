package stats

import "math"

// Known reports whether v is a value. NaN stands for a missing one.
func Known(v float64) bool { return !math.IsNaN(v) }

// A Mean is a running weighted mean.
type Mean struct{ Sum, Weight float64 }

// Add takes one more value.
func (m *Mean) Add(v, weight float64) { m.Sum, m.Weight = m.Sum+weight*v, m.Weight+weight }

// Value returns 0 if nothing was added.
func (m Mean) Value() float64 {
	if m.Weight == 0 {
		return 0
	}
	return m.Sum / m.Weight
}

// MeanOfKnown returns the mean of the known values of x. Its weight is their number.
func MeanOfKnown(x []float64) Mean {
	var sum, count float64 // these stay in registers, which a Mean would not
	for _, v := range x {
		if Known(v) {
			sum, count = sum+v, count+1
		}
	}
	return Mean{sum, count}
}

// Moments returns the mean and the [Deviation] of the known values of x.
func Moments(x []float64) (mean, deviation float64) {
	known, squares := MeanOfKnown(x), 0.0
	mean = known.Value()
	for _, v := range x {
		if Known(v) {
			squares += (v - mean) * (v - mean)
		}
	}
	return mean, Deviation(mean, Mean{squares, known.Weight}.Value())
}

// Deviation returns a standard deviation that is positive even for a constant series, and so safe to divide by.
func Deviation(mean, variance float64) float64 {
	return max(math.Sqrt(variance), 1e-6*math.Abs(mean), 1e-20)
}

// AbsoluteErrors returns |estimate − truth| for each pair.
func AbsoluteErrors(estimates, truths []float64) []float64 {
	errors := make([]float64, len(truths))
	for i := range errors {
		errors[i] = math.Abs(estimates[i] - truths[i])
	}
	return errors
}

// Indicator returns 1 for true and 0 for false, whose mean is a share.
func Indicator(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
