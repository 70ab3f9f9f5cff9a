// Package incomplete completes a step that has only some of a sensor's readings.
//
// The readings that are there give a value for the whole step. Its error is found by leaving the same
// readings out of the sensor's earlier steps. If few are there, it is blended with an estimate from other sensors.
package incomplete

import (
	"math"
	"time"

	"ekmcd/window"
)

// mostly is the share of its readings from which a step is completed from those alone.
// It is the usual rule for a valid hourly or daily mean in air-quality reporting.
const mostly = 0.75

// A Step is one sensor's readings from Start up to End, in time order.
type Step struct {
	Start, End time.Time
	Times      []time.Time
	Values     []float64
}

// Expected returns the fewest readings that a whole step of some length has.
func Expected(length, cadence time.Duration) int { return int(length / cadence) }

// Mostly reports whether a step with so many readings, and so many missing, has enough to stand for the whole.
func Mostly(readings, missing int) bool { return float64(readings) >= mostly*float64(readings+missing) }

// Missing returns how many readings a step that has at least one lacks. The sensor's readings just before and after
// the step are at the given times, which are zero if there are none. A reading that a clock's jitter has put on the
// other side of the step's edge is not missing.
func (s Step) Missing(cadence time.Duration, before, after time.Time) int {
	first, last := s.Times[0], s.Times[len(s.Times)-1]
	between := func(a, b time.Time) int { return max(int(math.Round(float64(b.Sub(a))/float64(cadence)))-1, 0) }
	// Jitter may have moved the readings that are there, so a place within half a cadence of an edge may be in the step.
	leading, trailing := int((first.Sub(s.Start)+cadence/2)/cadence), int((s.End.Sub(last)+cadence/2)/cadence)
	if !before.IsZero() {
		leading = min(leading, between(before, first))
	}
	if !after.IsZero() {
		trailing = min(trailing, between(last, after))
	}
	missing := leading + trailing
	for n := 1; n < len(s.Times); n++ {
		missing += between(s.Times[n-1], s.Times[n])
	}
	return max(min(missing, Expected(s.End.Sub(s.Start), cadence)-len(s.Times)), 0)
}

// Extrapolate returns a whole step's value, given the aggregate of the readings that are there.
func Extrapolate(a window.Aggregate, v float64, readings, missing int) float64 {
	if a == window.Sum {
		return v * float64(readings+missing) / float64(readings)
	}
	return v
}
