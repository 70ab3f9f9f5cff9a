package imputer

import (
	"math"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const (
	day  = 24 * time.Hour
	week = 7 * day
	year = 8766 * time.Hour
)

// A cycle is what several sensors usually read at each time of a day, a week or a year.
type cycle struct {
	Period float64    // in steps
	Usual  *mat.Dense // a row for each slot of the period, a column for each sensor
}

// mainPeriod returns the steps in a day or, if a step is as long as that, in a year.
func mainPeriod(step time.Duration) float64 {
	if step < day {
		return float64(day) / float64(step)
	}
	return float64(year) / float64(step)
}

func phase(step int64, period float64) float64 {
	turns := float64(step) / period
	return turns - math.Floor(turns)
}

// fitCycles learns the cycles that the steps are long enough to show, and subtracts them from z.
func fitCycles(step time.Duration, steps []int64, z *mat.Dense) []cycle {
	var cycles []cycle
	weekly := float64(week) / float64(step)
	for _, c := range []struct{ period, slots float64 }{{mainPeriod(step), 24}, {weekly, 7 * 24}} {
		if slots := int(min(c.period, c.slots)); slots >= 2 && float64(len(steps)) >= 2*c.period {
			fitted := fitCycle(c.period, slots, steps, z)
			for t, s := range steps {
				fitted.add(z.RawRowView(t), s, -1)
			}
			cycles = append(cycles, fitted)
		}
	}
	return cycles
}

// fitCycle averages z by slot, separately over the even and the odd periods, and keeps as much of
// the averages as the two halves agree on. The share is the same for all sensors, or what they have
// in common would come to look like a difference between them.
func fitCycle(period float64, slots int, steps []int64, z *mat.Dense) cycle {
	_, k := z.Dims()
	c := cycle{period, mat.NewDense(slots, k, nil)}
	halves := make([][2]mean, slots*k)
	for t, step := range steps {
		half := int64(math.Floor(float64(step)/period)) & 1
		slot, next, share := c.slots(step)
		for j, v := range z.RawRowView(t) {
			if known(v) {
				halves[j*slots+slot][half].add(v, 1-share)
				halves[j*slots+next][half].add(v, share)
			}
		}
	}
	even, odd, both := make([]float64, slots), make([]float64, slots), make([]float64, slots)
	var agreed, total float64
	for j := range k {
		for s, h := range halves[j*slots:][:slots] {
			even[s], odd[s] = h[0].value(), h[1].value()
			both[s] = (h[0].sum + h[1].sum) / (h[0].weight + h[1].weight + 1e-3)
		}
		for _, x := range [][]float64{even, odd, both} {
			floats.AddConst(-floats.Sum(x)/float64(slots), x)
		}
		agreed, total = agreed+floats.Dot(even, odd), total+floats.Dot(both, both)
		c.Usual.SetCol(j, both)
	}
	share := min(max(agreed/(total+1e-12), 0), 1)
	c.Usual.Scale(share*share, c.Usual)
	return c
}

// slots returns the two slots that a step lies between, and the share of the second.
func (c cycle) slots(step int64) (slot, next int, share float64) {
	n, _ := c.Usual.Dims()
	at := phase(step, c.Period)*float64(n) + 1e-6 // a step that starts a slot must not round into the one before
	return int(at) % n, (int(at) + 1) % n, at - math.Floor(at)
}

// add adds factor times the usual values at a step to row.
func (c cycle) add(row []float64, step int64, factor float64) {
	slot, next, share := c.slots(step)
	floats.AddScaled(row, factor*(1-share), c.Usual.RawRowView(slot))
	floats.AddScaled(row, factor*share, c.Usual.RawRowView(next))
}
