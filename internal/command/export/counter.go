package export

import (
	"math"

	"ekmcd/internal/meter"
	"ekmcd/internal/stored"
)

// totalsBefore is how many steps before the range a counter is read from: one to start from, and one to judge that one by.
const totalsBefore = 2

// totals are what a counter's next gain depends on. They outlast a period.
type totals struct {
	started bool
	step    int64
	last    interval
	earlier float64 // the total before the last
	// These are of the last total.
	wasReset, wasSuspect bool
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
	afterFalseFall := c.wasReset && p.Value >= c.earlier
	known = c.started && c.step >= first-1 && !reset && !afterFalseFall
	switch {
	case !known:
		c.endRun()
	case !c.running:
		c.running, c.first = true, c.last
	}
	c.totals = totals{
		started: true, step: step, last: interval{p.Value, p.Lower, p.Upper}, earlier: c.last.value, wasReset: reset, wasSuspect: p.Suspect,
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
