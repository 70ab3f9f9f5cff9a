package ekmc

import (
	"math"
	"slices"

	"ekmcd/imputer/internal/fault"
	"ekmcd/imputer/internal/series"
	"ekmcd/internal/stats"
)

// The second form relies on the site's other quantities, and nothing has screened those. So it compares each with
// what it did in the steps that the model has kept, and takes it for a gap while it is stuck or far from its neighbours.

const (
	maxOtherZ = 12 // beyond this, another quantity's value is absurd
	codeZ     = 4  // and beyond this, if it looks like an error code

	channelLookBack = 48   // steps before an estimate in which a fault is looked for
	offsetSteps     = 24   // that departures are averaged over, so that a lasting offset stands out from the noise
	largeQuantile   = 0.99 // of the departures: large, yet not set by a few faults among them
	faultFactor     = 3    // times a large departure. A local event is what the other quantity is there to show, so it must pass
	minOffset       = 1    // in z; a smaller offset does the estimates little harm
	minStuck        = 6    // equal readings in a row that are a fault, if they are also twice the longest run that was kept
)

// A channel is another quantity at the target's site, and what is usual for it.
type channel struct {
	column, nearby int // in the model's panel; nearby is -1 if the model lacks that series

	stuckRun     int     // so many equal readings in a row are a fault
	usual        float64 // its departure from the quantity nearby, in z
	maxDeparture float64 // from that, at one step
	maxOffset    float64 // and on average over offsetSteps
}

// learnChannel returns what is usual for a column of the model's panel.
func (m *Model) learnChannel(column int) channel {
	c := channel{column: column, nearby: -1, stuckRun: minStuck}
	for _, length := range runLengths(m.Kept.Column(column)) {
		c.stuckRun = max(c.stuckRun, 2*length)
	}
	if column+1 < len(m.Sensors) && !slices.Contains(m.atSite(), column+1) {
		c.nearby = column + 1
	}
	c.usual = quantileOfKnown(m.departures(c, m.Kept), 0.5)
	departures := m.departures(c, m.Kept)
	c.maxDeparture = faultFactor * max(quantileOfKnown(sizes(departures), largeQuantile), minOffset)
	c.maxOffset = max(faultFactor*quantileOfKnown(sizes(trailingMeans(departures)), largeQuantile), minOffset)
	return c
}

// departures returns how far a channel is from its usual place beside the quantity nearby, in each row; NaN where unknown.
func (m *Model) departures(c channel, p series.Panel) []float64 {
	if c.nearby < 0 {
		return slices.Repeat([]float64{math.NaN()}, len(p.Steps))
	}
	scale, departures := &m.Core.Scales[c.column], p.Column(c.column)
	for t, v := range departures {
		departures[t] = scale.To(v) - scale.To(float64(p.Row(t)[c.nearby])) - c.usual
	}
	return departures
}

// faultyRows says of each row of p, whose steps are consecutive, whether a channel is faulty there.
func (m *Model) faultyRows(c channel, p series.Panel) []bool {
	departures := m.departures(c, p)
	offsets, runs, faulty := trailingMeans(departures), runLengths(p.Column(c.column)), make([]bool, len(p.Steps))
	for t, departure := range departures {
		offset := math.Abs(offsets[t]) > c.maxOffset && math.Abs(departure) > c.maxOffset/2 // it ends as soon as the readings are back
		faulty[t] = runs[t] >= c.stuckRun || math.Abs(departure) > c.maxDeparture || offset
	}
	return faulty
}

// screenedPanel returns the model's panel from one step to another, with gaps for the faults of its other quantities.
func (m *Model) screenedPanel(recent series.History, first, last int64) series.Panel {
	if len(m.channels) == 0 {
		return recent.Panel(m.Sensors, stepsBetween(first, last))
	}
	p := recent.Panel(m.Sensors, stepsBetween(first-channelLookBack, last))
	m.eraseAbsurdOthers(p)
	for _, c := range m.channels {
		for t, faulty := range m.faultyRows(c, p) {
			if faulty {
				series.Erase(p.Row(t)[c.column : max(c.column, c.nearby)+1]) // the fault may be a neighbour's
			}
		}
	}
	return p.Slice(channelLookBack, len(p.Steps))
}

// eraseAbsurdOthers does so by the model's scales. The network's own values have been screened already.
func (m *Model) eraseAbsurdOthers(p series.Panel) {
	for j := series.OwnQuantity(p.Sensors); j < len(p.Sensors); j++ {
		for t := range p.Steps {
			v := float64(p.Row(t)[j])
			if z := math.Abs(m.Core.Scales[j].To(v)); z > maxOtherZ || z > codeZ && fault.LooksLikeCode(v) {
				series.Erase(p.Row(t)[j : j+1])
			}
		}
	}
}

// FaultyOthers returns the other quantities that the site reports at a step, but that the model takes for faulty.
func (m *Model) FaultyOthers(recent series.History, step int64) (quantities []int) {
	form := m.WithOthers
	if form == nil {
		return nil
	}
	sent, screened := recent.Panel(form.Sensors, []int64{step}).Row(0), form.screenedPanel(recent, step, step).Row(0)
	for _, c := range form.channels {
		if stats.Known(float64(sent[c.column])) && !stats.Known(float64(screened[c.column])) {
			o, _ := series.AsOther(form.Sensors[c.column])
			quantities = append(quantities, o.Quantity)
		}
	}
	return slices.Compact(quantities) // a direction is two channels
}

// runLengths returns, for each known value, the length of the run of equal ones that it is in. A gap does not end a run.
func runLengths(values []float64) []int {
	lengths := make([]int, len(values))
	var run []int
	endRun := func() {
		for _, t := range run {
			lengths[t] = len(run)
		}
		run = run[:0]
	}
	for t, v := range values {
		if !stats.Known(v) {
			continue
		}
		if len(run) > 0 && v != values[run[0]] {
			endRun()
		}
		run = append(run, t)
	}
	endRun()
	return lengths
}

// trailingMeans returns the mean of each value and those before it, over offsetSteps. One that is unknown counts as 0.
func trailingMeans(values []float64) []float64 {
	means := make([]float64, len(values))
	for t := range values {
		means[t] = stats.MeanOfKnown(values[max(t+1-offsetSteps, 0):t+1]).Sum / offsetSteps
	}
	return means
}

func sizes(values []float64) []float64 {
	sizes := make([]float64, len(values))
	for t, v := range values {
		sizes[t] = math.Abs(v)
	}
	return sizes
}

// quantileOfKnown returns 0 if no value is known. It changes its argument.
func quantileOfKnown(values []float64, p float64) float64 {
	return stats.Quantile(slices.DeleteFunc(values, math.IsNaN), p)
}
