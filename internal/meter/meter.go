// Package meter goes between a counter's running totals and what it gains in each step. Models know only the gains.
package meter

import (
	"cmp"
	"math"
	"slices"
)

// Gain returns what a counter gained in a step, from its totals at the two steps before and at that step.
// It is NaN if the last two are not both known, at a reset or a rollover, and when the total only returns from a false one.
func Gain(earlier, before, total float64) float64 {
	if total < before || before < earlier && earlier <= total {
		return math.NaN()
	}
	return total - before
}

// A Total is a reading or an estimate of a counter.
type Total struct {
	Step   int64
	Value  float64
	Spread Spread // of an estimate, since the last reading
}

// Totals ascend by step.
type Totals []Total

// Sorted puts totals in order, in place. Of those of one step, it keeps the last.
func Sorted(totals []Total) Totals {
	slices.Reverse(totals)
	slices.SortStableFunc(totals, func(a, b Total) int { return cmp.Compare(a.Step, b.Step) })
	return slices.CompactFunc(totals, func(a, b Total) bool { return a.Step == b.Step })
}

func (t Totals) search(step int64) (int, bool) {
	return slices.BinarySearchFunc(t, step, func(t Total, step int64) int { return cmp.Compare(t.Step, step) })
}

// Set adds a total, or replaces that of its step.
func (t *Totals) Set(total Total) {
	if at, found := t.search(total.Step); found {
		(*t)[at] = total
	} else {
		*t = slices.Insert(*t, at, total)
	}
}

// At returns the total at a step, or NaN.
func (t Totals) At(step int64) float64 {
	if at, found := t.search(step); found {
		return t[at].Value
	}
	return math.NaN()
}

// Gain returns the gain at a step, or NaN.
func (t Totals) Gain(step int64) float64 { return Gain(t.At(step-2), t.At(step-1), t.At(step)) }

// Before returns the totals before a step.
func (t Totals) Before(step int64) Totals {
	at, _ := t.search(step)
	return t[:at]
}

func (t Totals) last() (last Total, ok bool) {
	if len(t) == 0 {
		return last, false
	}
	return t[len(t)-1], true
}

// A Meter has the totals from which one counter's estimates go on.
type Meter struct {
	Readings  Totals // at least the last one before each gap
	Estimates Totals // as they were last written
}

// Forget drops the totals before a step, except for the last two of each sort.
func (m *Meter) Forget(step int64) {
	for _, t := range []*Totals{&m.Readings, &m.Estimates} {
		*t = (*t)[max(len(t.Before(step))-2, 0):]
	}
}

// Rate returns the mean gain between the last two Readings before a step, or 0 if they give none.
func (m *Meter) Rate(step int64) float64 {
	r := m.Readings.Before(step)
	if len(r) < 2 {
		return 0
	}
	from, to := r[len(r)-2], r[len(r)-1]
	return max(to.Value-from.Value, 0) / float64(to.Step-from.Step)
}
