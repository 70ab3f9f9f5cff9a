package ekmc

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/stat"

	"ekmcd/imputer/internal/fault"
	"ekmcd/imputer/internal/regress"
	"ekmcd/imputer/internal/series"
	"ekmcd/imputer/internal/spatial"
	"ekmcd/internal/stats"
)

// A site's other quantities say much about its target, above all beside the same quantities nearby: smoke that raises
// its PM10 over its neighbours' raises its PM2.5 too. But when a whole station goes dark, they go too. So a model
// has a second form for when they report, which is fitted and validated by itself.

const (
	withOthersInputs = 8   // of the target's own quantity; fewer than in the first form, to pay for the others
	minOtherOverlap  = 0.3 // of the labelled steps, at which another quantity must have a value
	minSkew          = 0.5 // of a concentration or a speed; a temperature that happens to stay above zero has less
)

// selectOthers returns a selection with the other quantities, or false if the target's site has none.
func selectOthers(s *spatial.Survey, from series.Source, labelled []int64, alone Selection) (Selection, bool) {
	target, own := alone.Sensors[0], alone.Sensors[:min(len(alone.Sensors), 1+withOthersInputs)]
	var candidates []int
	for quantity, kind := range s.Others {
		parts := []series.View{0}
		if kind == series.Direction {
			parts = []series.View{series.Sine, series.Cosine}
		}
		for _, part := range parts {
			for _, place := range []series.View{series.AtSite, series.Nearby} {
				candidates = append(candidates, series.Other{Quantity: quantity, View: place | part, Site: target}.Number())
			}
		}
	}
	sample := from.Panel(slices.Concat(own, candidates), stats.Spaced(labelled, SelectionSteps))
	usable := func(j int) bool {
		return stats.MeanOfKnown(sample.Column(j)).Weight >= minOtherOverlap*float64(len(sample.Steps))
	}
	chosen := Selection{Sensors: slices.Clone(own), Joint: alone.Joint}
	for atSite := len(own); atSite < len(sample.Sensors); atSite += 2 {
		if !usable(atSite) { // a quantity nearby says little without that at the site
			continue
		}
		chosen.Sensors = append(chosen.Sensors, sample.Sensors[atSite])
		if nearby := atSite + 1; usable(nearby) {
			chosen.Sensors = append(chosen.Sensors, sample.Sensors[nearby])
		}
	}
	return chosen, len(chosen.Sensors) > len(own)
}

// scalesWithOthers returns the scales of p's series, and erases the absurd values of its other quantities.
func scalesWithOthers(p series.Panel) []series.Scale {
	var others []series.Scale
	own, roots := series.OwnQuantity(p.Sensors), 0
	for j := own; j < len(p.Sensors); j++ {
		for _, t := range fault.AbsurdAmong(p.Column(j)) {
			series.Erase(p.Row(t)[j : j+1])
		}
		if o, _ := series.AsOther(p.Sensors[j]); o.View&series.Nearby == 0 { // the quantity nearby follows, with the same roots
			roots = leastRoots(p.Column(j))
		}
		others = append(others, series.NewScale(p.Column(j), roots))
	}
	roots = regress.ChooseRoots(p, others...)
	if !p.HasNegative() {
		roots = max(roots, leastRoots(p.Column(0)))
	}
	return append(p.Panel(p.Sensors[:own], p.Steps).Scales(roots), others...)
}

// leastRoots returns the roots that a quantity takes for being skewed, and coming near zero. What relates such a quantity to
// another is more a ratio than a difference, and a model that misses this fails in a season of low values.
func leastRoots(values []float64) int {
	values = slices.DeleteFunc(stats.Spaced(values, SelectionSteps), func(v float64) bool { return !stats.Known(v) })
	slices.Sort(values)
	if len(values) == 0 || values[0] < 0 || !(stat.Skew(values, nil) > minSkew) {
		return 0
	}
	switch lowestTenth, mean := values[len(values)/10], stat.Mean(values, nil); {
	case lowestTenth < mean/10:
		return 2
	case lowestTenth < mean/2:
		return 1
	}
	return 0
}

// SetWithOthers gives the model its second form, and finds what is usual for the other quantities, and which of them bound its estimates.
func (m *Model) SetWithOthers(form *Model) {
	m.WithOthers = form
	for _, column := range form.atSite() {
		form.channels = append(form.channels, form.learnChannel(column))
		if side := form.side(column); side != 0 {
			form.bounds = append(form.bounds, bound{column, side < 0})
		}
	}
}

// atSite returns the columns of the model's panel that are other quantities at the target's site.
func (m *Model) atSite() (columns []int) {
	for j, number := range m.Sensors {
		if o, ok := series.AsOther(number); ok && o.View&series.Nearby == 0 {
			columns = append(columns, j)
		}
	}
	return columns
}

// estimateByForm takes the second form wherever the site's other quantities report: at least half of them, by relevance.
func (m *Model) estimateByForm(recent series.History, first, last int64, estimate func(form *Model, first, last int64) []Estimate) []Estimate {
	form, estimates := m.WithOthers, make([]Estimate, last-first+1)
	p := form.screenedPanel(recent, first, last)
	columns, relevance := form.atSite(), form.Core.Relevance()
	reports := func(t int) bool {
		var balance float64
		for _, j := range columns {
			if stats.Known(float64(p.Row(t)[j])) {
				balance += relevance[j-1]
			} else {
				balance -= relevance[j-1]
			}
		}
		return balance > 0
	}
	for from := 0; from < len(estimates); {
		to := from + 1
		for to < len(estimates) && reports(to) == reports(from) {
			to++
		}
		chosen := m
		if reports(from) {
			chosen = form
		}
		copy(estimates[from:], estimate(chosen, first+int64(from), first+int64(to-1)))
		from = to
	}
	for _, b := range form.bounds {
		b.apply(estimates, p)
	}
	return estimates
}

// Best returns the form that did better in validation.
func (m *Model) Best() *Model { return cmp.Or(m.WithOthers, m) }
