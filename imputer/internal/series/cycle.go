package series

import (
	"math"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ekmcd/internal/stats"
)

const (
	day  = 24 * time.Hour
	week = 7 * day
	year = 8766 * time.Hour

	// MinPeriods is how many periods it takes to learn a cycle: one to show it, and one to confirm it.
	MinPeriods = 2

	daySlots   = 24   // one an hour; finer slots would each have too few values
	emptySlot  = 1e-3 // the weight that draws a slot without values to zero
	slotMargin = 1e-6 // so that a step that starts a slot does not round into the one before
)

// A Cycle is what several sensors usually read at each time of a day, a week or a year.
type Cycle struct {
	Period float64    // in steps
	Usual  *mat.Dense // a row for each slot of the period, a column for each sensor
}

// MainPeriod returns the steps in a day or, if a step is as long as that, in a year.
func MainPeriod(step time.Duration) float64 {
	if step < day {
		return float64(day) / float64(step)
	}
	return float64(year) / float64(step)
}

// Phase returns how far a step is into its period, from 0 to 1.
func Phase(step int64, period float64) float64 {
	turns := float64(step) / period
	return turns - math.Floor(turns)
}

// RemoveCycles learns the cycles that the steps are long enough to show, and subtracts them from z.
func RemoveCycles(step time.Duration, steps []int64, z *mat.Dense) (cycles []Cycle) {
	weekly := float64(week) / float64(step)
	for _, c := range []struct{ period, slots float64 }{{MainPeriod(step), daySlots}, {weekly, 7 * daySlots}} {
		if slots := int(min(c.period, c.slots)); slots >= 2 && float64(len(steps)) >= MinPeriods*c.period {
			fitted := fitCycle(c.period, slots, steps, z)
			for t, s := range steps {
				fitted.Add(z.RawRowView(t), s, -1)
			}
			cycles = append(cycles, fitted)
		}
	}
	return cycles
}

// fitCycle averages z by slot, separately over the even and the odd periods, and keeps as much of
// the averages as the two halves agree on. The share is the same for all sensors, or what they have
// in common would come to look like a difference between them.
func fitCycle(period float64, slots int, steps []int64, z *mat.Dense) Cycle {
	_, k := z.Dims()
	c := Cycle{period, mat.NewDense(slots, k, nil)}
	halves := make([][2]stats.Mean, slots*k)
	for t, step := range steps {
		half := int64(math.Floor(float64(step)/period)) & 1
		slot, next, share := c.slots(step)
		for j, v := range z.RawRowView(t) {
			if stats.Known(v) {
				halves[j*slots+slot][half].Add(v, 1-share)
				halves[j*slots+next][half].Add(v, share)
			}
		}
	}
	even, odd, both := make([]float64, slots), make([]float64, slots), make([]float64, slots)
	var agreed, total float64
	for j := range k {
		for s, h := range halves[j*slots:][:slots] {
			even[s], odd[s] = h[0].Value(), h[1].Value()
			both[s] = (h[0].Sum + h[1].Sum) / (h[0].Weight + h[1].Weight + emptySlot)
		}
		for _, x := range [][]float64{even, odd, both} {
			fillEmptySlots(x, halves[j*slots:][:slots])
			floats.AddConst(-floats.Sum(x)/float64(slots), x)
		}
		agreed, total = agreed+floats.Dot(even, odd), total+floats.Dot(both, both)
		c.Usual.SetCol(j, both)
	}
	share := min(max(agreed/(total+1e-12), 0), 1)
	c.Usual.Scale(share*share, c.Usual)
	return c
}

// fillEmptySlots interpolates x round the period, at the times of day at which a slow sensor never reports.
func fillEmptySlots(x []float64, halves [][2]stats.Mean) {
	n := len(x)
	distance := func(slot, direction int) (d int) {
		for ; d < n; d++ {
			if h := halves[(slot+direction*d+n)%n]; h[0].Weight+h[1].Weight > emptySlot {
				break
			}
		}
		return d
	}
	var reported, repeated int
	for _, h := range halves {
		if h[0].Weight+h[1].Weight > emptySlot {
			reported++
		}
		if min(h[0].Weight, h[1].Weight) > emptySlot {
			repeated++
		}
	}
	if 2*reported > n || 2*repeated <= reported { // the empty slots are a gap, and no rhythm
		return
	}
	for slot := range x {
		if before, after := distance(slot, -1), distance(slot, 1); before > 0 && before < n {
			x[slot] = (float64(after)*x[(slot-before+n)%n] + float64(before)*x[(slot+after)%n]) / float64(before+after)
		}
	}
}

// slots returns the two slots that a step lies between, and the share of the second.
func (c Cycle) slots(step int64) (slot, next int, share float64) {
	n, _ := c.Usual.Dims()
	at := Phase(step, c.Period)*float64(n) + slotMargin
	return int(at) % n, (int(at) + 1) % n, at - math.Floor(at)
}

// Add adds factor times the usual values at a step to row.
func (c Cycle) Add(row []float64, step int64, factor float64) {
	slot, next, share := c.slots(step)
	floats.AddScaled(row, factor*(1-share), c.Usual.RawRowView(slot))
	floats.AddScaled(row, factor*share, c.Usual.RawRowView(next))
}
