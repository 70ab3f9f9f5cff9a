package ekmc

import (
	"math"
	"slices"
	"sync"

	"ekmcd/imputer/internal/calibrate"
	"ekmcd/imputer/internal/series"
	"ekmcd/imputer/internal/temporal"
	"ekmcd/internal/linalg"
	"ekmcd/internal/stats"
)

const (
	warmUpSteps = 8 // before an estimate, in which the autoregression forgets how it began
	anchorDays  = 2 // on each side, whose readings at the same time of day are anchors too
	// Volatility weighs each step by this times the nearer one, until what is left is a negligible share.
	volatilityDecay, negligibleShare = 0.75, 0.02
)

// anchorRanks say which of the target's readings on each side are anchors: the nearest few, then ever fewer, to bound the cost.
var anchorRanks = []int{0, 1, 2, 4, 8, 14}

// A Model estimates its target from its inputs. It never changes.
type Model struct {
	Method          string
	Sensors         []int // the target, then its inputs
	Core            *Core
	Weights         []float64                 // of each member
	Autocorrelation calibrate.Autocorrelation // of the ensemble's residual
	Calibrations    []Calibration             // by how many steps early an estimate is, up to H
	Levels          *LevelModel               // nil without levels
	Coverage        calibrate.CoverageTest
	WithOthers      *Model    // its second form, if that is better while the site's other quantities report
	bounds          []bound   // of a second form; they follow from Kept, and are not saved
	channels        []channel // likewise

	Amount  bool         // whether its estimates are means, and never negative
	Through int64        // the last step that it was fitted on
	Steps   int          // how many steps that was
	Error   float64      // its mean absolute error in validation, without the target's own readings
	Skipped []int        // the sensors that would have been inputs, had they been reporting
	Kept    series.Panel // its last labelled steps, for when the history has moved on

	// What estimates need to know of Kept is found when first asked for.
	keptStandOut     func() float64
	keptInterpolator func() (temporal.Interpolator, bool)
}

// SetKept gives a new model its kept steps.
func (m *Model) SetKept(p series.Panel) {
	m.Kept, m.keptStandOut, m.keptInterpolator = p, sync.OnceValue(m.greatestStandOut), sync.OnceValues(m.learnInterpolator)
}

// A Calibration turns evidence into an estimate with an interval.
type Calibration struct {
	Blend  calibrate.Blend
	Errors calibrate.ErrorModel
}

// An Estimate is like the public imputer.Estimate.
type Estimate struct {
	Value, Lower, Upper float64
	Method              string
	Levels              []float64
}

// Estimate returns estimates for the steps from first to last, of whose windows the last h steps are still to come.
func (m *Model) Estimate(recent series.History, first, last int64, h int, level float64) []Estimate {
	estimate := func(form *Model, first, last int64) []Estimate {
		estimates := form.estimate(recent, first, last, min(h, len(m.Calibrations)-1), level)
		form.interpolateSlow(estimates, recent, first, level)
		return estimates
	}
	if m.WithOthers == nil {
		return estimate(m, first, last)
	}
	return m.estimateByForm(recent, first, last, estimate)
}

func stepsBetween(first, last int64) []int64 {
	steps := make([]int64, last-first+1)
	for i := range steps {
		steps[i] = first + int64(i)
	}
	return steps
}

