package spatial

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"ekmcd/imputer/internal/calibrate"
	"ekmcd/imputer/internal/series"
	"ekmcd/internal/kriging"
	"ekmcd/internal/linalg"
	"ekmcd/internal/stats"
)

const (
	searchRounds = 2   // over all the parameters; the second corrects what the first chose before the others were set
	fillRounds   = 3   // of fitting the sensors' levels and the steps' in turn
	leastGain    = 0.5 // in standard errors over the sensors, that a change must gain, so that fewer are made by luck
)

// The effects that are tried. Slopes go from a hint to an exact law, as for air pressure, and curves from
// the slight one of that law to an inversion.
var (
	slopes    = []float64{0, 0.03, 0.3, 3, 30, 3000}
	curves    = []float64{0, 0.002, 0.05, 0.5}
	stretches = []float64{0, 0.1, 0.3, 1}
)

// A driftTrial is a sensor that is left out. It has the same neighbours at every step.
type driftTrial struct {
	leftOut
	neighbourhood kriging.Neighbourhood
}

// A driftSearch has the best estimator so far, and its error at each trial.
type driftSearch struct {
	trials []driftTrial
	loss   func(difference float64) float64
	best   DriftKriging
	losses []float64
}

// FitDrift chooses how to use the attributes, by leaving sensors out in turn. It returns nil if
// there are none, or if the survey's kriging does as well without them.
func (s *Survey) FitDrift(h series.Screened) *DriftKriging {
	if len(s.Attributes) == 0 {
		return nil
	}
	search := driftSearch{trials: s.driftTrials(h), loss: s.loss}
	if len(search.trials) < len(s.Attributes[0])+3 {
		return nil
	}
	var farthest, values []float64
	for _, t := range search.trials {
		farthest, values = append(farthest, t.at.Distance(t.sites[len(t.sites)-1])), append(values, targetValues([]leftOut{t.leftOut})...)
	}
	distance := stats.Median(farthest) + 1e-3
	search.best = DriftKriging{Scale: series.NewScale(values, 0), Drift: kriging.Drift{
		Variogram: kriging.Variogram{Range: distance, Nugget: assumedNugget}, Effects: s.noEffects(),
	}}
	search.losses = search.errors(&search.best)
	for range searchRounds {
		for i := range search.best.Drift.Effects {
			search.try(slopes, func(k *DriftKriging, v float64) { k.Drift.Effects[i].Slope = v })
			search.try(curves, func(k *DriftKriging, v float64) { k.Drift.Effects[i].Curve = v })
			search.try(stretches, func(k *DriftKriging, v float64) { k.Drift.Effects[i].Stretch = v })
		}
		search.try(nuggets, func(k *DriftKriging, v float64) { k.Drift.Nugget = v })
		search.try(ranges, func(k *DriftKriging, v float64) { k.Drift.Range = v * distance })
	}
	if slices.Min(values) >= 0 && !s.IsAmount() {
		search.try([]float64{1, series.MaxRoots}, func(k *DriftKriging, roots float64) { k.Scale = series.NewScale(values, int(roots)) })
	}
	if !clearlyLess(search.losses, search.errorsWithout(&s.Kriging)) {
		return nil
	}
	var errors, scatters []float64
	for _, t := range search.trials {
		solution := search.best.Drift.Solve(t.neighbourhood, nil)
		for _, row := range stats.Spaced(s.telling(t.rows), calibrationSteps) {
			z := scaled(&search.best.Scale, row)
			estimate, scatter := solution.Estimate(z[1:])
			errors, scatters = append(errors, z[0]-estimate), append(scatters, scatter)
		}
	}
	if len(errors) == 0 {
		return nil
	}
	search.best.ByScatter = calibrate.FitScatter(errors, scatters)
	return &search.best
}

func scaled(s *series.Scale, values []float64) []float64 {
	z := make([]float64, len(values))
	for i, v := range values {
		z[i] = s.To(v)
	}
	return z
}

// try sets one parameter to each of some values, and keeps the best if it is clearly better.
func (d *driftSearch) try(values []float64, set func(*DriftKriging, float64)) {
	best, least := d.best, d.losses
	for _, v := range values {
		k := d.best
		k.Drift.Effects = slices.Clone(k.Drift.Effects)
		set(&k, v)
		if losses := d.errors(&k); floats.Sum(losses) < floats.Sum(least) {
			best, least = k, losses
		}
	}
	if clearlyLess(least, d.losses) {
		d.best, d.losses = best, least
	}
}

