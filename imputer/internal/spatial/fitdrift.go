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
	searchRounds   = 2   // over all the parameters; the second corrects what the first chose before the others were set
	minDriftTrials = 5   // and one for each attribute; fewer sensors cannot show which of them are alike
	fillRounds     = 3   // of fitting the sensors' levels and the steps' in turn
	leastGain      = 0.5 // in standard errors over the sensors, that a change must gain, so that fewer are made by luck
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
	sensor        int
	inputs        []int
	neighbourhood kriging.Neighbourhood
}

// A driftSearch has the best estimator so far, and its error at each trial.
type driftSearch struct {
	trials   []driftTrial
	loss     func(difference float64) float64
	best     DriftKriging
	losses   []float64
	distance float64 // to the farthest neighbour, as a rule
}

// FitDrift chooses how to use the attributes, and how far to trust each sensor, by leaving sensors out
// in turn. It returns nil if the survey's kriging does as well without either.
func (s *Survey) FitDrift(h series.Screened) *DriftKriging {
	effects, learnsNoise := s.noEffects(), len(s.WithHistory()) <= maxNoiseSensors && !s.IsAmount() // a wet site is not a noisy one
	if len(effects) == 0 && !learnsNoise {
		return nil
	}
	d := driftSearch{trials: s.driftTrials(h, learnsNoise), loss: s.loss}
	if len(d.trials) < len(effects)+minDriftTrials {
		return nil
	}
	var farthest, values []float64
	for _, t := range d.trials {
		farthest, values = append(farthest, t.at.Distance(t.sites[len(t.sites)-1])), append(values, targetValues([]leftOut{t.leftOut})...)
	}
	d.distance = stats.Median(farthest) + 1e-3
	d.best = DriftKriging{Scale: series.NewScale(values, 0), Drift: kriging.Drift{
		Variogram: kriging.Variogram{Range: d.distance, Nugget: assumedNugget}, Effects: effects,
	}}
	if len(effects) == 0 && d.learnNoise(d.best, len(s.Sites)) == nil {
		return nil
	}
	d.losses = d.errors(&d.best)
	for range searchRounds {
		d.tryEffects()
		d.tryVariograms()
	}
	if learnsNoise {
		d.tryNoise(len(s.Sites))
	}
	gain := leastGain
	if len(effects) == 0 {
		if d.best.Noise == nil {
			return nil
		}
		gain = noiseGain
	}
	if slices.Min(values) >= 0 && !s.IsAmount() {
		d.try([]float64{1, series.MaxRoots}, func(k *DriftKriging, roots float64) { k.Scale = series.NewScale(values, int(roots)) })
	}
	if !clearlyLess(d.losses, d.errorsWithout(&s.Kriging), gain) {
		return nil
	}
	return d.calibrated(s.Network)
}

func (d *driftSearch) tryEffects() {
	for i := range d.best.Drift.Effects {
		d.try(slopes, func(k *DriftKriging, v float64) { k.Drift.Effects[i].Slope = v })
		d.try(curves, func(k *DriftKriging, v float64) { k.Drift.Effects[i].Curve = v })
		d.try(stretches, func(k *DriftKriging, v float64) { k.Drift.Effects[i].Stretch = v })
	}
}

func (d *driftSearch) tryVariograms() {
	d.try(nuggets, func(k *DriftKriging, v float64) { k.Drift.Nugget = v })
	d.try(ranges, func(k *DriftKriging, v float64) { k.Drift.Range = v * d.distance })
}

// calibrated returns the best estimator with the errors that it makes on the trials, or nil if they tell nothing.
func (d *driftSearch) calibrated(n Network) *DriftKriging {
	k := d.best
	var errors, scatters []float64
	for _, t := range d.trials {
		solution := k.Drift.Solve(t.neighbourhood, k.noiseOf(t.inputs))
		for _, row := range stats.Spaced(n.telling(t.rows), calibrationSteps) {
			z := scaled(&k.Scale, row)
			estimate, scatter := solution.Estimate(z[1:])
			errors, scatters = append(errors, z[0]-estimate), append(scatters, scatter)
		}
	}
	if len(errors) == 0 {
		return nil
	}
	k.ByScatter = calibrate.FitScatter(errors, scatters)
	return &k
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
	if clearlyLess(least, d.losses, leastGain) {
		d.best, d.losses = best, least
	}
}

// clearlyLess reports whether the errors a are less than the errors b of the same trials, by so many standard errors.
func clearlyLess(a, b []float64, standardErrors float64) bool {
	gain, deviation := stat.MeanStdDev(floats.SubTo(make([]float64, len(a)), b, a), nil)
	return gain > standardErrors*deviation/math.Sqrt(float64(len(a)))
}

// errors returns the sum of the losses of each trial.
func (d *driftSearch) errors(k *DriftKriging) []float64 {
	losses := make([]float64, len(d.trials))
	for i, t := range d.trials {
		weights := k.Drift.Solve(t.neighbourhood, k.noiseOf(t.inputs)).Weights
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

// driftTrials returns all the sensors or a sample of them, each with a sample of its steps. A sensor whose
// attributes are all unknown is not among them: its errors would say nothing of their effects.
func (s *Survey) driftTrials(h series.Screened, all bool) (trials []driftTrial) {
	steps := stats.Spaced(h.Steps, s.leftOutSteps())
	described := slices.DeleteFunc(s.WithHistory(), func(sensor int) bool {
		return len(s.Attributes) > 0 && !slices.ContainsFunc(s.Attributes[sensor], stats.Known)
	})
	if !all {
		described = stats.Spaced(described, leftOutSensors)
	}
	for _, sensor := range described {
		near := s.Index.Nearest(sensor, driftNeighbours)
		p := h.Panel(append([]int{sensor}, near...), steps)
		near = slices.DeleteFunc(near, func(j int) bool { return len(p.Labelled(j)) == 0 })
		if rows := levelledRows(p.Panel(append([]int{sensor}, near...), steps)); len(rows) > 0 {
			trials = append(trials, driftTrial{leftOut{s.Sites[sensor], stats.Pick(s.Sites, near), rows}, sensor, near, s.neighbourhood(sensor, near)})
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
