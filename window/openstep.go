package window

import (
	"iter"
	"maps"
	"slices"
)

// An open step starts as a map in Open, so that the many steps of a clock that runs far ahead stay small.
// With [Config.Dense], once one in denseShare of the sensors have reported in it, its readings move to a
// denseStep, which is several times quicker. Open keeps the step, with a nil map.
const denseShare = 16

// A denseStep has the readings of an open step, by sensor.
type denseStep [][]sample

// newDenseStep gives every sensor room for one reading, in one allocation.
func newDenseStep(sensors int, readings map[int][]sample) denseStep {
	d, room := make(denseStep, sensors), make([]sample, sensors)
	for sensor := range d {
		d[sensor] = room[sensor : sensor : sensor+1]
	}
	for sensor, samples := range readings {
		d[sensor] = samples
	}
	return d
}

// openAt returns a sensor's readings in an open step.
func (w *Window) openAt(step int64, sensor int) []sample {
	if d := w.dense[step]; 0 <= sensor && sensor < len(d) {
		return d[sensor]
	}
	return w.Open[step][sensor]
}

// setOpen replaces a sensor's readings in a step that has not closed, and keeps the slice.
func (w *Window) setOpen(step int64, sensor int, samples []sample) {
	if d, ok := w.dense[step]; ok {
		if sensor >= len(d) {
			d = extended(d, sensor)
			w.dense[step] = d
		}
		d[sensor] = samples
		return
	}
	if w.Open[step] == nil {
		w.Open[step], w.first = map[int][]sample{}, min(w.first, step)
	}
	w.Open[step][sensor] = samples
	sensors := len(w.Mark.Voters)
	if w.config.Dense && denseShare*len(w.Open[step]) > sensors && len(w.dense) <= int(w.config.toleranceSteps()) {
		w.dense[step], w.Open[step] = newDenseStep(sensors, w.Open[step]), nil
	}
}

// openReadings yields the sensors that have reported in an open step, in ascending order, with their readings.
func (w *Window) openReadings(step int64) iter.Seq2[int, []sample] {
	return func(yield func(int, []sample) bool) {
		d, sparse := w.dense[step], w.Open[step]
		for sensor, samples := range d {
			if len(samples) > 0 && !yield(sensor, samples) {
				return
			}
		}
		for _, sensor := range slices.Sorted(maps.Keys(sparse)) {
			if !yield(sensor, sparse[sensor]) {
				return
			}
		}
	}
}

// allOpen returns the readings of the open steps, by step and sensor.
func (w *Window) allOpen() map[int64]map[int][]sample {
	all := maps.Clone(w.Open)
	for step := range w.dense {
		all[step] = maps.Collect(w.openReadings(step))
	}
	return all
}
