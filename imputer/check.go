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
	Sensors   []int // the target first
	Scales    []scale
	Precision [checkSize][checkSize]float64
	Errors    errorSample // in deviations

	Miss      float64 // the 95th percentile of a view's miss
	Bias      float64 // and of its running mean
	Low, High float64 // the sensor's range, but for outliers
	Motion    float64 // the usual change in the expected z from one step to the next
	// The chance that a reading equals the last: by pace, and by whether that one did too.
	Repeats [paces][2]float64
}

// A view is what the neighbours say about the target at one step.
type view struct {
	z                   float64 // what it read
	expected, deviation float64
	witnesses           int     // neighbours that reported
	strangeness         float64 // how unusual their readings are among themselves; about 1 is usual
}

// miss returns the target's departure from what is expected, in deviations. It is discounted when the
// neighbours are in disarray or far from their means, as in an event that they share.
func (v view) miss() float64 { return (v.z - v.expected) / v.tolerance() }

func (v view) tolerance() float64 {
	return v.deviation * max(1, v.strangeness/1.5, math.Abs(v.expected)/1.5)
}

// view takes the values of the check's sensors, in their order.
func (c *check) view(values []float32) view {
	var z [checkSize]float64
	k, p := len(c.Sensors), c.Precision
	v := view{z: c.Scales[0].to(float64(values[0]))}
	for j := 1; j < k; j++ {
		if known(float64(values[j])) {
			z[j] = c.Scales[j].to(float64(values[j]))
			v.witnesses++
			continue
		}
		row := p[j] // a dark neighbour is marginalised out
		for a := range k {
			for b, share := 0, row[a]/row[j]; b < k; b++ {
				p[a][b] -= share * row[b]
			}
		}
	}
	var energy float64
	for a := 1; a < k; a++ {
		v.expected -= p[0][a] * z[a] / p[0][0]
		for b := 1; b < k; b++ {
			energy += z[a] * p[a][b] * z[b]
		}
	}
	v.deviation = 1 / math.Sqrt(p[0][0])
	v.strangeness = math.Sqrt(max(energy-p[0][0]*v.expected*v.expected, 0) / float64(max(v.witnesses, 1)))
	return v
}

// values returns those of the check's sensors in a row of the network.
func (c *check) values(row []float32) (values [checkSize]float32) {
	for j, sensor := range c.Sensors {
		values[j] = float32(cell(row, sensor))
	}
	return values
}

// newCheck fits a check to some rows of p, which ascend and in which the target has a value.
func newCheck(p panel, rows []int) *check {
	sample := panel{Sensors: p.Sensors}
	for _, t := range spaced(rows, 701) {
		sample.Steps, sample.Values = append(sample.Steps, p.Steps[t]), append(sample.Values, p.row(t)...)
	}
	c := &check{Sensors: p.Sensors, Scales: sample.scales(0)}
	c.fitGaussian(sample)
	c.fitHabits(p, rows)
	return c
}

// fitGaussian weighs the steps as Student's t would, so that a minority of faults changes little.
func (c *check) fitGaussian(p panel) {
	z := p.standardise(c.Scales)
	n, k := z.Dims()
	trust := slices.Repeat([]float64{1}, n)
	for t := range n {
		if floats.HasNaN(z.RawRowView(t)) {
			trust[t] = 0.1
			fillWithMean(z.RawRowView(t))
		}
	}
	weights := slices.Clone(trust)
	var precision *mat.Dense
	for round := range 4 {
		if round > 0 {
			pulled := linalg.Mul(z, precision)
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
			c.Scales[j].Mean += shift * c.Scales[j].Deviation
		}
		precision, _ = linalg.Inverse(linalg.Gram(z, weights), 1e-4+0.01/float64(n))
	}
	for j := range k {
		copy(c.Precision[j][:], precision.RawRowView(j))
	}
}

// fitHabits learns what is usual for the target, from runs of consecutive rows spread over the history.
func (c *check) fitHabits(p panel, rows []int) {
	const run = 100
	var values, errors, misses, biases, motions []float64
	for _, part := range spaced(slices.Collect(slices.Chunk(rows, run)), 15) {
		var bias float64
		before := c.view(p.row(part[0]))
		for _, t := range part {
			v := c.view(p.row(t))
			values, errors = append(values, float64(p.row(t)[0])), append(errors, (v.z-v.expected)/v.deviation)
			bias += biasRate * (v.miss() - bias)
			misses, biases = append(misses, math.Abs(v.miss())), append(biases, math.Abs(bias))
			motions, before = append(motions, math.Abs(v.expected-before.expected)), v
		}
	}
	c.Errors = newErrorSample(errors)
	c.Miss, c.Bias = max(quantile(misses, 0.95), 1.5), max(quantile(biases, 0.95), 0.5)
	c.Low, c.High = quantile(slices.Clone(values), 0.02), quantile(slices.Clone(values), 0.98)
	c.Motion = median(motions) + 1e-9
	c.fitRepeats(values, motions)
}

// paces is how many degrees of the neighbours' motion are told apart: a coarse sensor repeats itself in a calm.
const paces = 4

func (c *check) pace(motion float64) int {
	pace, _ := slices.BinarySearch([]float64{0.25, 1, 3}, motion/c.Motion)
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