func (m *Model) estimate(recent series.History, first, last int64, h int, level float64) []Estimate {
	from, to := m.extent(recent, first, last)
	from -= int64(h)
	p, scale, c := m.screenedPanel(recent, from, to), &m.Core.Scales[0], &m.Calibrations[h]
	steps := p.Steps
	floor := math.Inf(-1)
	if m.Amount || scale.Roots > 0 && !p.HasNegative() {
		floor = 0
	}
	low, high := c.Errors.Errors.Bounds(level)
	climate := sync.OnceValue(func() climate { return m.climate(recent) })
	whole := len(steps) - 1 - 2*m.Core.Lag // extent ends L steps after the newest
	estimates := make([]Estimate, last-first+1)
	for i, e := range m.evidence(p, int(first-from), int(last-from), h) {
		t, z := int(first-from)+i, c.Blend.Z(e)
		size := c.Errors.Size(e, z)
		own := band{z, z + low*size, z + high*size}
		b := m.followEvent(own, p.Row(t)[:series.OwnQuantity(m.Sensors)])
		if before, after := blackoutAges(p, t, whole); min(before, after) > validatedAge {
			b = climate().inBlackout(b, m.Core.usualZ(steps[t]), before, after, level)
		}
		estimates[i] = Estimate{max(scale.From(b.z), floor), max(scale.From(b.lower), floor), max(scale.From(b.upper), floor), m.Method, nil}
		if m.Amount && scale.Mean == 0 {
			estimates[i].Lower, estimates[i].Upper = 0, max(estimates[i].Upper, firstWetFactor*estimates[i].Value)
		}
		if m.Levels != nil && b == own {
			estimates[i].Levels = m.Levels.Field.Chances(m.Levels.caseOf(z, size, p.Row(t)))
		}
	}
	return estimates
}

// extent returns the steps to look at. With none of the target's readings in reach, a few suffice,
// as long as some inputs reported in them.
func (m *Model) extent(recent series.History, first, last int64) (from, to int64) {
	from, to = first-warmUpSteps, last
	var read []int
	near, foundInputs := recent.Between(first-series.Reach, last+series.Reach), false
	for t, step := range slices.Backward(near.Steps) {
		reported := func(sensor int) bool { return near.Has(t, sensor) }
		if step < first && !foundInputs && slices.ContainsFunc(m.Sensors, reported) {
			from, foundInputs = min(from, step), true
		}
		if reported(m.Sensors[0]) {
			read = append(read, int(step-first))
		}
		to = max(to, step)
	}
	slices.Reverse(read)
	if a := anchors(0, read, m.Core.Period); len(a) > 0 {
		from = min(from, first+int64(a[0]))
	}
	return from - int64(margin(m.Core.Lag)), to + int64(m.Core.Lag)
}

// anchors returns the rows, among those where the target has a reading, that say most about its residual in row t.
func anchors(t int, read []int, period float64) (rows []int) {
	at, _ := slices.BinarySearch(read, t)
	for _, n := range anchorRanks {
		if at-1-n >= 0 {
			rows = append(rows, read[at-1-n])
		}
		if at+n < len(read) {
			rows = append(rows, read[at+n])
		}
	}
	for days := 1.0; period >= 2 && days*period <= series.Reach && days <= anchorDays; days++ {
		for _, row := range []int{t - int(days*period), t + int(days*period)} {
			if _, ok := slices.BinarySearch(read, row); ok {
				rows = append(rows, row)
			}
		}
	}
	slices.Sort(rows)
	return slices.Compact(rows)
}

// evidence returns that of rows first to last of p, which are at least L from its ends. If they are
// h steps early, the members that can do so estimate them from the window h steps before, which is whole.
func (m *Model) evidence(p series.Panel, first, last, h int) []calibrate.Evidence {
	c := m.Core
	p = trim(p, last, c.Lag)
	f, _ := filledPanels.Get().(*filledPanel)
	defer filledPanels.Put(f)
	p.ZTo(f.observed, c.Scales)
	c.fill(f, p.Steps)
	c.Dynamics.Resmooth(&f.smoothed)

	// The ensemble runs on the rows themselves, and on their anchors.
	read := slices.DeleteFunc(p.LabelledRows(), func(t int) bool { return t < c.Lag || t >= len(p.Steps)-c.Lag })
	var rows []int
	anchorsOf := make([][]int, last-first+1)
	for i := range anchorsOf {
		anchorsOf[i] = anchors(first+i, read, c.Period)
		rows = append(append(rows, first+i), anchorsOf[i]...)
	}
	slices.Sort(rows)
	rows = slices.Compact(rows)
	ensemble, disagreement := m.runEnsemble(f, rows, first, last, h)

	relevance, all := c.Relevance(), make([]calibrate.Evidence, len(anchorsOf))
	for i, anchors := range anchorsOf {
		t := first + i
		residuals := make([]float64, len(anchors))
		var own stats.Mean
		for n, a := range anchors {
			residuals[n] = f.observed.At(a, 0) + f.usual.At(a, 0) - ensemble[a]
			own.Add(math.Abs(residuals[n]), 1/math.Abs(float64(a-t)))
		}
		correction, unexplained := m.Autocorrelation.Interpolate(t, anchors, residuals)
		all[i] = calibrate.Evidence{
			Ensemble: correction + ensemble[t], Unexplained: unexplained,
			StateSpace: f.smoothed.At(t, 0) + f.usual.At(t, 0), Variance: f.smoothed.Variance(t),
			OwnResidual: own.Value(), Disagreement: disagreement[i],
		}
		all[i].Volatility, all[i].DarkShare = f.volatility(t, relevance)
	}
	return all
}

