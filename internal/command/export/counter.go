package export

import (
	"math"

	"ekmcd/internal/meter"
	"ekmcd/internal/stored"
)

const (
	// maxFalseFall is for how many steps a total can stay low and still be found to have only returned.
	maxFalseFall = 168
	// totalsBefore is how many steps before the range a counter is read from, so that no gain depends on where the range begins.
	totalsBefore = maxFalseFall + 1
)

// A fall is what looked like a reset.
type fall struct {
	step     int64
	from, to float64
}

// undoneBy reports whether a total only returns from the fall, as when a meter has sent 0 for some hours. It must come
// straight from the low total. A counter that is reset every day does that too, after a shower. So unless it is the next
// total, it must also be suspect, or near the one before the fall.
func (f fall) undoneBy(step int64, p stored.Point, last totals) bool {
	if f == (fall{}) || p.Value < f.from {
		return false
	}
	const near = 0.1 // of the fall
	slack := near * (f.from - f.to)
	return last.step == f.step ||
		step-f.step <= maxFalseFall && last.last.value <= f.to+slack && (p.Suspect || p.Value <= f.from+slack)
}

// totals are what a counter's next gain depends on. They outlast a period.
type totals struct {
	started    bool
	step       int64
	last       interval
	earlier    float64 // the total before the last
	wasSuspect bool    // the last total
	fall       fall    // the latest, until the total is back where it was
}

// A counter summarises running totals as what they gained. Within a run of totals without a reset, the gain is the last
// less the first. So only the errors of a run's two ends count, which are taken to be independent.
type counter struct {
	totals
	running      bool
	first        interval // of the current run
	sum          float64  // of the earlier runs' gains
	below, above float64  // the squared sizes of that sum's error
}

// precede takes a point before the first period.
func (c *counter) precede(step int64, p stored.Point) {
	c.add(step, step, p)
	*c = counter{totals: c.totals}
}

// add takes the total of a step, in a period that starts at the step first. It reports whether the gain since the
// last total is known and lies in the period.
func (c *counter) add(step, first int64, p stored.Point) (known bool) {
	reached := c.last.lower // an estimate may have passed the next reading
	if p.Imputed {
		reached = c.last.value // but never a later estimate
	}
	afterFalseRise := c.wasSuspect && p.Value >= c.earlier // the fall takes it back
	reset := c.started && meter.WasReset(reached, p.Value) && !afterFalseRise
	afterFalseFall := c.fall.undoneBy(step, p, c.totals)
	known = c.started && c.step >= first-1 && !reset && !afterFalseFall
	switch {
	case !known:
		c.endRun()
	case !c.running:
		c.running, c.first = true, c.last
	}
	switch {
	case reset:
		c.fall = fall{step, c.last.value, p.Value}
	case p.Value >= c.fall.from:
		c.fall = fall{}
	}
	c.totals = totals{
		started: true, step: step, last: interval{p.Value, p.Lower, p.Upper}, earlier: c.last.value, wasSuspect: p.Suspect, fall: c.fall,
	}
	return known
}

func (c *counter) endRun() {
	if !c.running {
		return
	}
	square := func(x float64) float64 { return x * x }
	c.running, c.sum = false, c.sum+c.last.value-c.first.value
	c.below += square(c.last.value-c.last.lower) + square(c.first.upper-c.first.value)
	c.above += square(c.last.upper-c.last.value) + square(c.first.value-c.first.lower)
}

// gain ends the period.
func (c *counter) gain() interval {
	c.endRun()
	return interval{c.sum, max(c.sum-math.Sqrt(c.below), min(c.sum, 0)), c.sum + math.Sqrt(c.above)}
}
