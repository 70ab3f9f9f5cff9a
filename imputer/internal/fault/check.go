// Package fault finds stuck, spiking and drifting sensors by comparing each with its neighbours.
//
// A [Check] says what a sensor should read, given the others at the same step. A [Screening] fits a
// check for each sensor and runs it over the history; a [Monitor] runs the same checks over the stream.
package fault

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ekmcd/imputer/internal/calibrate"
	"ekmcd/imputer/internal/series"
	"ekmcd/internal/linalg"
	"ekmcd/internal/stats"
)

// CheckSize counts a sensor and its eight neighbours: enough to outvote a faulty one, and cheap at every step.
const CheckSize = 9

const (
	gaussianSteps  = 701  // that the Gaussian is fitted on: many times its 54 parameters
	gaussianRounds = 4    // of reweighting, which changes little after the first few
	gappyWeight    = 0.1  // of a step in which some neighbours had to be filled in
	gaussianRidge  = 1e-4 // keeps the covariance invertible when two sensors read the same
	fewStepsRidge  = 0.01 // and more of it, over the steps, when those are few

	usualRuns, usualRunLength = 15, 100    // what is usual is learnt from runs, since a drift and a repeat need consecutive steps
	usualQuantile             = 0.95       // of the residuals: large, yet not set by the faults among them
	minResidual, minBias      = 1.5, 0.5   // in deviations, so that a very quiet history does not make every change a fault
	lowQuantile, highQuantile = 0.02, 0.98 // of the readings: their range without the spikes

	countedRepeats  = 8    // a long run may be a fault, so only its start counts
	repeatPrior     = 4    // the readings that the chance of the class before is worth
	minRepeatChance = 0.05 // so that no single repeat makes a fault
)

// motionLimits divide the neighbours' motion, over its median, into classes: a coarse sensor repeats itself in a calm.
var motionLimits = [...]float64{0.25, 1, 3}

// A Check is a joint Gaussian of a sensor and a few neighbours at one step, with what is usual for the
// sensor's residuals from it. It also estimates a sensor that has no model.
type Check struct {
	Size              int
	Sensors           [CheckSize]int32 // the target first
	Means, Deviations [CheckSize]float64
	Precision         Precision

	LargeResidual float64 // the usualQuantile of a prediction's residual
	LargeBias     float64 // and of its running mean
	Low, High     float64 // the sensor's range, but for outliers
	Motion        float64 // the median change in the expected z from one step to the next
	// The chance that a reading equals the last: by class of motion, and by whether that one did too.
	Repeats [len(motionLimits) + 1][2]float64

	Errors calibrate.Errors[float32] // in deviations

	amount bool // not saved: see [Screening.SetAmount]
}

// Neighbours returns the sensors that the target is compared with.
func (c *Check) Neighbours() []int32 { return c.Sensors[1:c.Size] }

// gather returns the values of the check's sensors.
func (c *Check) gather(value func(sensor int) float64) (values [CheckSize]float32) {
	for j, sensor := range c.Sensors[:c.Size] {
		values[j] = float32(value(int(sensor)))
	}
	return values
}

// values returns those of the check's sensors in a row of the network.
func (c *Check) values(row []float32) [CheckSize]float32 {
	return c.gather(func(sensor int) float64 { return series.Value(row, sensor) })
}

// A draft is a check whose errors are not yet sorted, since another may take its place.
type draft struct {
	Check
	errors []float64
}

func (d *draft) finish() Check {
	d.Errors = calibrate.NewErrors[float32](d.errors)
	return d.Check
}

// fitCheck fits a check to some rows of p, which ascend and in which the target has a value.
func fitCheck(p series.Panel, rows []int) *draft {
	d := &draft{Check: Check{Size: len(p.Sensors)}}
	for j, sensor := range p.Sensors {
		d.Sensors[j] = int32(sensor)
	}
	d.fitGaussian(p.Pick(stats.Spaced(rows, gaussianSteps)))
	d.errors = d.fitUsual(p, rows)
	return d
}