// clearlyLess reports whether the errors a are less than the errors b of the same trials.
func clearlyLess(a, b []float64) bool {
	gain, deviation := stat.MeanStdDev(floats.SubTo(make([]float64, len(a)), b, a), nil)
	return gain > leastGain*deviation/math.Sqrt(float64(len(a)))
}

// errors returns the sum of the losses of each trial.
func (d *driftSearch) errors(k *DriftKriging) []float64 {
	losses := make([]float64, len(d.trials))
	for i, t := range d.trials {
		weights := k.Drift.Solve(t.neighbourhood, nil).Weights
		for _, row := range t.rows {
			estimate := linalg.Dot(weights, row[1:])
			if k.Scale.Roots > 0 {
				estimate = k.Scale.From(linalg.Dot(weights, scaled(&k.Scale, row[1:])))
			}
			losses[i] += d.loss(estimate - row[0])
		}
	}
	return losses
}

// errorsWithout is like errors, for kriging that does without the attributes.
func (d *driftSearch) errorsWithout(k *Kriging) []float64 {
	losses := make([]float64, len(d.trials))
	for i, t := range d.trials {
		n := min(len(t.sites), Neighbours)
		weights := k.weights(t.at, t.sites[:n])
		for _, row := range t.rows {
			z, _ := k.combine(weights, row[1:][:n])
			losses[i] += d.loss(k.Rules[0].Scale.From(z) - row[0])
		}
	}
	return losses
}

// driftTrials returns a sample of the sensors, each with a sample of its steps. A sensor whose
// attributes are all unknown is not among them: its errors would say nothing of their effects.
func (s *Survey) driftTrials(h series.Screened) (trials []driftTrial) {
	steps := stats.Spaced(h.Steps, s.leftOutSteps())
	described := slices.DeleteFunc(s.WithHistory(), func(sensor int) bool { return !slices.ContainsFunc(s.Attributes[sensor], stats.Known) })
	for _, sensor := range stats.Spaced(described, leftOutSensors) {
		near := s.Index.Nearest(sensor, driftNeighbours)
		p := h.Panel(append([]int{sensor}, near...), steps)
		near = slices.DeleteFunc(near, func(j int) bool { return len(p.Labelled(j)) == 0 })
		if rows := levelledRows(p.Panel(append([]int{sensor}, near...), steps)); len(rows) > 0 {
			trials = append(trials, driftTrial{leftOut{s.Sites[sensor], stats.Pick(s.Sites, near), rows}, s.neighbourhood(sensor, near)})
		}
	}
	return trials
}

// levelledRows is like filledRows, for sensors whose levels are far apart, so that their mean jumps
// when one goes dark. A dark neighbour is given its own level plus that of the step. Each must have a value.
func levelledRows(p series.Panel) (rows [][]float64) {
	columns := make([][]float64, len(p.Sensors))
	for j := range columns {
		columns[j] = p.Column(j)
	}
	ofSensor, ofStep := make([]stats.Mean, len(columns)), make([]stats.Mean, len(p.Steps))
	for range fillRounds {
		clear(ofSensor)
		eachKnown(columns, func(t, j int, v float64) { ofSensor[j].Add(v-ofStep[t].Value(), 1) })
		clear(ofStep)
		eachKnown(columns, func(t, j int, v float64) { ofStep[t].Add(v-ofSensor[j].Value(), 1) })
	}
	for _, t := range p.LabelledRows() {
		if ofStep[t].Weight == 0 {
			continue
		}
		row := make([]float64, len(columns))
		for j, column := range columns {
			row[j] = column[t]
			if !stats.Known(row[j]) {
				row[j] = ofSensor[j].Value() + ofStep[t].Value()
			}
		}
		rows = append(rows, row)
	}
	return rows
}

// eachKnown visits the values of all columns but the target's.
func eachKnown(columns [][]float64, visit func(t, j int, v float64)) {
	for j, column := range columns[1:] {
		for t, v := range column {
			if stats.Known(v) {
				visit(t, 1+j, v)
			}
		}
	}
}
