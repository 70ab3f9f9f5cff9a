package window

import (
	"cmp"
	"math"
	"slices"
)

// A sample is a reading within a step.
type sample struct {
	nanos int64
	value float64
}

func byTime(a, b sample) int { return cmp.Compare(a.nanos, b.nanos) }

// A closedStep holds the readings of a step compactly, by sensor and then by time.
type closedStep struct {
	sensors []int32 // of each sample
	samples []sample
}

func newClosedStep(cells map[int][]sample, sensors int) closedStep {
	c := closedStep{make([]int32, 0, len(cells)), make([]sample, 0, len(cells))}
	for sensor := range sensors {
		for _, s := range cells[sensor] {
			c.sensors, c.samples = append(c.sensors, int32(sensor)), append(c.samples, s)
		}
	}
	return c
}

func (c closedStep) span(sensor int) (from, to int) {
	from, _ = slices.BinarySearch(c.sensors, int32(sensor))
	for to = from; to < len(c.sensors) && c.sensors[to] == int32(sensor); {
		to++
	}
	return from, to
}

// of returns a sensor's readings, which must not be changed.
func (c closedStep) of(sensor int) []sample {
	from, to := c.span(sensor)
	return c.samples[from:to]
}

// with replaces a sensor's readings. It moves those of every later sensor, which is cheap for the few
// that come late, but quadratic for a step that comes late as a whole and out of order.
func (c closedStep) with(sensor int, samples []sample) closedStep {
	from, to := c.span(sensor)
	return closedStep{
		slices.Replace(c.sensors, from, to, slices.Repeat([]int32{int32(sensor)}, len(samples))...),
		slices.Replace(c.samples, from, to, samples...),
	}
}

// Holds reports whether a step has closed and is among the revisable steps.
func (w *Window) Holds(step int64) bool {
	_, ok := w.closed[step]
	return ok
}

// Value returns what a sensor measured at a revisable step, or else NaN.
func (w *Window) Value(step int64, sensor int) float64 {
	if samples := w.closed[step].of(sensor); len(samples) > 0 {
		return w.config.Aggregate.of(samples)
	}
	return math.NaN()
}

// forgetThrough drops the closed steps up to this one. They are consecutive, and end before w.next.
func (w *Window) forgetThrough(last int64) {
	for step := w.next - int64(len(w.closed)); step <= last; step++ {
		delete(w.closed, step)
		w.revisions.touch(closedBlockOf(step))
		if len(w.closed) == 0 || closedBlockOf(step+1) != closedBlockOf(step) {
			delete(w.revisions.byBlock, closedBlockOf(step))
		}
	}
}
