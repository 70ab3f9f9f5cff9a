package window

import (
	"cmp"
	"iter"
	"maps"
	"math"
	"slices"
	"time"
)

// A Step is a closed step.
type Step struct {
	Index  int64
	Values []float64 // by sensor; NaN where dark
	// Stray says that the step lies so long before the first ones that the grid does not start with it.
	Stray bool
}

// A strayStep holds the readings of a stray step, by sensor.
type strayStep struct {
	index   int64
	samples map[int][]sample
}

// Close closes the next step, if its time has come. Steps close in order and without holes, unless
// event time jumps by more than 10,000 steps.
func (w *Window) Close() (Step, bool) {
	if !w.usable() {
		return Step{}, false
	}
	limit := max(w.config.firstOpen(w.Mark.time()), w.Through+1)
	// Stray steps and jumps are judged by the readings' times alone, not by stored time. A replay meets a
	// silence all at once and a live daemon gradually, and both must close the same steps.
	reached := w.config.firstOpen(w.Mark.Base)
	if !w.Started {
		first, ok := w.firstReported()
		if !ok || first >= limit {
			return Step{}, false
		}
		if w.Through == never && first < reached-int64(w.config.Horizon)-w.config.toleranceSteps() {
			w.stray = strayStep{first, maps.Collect(w.openReadings(first))}
			return Step{first, w.take(first), true}, true
		}
		w.Begin(first)
	}
	if w.Next >= limit {
		return Step{}, false
	}
	if w.Silent > w.config.Horizon && w.Through == never {
		if first, ok := w.firstReported(); ok && first-w.Next > maxJump && reached-w.Next > maxJump {
			w.forgetThrough(w.Next - 1)
			w.Next = min(first, reached-1)
		}
	}

	step := w.Next
	w.Silent++
	if _, reported := w.Open[step]; reported {
		w.Silent = 0
	}
	w.closed[step] = newClosedStep(w.openReadings(step))
	w.revisions.touch(closedBlockOf(step))
	w.Next++
	w.forgetThrough(step - int64(w.config.Horizon))
	return Step{Index: step, Values: w.take(step)}, true
}

func (w *Window) firstReported() (int64, bool) {
	if len(w.Open) == 0 {
		return 0, false
	}
	if w.first == never {
		w.first = slices.Min(slices.Collect(maps.Keys(w.Open)))
	}
	return w.first, true
}

// take removes an open step and returns its values.
func (w *Window) take(step int64) []float64 {
	values := slices.Repeat([]float64{math.NaN()}, len(w.Mark.Voters))
	for sensor, samples := range w.openReadings(step) {
		values[sensor] = w.config.Aggregate.of(samples)
		w.openSteps[sensor]--
	}
	delete(w.Open, step)
	delete(w.dense, step)
	if step == w.first {
		w.first = never
	}
	return values
}

// A sample is a reading within a step.
type sample struct {
	Nanos int64
	Value float64
}

func byTime(a, b sample) int { return cmp.Compare(a.Nanos, b.Nanos) }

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

// Count returns how many of a sensor's readings in a step the window has. It has those of the open and the
// revisable steps, of the stray step that has just closed, and of the last older step that the sensor reported for.
func (w *Window) Count(step int64, sensor int) int { return len(w.samplesAt(step, sensor)) }

// Readings yields the time and value of each reading that [Window.Count] counts, in time order.
func (w *Window) Readings(step int64, sensor int) iter.Seq2[time.Time, float64] {
	return func(yield func(time.Time, float64) bool) {
		for _, s := range w.samplesAt(step, sensor) {
			if !yield(time.Unix(0, s.Nanos), s.Value) {
				return
			}
		}
	}
}

func (w *Window) samplesAt(step int64, sensor int) []sample {
	if !w.Started && step == w.stray.index && w.stray.samples != nil {
		return w.stray.samples[sensor]
	}
	return w.remembered(Admission{Step: step, Late: w.Started && step < w.Next}, sensor)
}

// Last returns a sensor's latest reading in a revisable step, if it has one.
func (w *Window) Last(step int64, sensor int) (t time.Time, value float64, ok bool) {
	samples := w.closed[step].of(sensor)
	if len(samples) == 0 {
		return t, 0, false
	}
	last := samples[len(samples)-1]
	return time.Unix(0, last.Nanos), last.Value, true
}

// forgetThrough drops the closed steps up to this one. They are consecutive, and end before w.next.
func (w *Window) forgetThrough(last int64) {
	for step := w.Next - int64(len(w.closed)); step <= last; step++ {
		delete(w.closed, step)
		w.revisions.touch(closedBlockOf(step))
		if len(w.closed) == 0 || closedBlockOf(step+1) != closedBlockOf(step) {
			delete(w.revisions.byBlock, closedBlockOf(step))
		}
	}
}