// fitGaussian weighs the steps as Student's t would, so that a minority of faults changes little.
func (c *Check) fitGaussian(p series.Panel) {
	z, means, deviations := p.Standardise()
	copy(c.Means[:], means)
	copy(c.Deviations[:], deviations)
	n, k := z.Dims()
	trust := slices.Repeat([]float64{1}, n)
	for t := range n {
		if floats.HasNaN(z.RawRowView(t)) {
			trust[t] = gappyWeight
			series.FillWithMean(z.RawRowView(t))
		}
	}
	weights := slices.Clone(trust)
	var inverse *mat.Dense
	for round := range gaussianRounds {
		if round > 0 { // steps beyond twice the median squared distance count less
			product := linalg.Mul(z, inverse)
			for t := range weights {
				weights[t] = linalg.Dot(product.RawRowView(t), z.RawRowView(t))
			}
			usual := 2*stats.Median(weights) + 1e-9
			for t, distance := range weights {
				weights[t] = trust[t] / max(distance/usual, 1)
			}
		}
		stats.SumToOne(weights)
		centre := linalg.Mul(mat.NewDense(1, n, weights), z).RawRowView(0)
		for t := range n {
			floats.Sub(z.RawRowView(t), centre)
		}
		for j, shift := range centre {
			c.Means[j] += shift * c.Deviations[j]
		}
		inverse, _ = linalg.Inverse(linalg.Gram(z, weights), gaussianRidge+fewStepsRidge/float64(n))
	}
	for j := range k {
		copy(c.Precision[j*(j+1)/2:], inverse.RawRowView(j)[:j+1])
	}
}

// fitUsual learns what is usual for the target, from runs of rows spread over the history. It returns the errors in them.
func (c *Check) fitUsual(p series.Panel, rows []int) []float64 {
	room := func() []float64 { return make([]float64, 0, min(len(rows), usualRuns*usualRunLength)) }
	values, errors, residuals, biases, motions := room(), room(), room(), room(), room()
	for _, run := range stats.Spaced(slices.Collect(slices.Chunk(rows, usualRunLength)), usualRuns) {
		var bias float64
		var v prediction
		c.predict(&v, p.Row(run[0]))
		for _, t := range run {
			before := v.expected
			c.predict(&v, p.Row(t))
			values, errors = append(values, p.Target(t)), append(errors, (v.z-v.expected)/v.deviation)
			bias += biasRate * (v.residual - bias)
			residuals, biases = append(residuals, math.Abs(v.residual)), append(biases, math.Abs(bias))
			motions = append(motions, math.Abs(v.expected-before))
		}
	}
	c.LargeResidual = max(stats.Quantile(residuals, usualQuantile), minResidual)
	c.LargeBias = max(stats.Quantile(biases, usualQuantile), minBias)
	c.Motion = stats.Median(motions) + 1e-9
	c.fitRepeats(values, motions)
	c.Low, c.High = stats.Quantile(values, lowQuantile), stats.Quantile(values, highQuantile)
	return errors
}

func (c *Check) motionClass(motion float64) (class int) {
	for _, limit := range motionLimits {
		if motion/c.Motion > limit {
			class++
		}
	}
	return class
}

// fitRepeats takes consecutive values, and how far the expected z moved to each.
func (c *Check) fitRepeats(values, motions []float64) {
	var repeats [len(c.Repeats)][2]stats.Mean
	run := 0
	for n := 1; n < len(values); n++ {
		before, repeated := run, 0.0
		run = 0
		if values[n] == values[n-1] {
			run, repeated = before+1, 1
		}
		if before < countedRepeats && values[n-1] != 0 {
			repeats[c.motionClass(motions[n])][min(before, 1)].Add(repeated, 1)
		}
	}
	// Where there is little to count, the chance of the class before stands in. The first starts from even odds.
	first := 0.5
	for class, r := range repeats {
		first = (r[0].Sum + repeatPrior*first) / (r[0].Weight + repeatPrior)
		again := (r[1].Sum + repeatPrior*first) / (r[1].Weight + repeatPrior)
		c.Repeats[class] = [2]float64{max(first, minRepeatChance), max(again, minRepeatChance)}
	}
}
