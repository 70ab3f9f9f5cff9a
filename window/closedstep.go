package window

import (
	"iter"
	"maps"
	"slices"
)

// A closedStep holds the readings of a step compactly, by sensor and then by time.
type closedStep struct {
	sensors []int32 // of each sample
	samples []sample
	// late has all the readings of the sensors that have reported since those lists were made, and overrides them.
	late map[int][]sample
}

// lateShare limits late to one in so many of a step's readings. So a late reading costs the copying of
// about that many on average, however large the network.
const lateShare = 16

// newClosedStep takes the readings of each sensor, in ascending order.
func newClosedStep(readings iter.Seq2[int, []sample]) closedStep {
	var size int
	for _, samples := range readings {
		size += len(samples)
	}
	c := closedStep{sensors: make([]int32, 0, size), samples: make([]sample, 0, size)}
	for sensor, samples := range readings {
		c.add(sensor, samples)
	}
	return c
}

// add appends the readings of a sensor that comes after all those in the lists.
func (c *closedStep) add(sensor int, samples []sample) {
	for _, s := range samples {
		c.sensors, c.samples = append(c.sensors, int32(sensor)), append(c.samples, s)
	}
}

// span returns where the lists have a sensor's readings, or would have them.
func (c closedStep) span(sensor int) (from, to int) {
	from = search(c.sensors, int32(sensor))
	for to = from; to < len(c.sensors) && c.sensors[to] == int32(sensor); {
		to++
	}
	return from, to
}

// search returns the first position in a sorted list of sensors that has at least the given one. Most sensors
// report about equally often, so it looks around the proportional position before it searches the whole list.
func search(sensors []int32, sensor int32) int {
	const nearby = 16 // positions, which are one line of the processor's cache
	n := len(sensors)
	if n == 0 || sensor > sensors[n-1] {
		return n
	}
	density := float64(n) / float64(sensors[n-1]+1)
	guess := min(max(int(float64(sensor)*density), 0), n-1)
	guess = min(max(guess+int(float64(sensor-sensors[guess])*density), 0), n-1) // corrected by how far that was off
	for range nearby {
		switch {
		case sensors[guess] < sensor:
			guess++
		case guess > 0 && sensors[guess-1] >= sensor:
			guess--
		default:
			return guess
		}
	}
	at, _ := slices.BinarySearch(sensors, sensor)
	return at
}

// of returns a sensor's readings, which must not be changed.
func (c closedStep) of(sensor int) []sample {
	if samples, ok := c.late[sensor]; ok {
		return samples
	}
	from, to := c.span(sensor)
	return c.samples[from:to]
}

// with replaces a sensor's readings, and keeps the slice. c must not be used afterwards.
func (c closedStep) with(sensor int, samples []sample) closedStep {
	if c.late == nil {
		c.late = map[int][]sample{}
	}
	c.late[sensor] = samples
	if lateShare*len(c.late) > len(c.sensors) {
		return c.merged()
	}
	return c
}

// merged returns the step with all its readings in the lists. It does not change c.
func (c closedStep) merged() closedStep {
	if len(c.late) == 0 {
		return c
	}
	size := len(c.samples) + len(c.late)
	m, done := closedStep{sensors: make([]int32, 0, size), samples: make([]sample, 0, size)}, 0
	for _, sensor := range slices.Sorted(maps.Keys(c.late)) {
		from, to := c.span(sensor)
		m.sensors, m.samples = append(m.sensors, c.sensors[done:from]...), append(m.samples, c.samples[done:from]...)
		m.add(sensor, c.late[sensor])
		done = to
	}
	m.sensors, m.samples = append(m.sensors, c.sensors[done:]...), append(m.samples, c.samples[done:]...)
	return m
}