// runEnsemble returns the ensemble's z by the rows of f, for the given ones. Those from first to last are
// estimated h steps early, and it also returns how far the first two members disagree at each. The others are anchors.
func (m *Model) runEnsemble(f *filledPanel, rows []int, first, last, h int) (z, disagreement []float64) {
	c := m.Core
	z, disagreement = make([]float64, len(f.steps)), make([]float64, last-first+1)
	x := c.designIn(&f.x, f, rows)
	isAnchor := func(t int) bool { return t < first || t > last }

	// The rows that are not in the cache move to the top of x.
	uncached, keys := make([]int, 0, len(rows)), make([]uint64, len(rows))
	for n, t := range rows {
		var cached bool
		if isAnchor(t) {
			keys[len(uncached)] = anchorKey(x.RawRowView(n), m.Weights)
			z[t], cached = c.anchors.get(keys[len(uncached)])
		}
		if !cached {
			x.SetRow(len(uncached), x.RawRowView(n))
			uncached = append(uncached, t)
		}
	}

	estimates := c.estimates(linalg.View(x, 0, len(uncached), 0, x.RawMatrix().Cols))
	for n, t := range uncached {
		if isAnchor(t) {
			z[t] = m.combine(estimates, n)
			c.anchors.add(keys[n], z[t])
			continue
		}
		if h > 0 && t-h >= c.Lag {
			for k, each := range c.Members {
				if ahead := each.Ahead(h); ahead != nil {
					estimates[k][n] = ahead.Predict(c.design(f, []int{t - h}))[0]
				}
			}
		}
		z[t], disagreement[t-first] = m.combine(estimates, n), math.Abs(estimates[0][n]-estimates[1][n])
	}
	return z, disagreement
}

// combine returns the ensemble's z in row n of the members' estimates.
func (m *Model) combine(estimates [][]float64, n int) (z float64) {
	for k, w := range m.Weights {
		z += w * estimates[k][n]
	}
	return z
}

// trim drops the rows at the end of p that are wholly dark, and so tell nothing, except for the windows
// of the given row and of the target's readings.
func trim(p series.Panel, row, lag int) series.Panel {
	end := row + lag + 1
	for t := len(p.Steps) - 1; t > row; t-- {
		if stats.Known(p.Target(t)) {
			end = max(end, t+lag+1)
			break
		}
		if t >= end && p.HasAny(t) {
			end = t + 1
		}
	}
	return p.Slice(0, min(end, len(p.Steps)))
}

// volatility returns how much the inputs change from step to step around row t, and the share that is dark there.
func (f *filledPanel) volatility(t int, relevance []float64) (volatility, dark float64) {
	for j, v := range f.observed.RawRowView(t)[1:] {
		if !stats.Known(v) {
			dark += relevance[j]
		}
	}
	var change stats.Mean
	visit := func(row int, weight float64) {
		if row < 1 || row >= len(f.steps) {
			return
		}
		before := f.observed.RawRowView(row - 1)[1:]
		for j, v := range f.observed.RawRowView(row)[1:] {
			if d := v - before[j]; stats.Known(d) {
				change.Add(math.Abs(d), weight*relevance[j])
			}
		}
	}
	for d, weight := 0, 1.0; d < len(f.steps) && weight > negligibleShare*change.Weight; d, weight = d+1, volatilityDecay*weight {
		visit(t-d, weight)
		visit(t+1+d, weight)
	}
	return change.Value(), dark
}
