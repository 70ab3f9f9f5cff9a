package ekmc

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"ekmcd/imputer/internal/series"
	"ekmcd/internal/stats"
)

// Validation says nothing about situations that it never met. In these, a model's own estimate gives way to
// a plainer one with a wider interval: a long blackout, a local event and, in slow.go, the steps between a slow sensor's readings.

const (
	validatedAge = 4                // steps into a blackout; few simulated ones are longer
	levelSteps   = 2 * series.Reach // over which the target's level is taken: long enough to average the weather out
	minLevel     = 24               // recent readings that give a better level than the kept ones
	// Changes over some steps count as independent only so many times further apart, since the weather has a long memory.
	// Few such make Student's t wide, up to that of the least degrees of freedom.
	independentAfter, minFreedom = 8, 2.5
	nearestInputs                = 3 // whose median says whether the target is inside an event; one alone could be at its edge
	minEventZ                    = 2 // by which inputs must stand out for the kept steps to be searched for the like
)

// A band is an estimate of z with the bounds of its interval.
type band struct{ z, lower, upper float64 }

// toward returns the band that is a share of the way to another.
func (b band) toward(other band, share float64) band {
	return band{b.z + share*(other.z-b.z), b.lower + share*(other.lower-b.lower), b.upper + share*(other.upper-b.upper)}
}

// blackoutAges returns how far row t of p is from the nearest earlier and later row with any value, up to [series.Reach].
// A later one counts only up to the row whole, whose own window has come. So live estimates do not jump when a blackout ends.
func blackoutAges(p series.Panel, t, whole int) (before, after int) {
	for before < series.Reach && (t < before || !p.HasAny(t-before)) {
		before++
	}
	for before > 0 && after < series.Reach && (t+after > whole || !p.HasAny(t+after)) {
		after++
	}
	return before, after
}

// usualZ returns the target's cycles at a step.
func (c *Core) usualZ(step int64) float64 {
	row := make([]float64, len(c.Scales))
	for _, cycle := range c.Cycles {
		cycle.Add(row, step, 1)
	}
	return row[0]
}

// A climate is how the target's z has departed from its cycles.
type climate struct {
	steps        []int64 // the kept ones
	departures   []float64
	mean, latest float64
}

// climate takes the latest level from the recent steps, if they have enough of the target's readings.
func (m *Model) climate(recent series.History) (c climate) {
	departures := func(p series.Panel) (steps []int64, all []float64) {
		for _, t := range p.LabelledRows() {
			steps, all = append(steps, p.Steps[t]), append(all, m.Core.Scales[0].To(p.Target(t))-m.Core.usualZ(p.Steps[t]))
		}
		return steps, all
	}
	c.steps, c.departures = departures(m.Kept)
	_, latest := departures(recent.Panel(m.Sensors[:1], recent.Steps))
	if len(latest) < minLevel {
		latest = c.departures
	}
	c.mean, c.latest = stats.MeanOfKnown(c.departures).Value(), stats.MeanOfKnown(latest[max(len(latest)-levelSteps, 0):]).Value()
	return c
}

// change returns half the width of an interval for the change in the departure over so many steps.
func (c climate) change(steps, level float64) float64 {
	span := float64(c.steps[len(c.steps)-1] - c.steps[0])
	var squares stats.Mean
	for t, later := 0, 0; later < len(c.steps); {
		if float64(c.steps[later]-c.steps[t]) < min(steps, span/2) {
			later++
			continue
		}
		d := c.departures[later] - c.departures[t]
		squares.Add(d*d, 1)
		t++
	}
	return math.Sqrt(squares.Value()) * distuv.StudentsT{Sigma: 1, Nu: max(span/(independentAfter*steps), minFreedom)}.Quantile((1+level)/2)
}

// inBlackout returns an estimate that is so many steps from the nearest values. Its interval is at least as wide as the
// target's own changes over such a time. At last it fades to the usual cycle, at a level between the latest and the mean.
func (c climate) inBlackout(b band, usual float64, before, after int, level float64) band {
	steps := float64(min(before, after))
	if max(before, after) < series.Reach { // a walk that is tied at both ends strays less
		steps = float64(before*after) / float64(before+after)
	}
	width := c.change(steps, level)
	b.lower, b.upper = min(b.lower, b.z-width), max(b.upper, b.z+width)
	low, high := usual+min(c.mean, c.latest), usual+max(c.mean, c.latest)
	return b.toward(band{(low + high) / 2, low - width, high + width}, series.Fade(float64(min(before, after))))
}

// inputsZ appends those of the inputs that reported in a row, the nearest first.
func (c *Core) inputsZ(row []float32, z []float64) []float64 {
	for j, v := range row[1:] {
		if stats.Known(float64(v)) {
			z = append(z, c.Scales[1+j].Bounded(float64(v)))
		}
	}
	return z
}

// standOut returns by how much the second highest z of the inputs in a row exceeds their median.
// One input alone may be at fault, but two make an event.
func (c *Core) standOut(row []float32, scratch []float64) float64 {
	z := c.inputsZ(row, scratch[:0])
	if len(z) < 2 {
		return 0
	}
	slices.Sort(z)
	return z[len(z)-2] - stats.QuantileOfSorted(z, 0.5)
}

// followEvent moves an estimate towards the nearest inputs if some inputs stand out more than in any kept step.
// The model has learnt how the whole area moves together, which says little about a plume. It gets there at half as much again.
func (m *Model) followEvent(b band, row []float32) band {
	c := m.Core
	size := c.standOut(row, make([]float64, 0, len(row)))
	if m.Amount || size < minEventZ || size <= m.keptStandOut() {
		return b
	}
	inputs := c.inputsZ(row, nil)
	highest := max(b.upper, slices.Max(inputs))
	z := max(stats.Median(inputs[:min(len(inputs), nearestInputs)]), b.z)
	return b.toward(band{z, b.lower, highest}, min(2*(size/m.keptStandOut()-1), 1))
}

// greatestStandOut returns that of the kept steps, and at least minEventZ.
func (m *Model) greatestStandOut() float64 {
	greatest, scratch := float64(minEventZ), make([]float64, 0, len(m.Sensors))
	for t := range m.Kept.Steps {
		greatest = max(greatest, m.Core.standOut(m.Kept.Row(t)[:series.OwnQuantity(m.Sensors)], scratch))
	}
	return greatest
}
