package window

import (
	"cmp"
	"math"
	"slices"
)

// A sample is a reading within a step.
type sample struct {
	Nanos int64
	Value float64
}

func byTime(a, b sample) int { return cmp.Compare(a.Nanos, b.Nanos) }

// A ledger holds the readings of a closed step compactly, by sensor and then by time.
type ledger struct {
	Sensors []int32
	Samples []sample
}

func newLedger(cells map[int][]sample, sensors int) ledger {
	l := ledger{make([]int32, 0, len(cells)), make([]sample, 0, len(cells))}
	for sensor := range sensors {
		for _, s := range cells[sensor] {
			l.Sensors, l.Samples = append(l.Sensors, int32(sensor)), append(l.Samples, s)
		}
	}
	return l
}

func (l ledger) span(sensor int) (from, to int) {
	from, _ = slices.BinarySearch(l.Sensors, int32(sensor))
	for to = from; to < len(l.Sensors) && l.Sensors[to] == int32(sensor); {
		to++
	}
	return from, to
}

// samples returns a sensor's readings, which must not be changed.
func (l ledger) samples(sensor int) []sample {
	from, to := l.span(sensor)
	return l.Samples[from:to]
}

// with replaces a sensor's readings. It moves those of every later sensor, which is cheap for the few
// that come late, but quadratic for a step that comes late as a whole and out of order.
func (l ledger) with(sensor int, samples []sample) ledger {
	from, to := l.span(sensor)
	return ledger{
		slices.Replace(l.Sensors, from, to, slices.Repeat([]int32{int32(sensor)}, len(samples))...),
		slices.Replace(l.Samples, from, to, samples...),
	}
}

// Holds reports whether a step has closed and is within the horizon.
func (w *Window) Holds(step int64) bool {
	_, ok := w.closed[step]
	return ok
}

// Value returns what a sensor measured at a closed step within the horizon, or else NaN.
func (w *Window) Value(step int64, sensor int) float64 {
	if samples := w.closed[step].samples(sensor); len(samples) > 0 {
		return w.config.Aggregate.of(samples)
	}
	return math.NaN()
}

// forgetThrough drops the closed steps up to this one. They are consecutive, and end before Next.
func (w *Window) forgetThrough(last int64) {
	for step := w.Next - int64(len(w.closed)); step <= last; step++ {
		delete(w.closed, step)
		if w.revisions.touch(ledgerBlock(step)); len(w.closed) == 0 || ledgerBlock(step+1) != ledgerBlock(step) {
			delete(w.revisions.byBlock, ledgerBlock(step))
		}
	}
}
