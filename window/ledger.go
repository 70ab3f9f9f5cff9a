package window

import (
	"cmp"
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
	to, _ = slices.BinarySearch(l.Sensors, int32(sensor)+1)
	return from, to
}

// samples returns a copy of a sensor's readings.
func (l ledger) samples(sensor int) []sample {
	from, to := l.span(sensor)
	return slices.Clone(l.Samples[from:to])
}

// with replaces a sensor's readings.
func (l ledger) with(sensor int, samples []sample) ledger {
	from, to := l.span(sensor)
	return ledger{
		slices.Replace(l.Sensors, from, to, slices.Repeat([]int32{int32(sensor)}, len(samples))...),
		slices.Replace(l.Samples, from, to, samples...),
	}
}
