package imputer

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ekmcd/internal/linalg"
)

const checkSize = 9 // a sensor and its neighbours

// A check is a joint Gaussian of a sensor and a few neighbours at one step, with what is usual for
// the sensor's departures from it. It is cheap enough to run for every sensor at every step, so it
// is what finds faults; it also stands in for a model that is not there yet.
type check struct {
	Size              int
	Sensors           [checkSize]int32 // the target first
	Means, Deviations [checkSize]float64
	Precision         precision

	Miss      float64 // the 95th percentile of a view's miss
	Bias      float64 // and of its running mean
	Low, High float64 // the sensor's range, but for outliers
	Motion    float64 // the usual change in the expected z from one step to the next
	// The chance that a reading equals the last: by pace, and by whether that one did too.
	Repeats [paces][2]float64

	Errors []float32 // an errorSample, in deviations
}

func (c *check) neighbours() []int32 { return c.Sensors[1:c.Size] }

// values returns those of the check's sensors in a row of the network.
func (c *check) values(row []float32) (values [checkSize]float32) {
	for j, sensor := range c.Sensors[:c.Size] {
		values[j] = float32(cell(row, int(sensor)))
	}
	return values
}

// A roughCheck is a check whose errors are not yet sorted, since another may take its place.
type roughCheck struct {
	check
	errors []float64
}

func (d *roughCheck) finished() check {
	sample := newErrorSample(d.errors)
	d.Errors = make([]float32, len(sample))
	for i, e := range sample {
		d.Errors[i] = float32(e)
	}
	return d.check
}

// newCheck fits a check to some rows of p, which ascend and in which the target has a value.
func newCheck(p panel, rows []int) *roughCheck {
	some := spaced(rows, 701)
	sample := panel{p.Sensors, pick(p.Steps, some), make([]float32, 0, len(some)*len(p.Sensors))}
	for _, t := range some {
		sample.Values = append(sample.Values, p.row(t)...)
	}
	d := &roughCheck{check: check{Size: len(p.Sensors)}}
	for j, sensor := range p.Sensors {
		d.Sensors[j] = int32(sensor)
	}
	d.fitGaussian(sample)
	d.errors = d.fitHabits(p, rows)
	return d
}

// fitGaussian weighs the steps as Student's t would, so that a minority of faults changes little.
func (c *check) fitGaussian(p panel) {
	z, means, deviations := standardised(p)
	copy(c.Means[:], means)
	copy(c.Deviations[:], deviations)
	n, k := z.Dims()
	trust := slices.Repeat([]float64{1}, n)
	for t := range n {
		if floats.HasNaN(z.RawRowView(t)) {
			trust[t] = 0.1
			fillWithMean(z.RawRowView(t))
		}
	}
	weights := slices.Clone(trust)
	var inverse *mat.Dense
	for round := range 4 {
		if round > 0 {
			pulled := linalg.Mul(z, inverse)
			for t := range weights {
				weights[t] = linalg.Dot(pulled.RawRowView(t), z.RawRowView(t))
			}
			usual := 2*median(weights) + 1e-9
			for t, distance := range weights {
				weights[t] = trust[t] / max(distance/usual, 1)
			}
		}
		sumToOne(weights)
		centre := linalg.Mul(mat.NewDense(1, n, weights), z).RawRowView(0)
		for t := range n {
			floats.Sub(z.RawRowView(t), centre)
		}
		for j, shift := range centre {
			c.Means[j] += shift * c.Deviations[j]
		}
		inverse, _ = linalg.Inverse(linalg.Gram(z, weights), 1e-4+0.01/float64(n))
	}
	for j := range k {
		copy(c.Precision[j*(j+1)/2:], inverse.RawRowView(j)[:j+1])
	}
}

// fitHabits learns what is usual for the target, from runs of consecutive rows spread over the history.
// It returns the errors in them.
func (c *check) fitHabits(p panel, rows []int) []float64 {
	const run, runs = 100, 15
	room := func() []float64 { return make([]float64, 0, min(len(rows), run*runs)) }
	values, errors, misses, biases, motions := room(), room(), room(), room(), room()
	for _, part := range spaced(slices.Collect(slices.Chunk(rows, run)), runs) {
		var bias float64
		var v view
		c.look(&v, p.row(part[0]))
		for _, t := range part {
			before := v.expected
			c.look(&v, p.row(t))
			values, errors = append(values, float64(p.row(t)[0])), append(errors, (v.z-v.expected)/v.deviation)
			bias += biasRate * (v.miss - bias)
			misses, biases = append(misses, math.Abs(v.miss)), append(biases, math.Abs(bias))
			motions = append(motions, math.Abs(v.expected-before))
		}
	}
	c.Miss, c.Bias = max(quantile(misses, 0.95), 1.5), max(quantile(biases, 0.95), 0.5)
	scratch := misses // which has served
	copy(scratch, values)
	c.Low, c.High = quantile(scratch, 0.02), quantile(scratch, 0.98)
	copy(scratch, motions)
	c.Motion = quantile(scratch, 0.5) + 1e-9
	c.fitRepeats(values, motions)
	return errors
}

// paces is how many degrees of the neighbours' motion are told apart: a coarse sensor repeats itself in a calm.
const paces = 4

func (c *check) pace(motion float64) int {
	pace, relative := 0, motion/c.Motion
	for _, limit := range [paces - 1]float64{0.25, 1, 3} {
		if relative > limit {
			pace++
		}
	}
	return pace
}

// rests reports whether a sound sensor may hold a value for any time: no rain, night, a free road.
func (c *check) rests(value float64) bool {
	return value == c.Low || value == c.High || value == 0 && c.Low <= 0
}

// fitRepeats takes consecutive values, and how far the expected z moved to each.
func (c *check) fitRepeats(values, motions []float64) {
	const counted = 8 // a long run may be a fault, so only its start counts
	var repeats [paces][2]mean
	run := 0
	for n := 1; n < len(values); n++ {
		before, repeated := run, 0.0
		if run = 0; values[n] == values[n-1] {
			run, repeated = before+1, 1
		}
		if before < counted && values[n-1] != 0 {
			repeats[c.pace(motions[n])][min(before, 1)].add(repeated, 1)
		}
	}
	// Where there is little to count, the chance of the case before stands in.
	const prior = 4
	first := 0.5
	for pace, r := range repeats {
		first = (r[0].sum + prior*first) / (r[0].weight + prior)
		again := (r[1].sum + prior*first) / (r[1].weight + prior)
		c.Repeats[pace] = [2]float64{max(first, 0.05), max(again, 0.05)}
	}
}
