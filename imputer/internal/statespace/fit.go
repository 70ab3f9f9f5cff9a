package statespace

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ekmcd/internal/linalg"
	"ekmcd/internal/stats"
)

const (
	darkTargetWeight = 0.2 // of a step at which the first sensor is dark, since the model is made to estimate that one
	offsetDecay      = 0.8 // in each step of a gap, so that the first guess nears the step's mean within about ten

	ridgePerSensor = 8    // more sensors mean more coefficients, and so need more shrinkage
	ownRidge       = 0.05 // factor for a sensor's own past, which says most about it
	olderRidge     = 2    // factor for the other sensors' older step, which says least

	noiseMargin  = 1.01 // keeps N definite where two sensors move as one
	missingNoise = 0.5  // is added for a sensor that never reported, and less in proportion for the others
	startRidge   = 0.05 // keeps the covariance of the first steps definite, as a share of a step's change
)

// Fit estimates a model of z, which has more than Order steps and columns of variance about 1. It fits twice, by
// ridge regression: first with rough guesses in the gaps, and then with the first model's estimates there.
// The second fit gives less weight to steps with large innovations.
func Fit(z *mat.Dense) Model {
	trust, seen := completeness(z)
	m := regress(stack(roughFill(z)), trust, seen)
	stacked := stack(&m.Smooth(z).Dense)
	weights := m.innovationSizes(stacked)
	usual := linalg.Dot(weights, trust)/floats.Sum(trust) + 1e-12
	for t, size := range weights {
		weights[t] = 2 * trust[t] / (1 + size/usual)
	}
	return regress(stacked, weights, seen)
}

// completeness returns how far to trust each run of Order+1 steps, given that its gaps are only
// guesses, and the share of the trusted steps at which each sensor reported.
func completeness(z *mat.Dense) (trust, seen []float64) {
	steps, k := z.Dims()
	shares := make([]float64, steps)
	for t := range steps {
		for _, v := range z.RawRowView(t) {
			if !math.IsNaN(v) {
				shares[t] += 1 / float64(k)
			}
		}
		if math.IsNaN(z.At(t, 0)) {
			shares[t] *= darkTargetWeight
		}
	}
	trust, seen = make([]float64, steps-Order), make([]float64, k)
	for t := range trust {
		trust[t] = 1e-6 + floats.Prod(shares[t:t+Order+1])
		for j, v := range z.RawRowView(t + Order) {
			if !math.IsNaN(v) {
				seen[j] += trust[t]
			}
		}
	}
	floats.Scale(1/floats.Sum(trust), seen)
	return trust, seen
}

// roughFill gives each gap the mean of its step plus the sensor's fading last difference from that.
func roughFill(z *mat.Dense) *mat.Dense {
	filled := mat.DenseCopyOf(z)
	steps, k := z.Dims()
	mean, offsets := 0.0, make([]float64, k)
	for t := range steps {
		row := filled.RawRowView(t)
		if known := stats.MeanOfKnown(row); known.Weight > 0 {
			mean = known.Value()
		}
		for j, v := range row {
			if math.IsNaN(v) {
				offsets[j] *= offsetDecay
				row[j] = mean + offsets[j]
			} else {
				offsets[j] = v - mean
			}
		}
	}
	return filled
}

// regress makes a model from weighted, stacked steps.
func regress(stacked *mat.Dense, weights, seen []float64) Model {
	g, n := linalg.Gram(stacked, weights), floats.Sum(weights)
	k := len(seen)
	past := Order * k
	toInnovation := mat.NewDense(k, past+k, nil) // [−M I]
	// The ridge is in proportion to how much the sensors change in a step, so smooth series keep their detail.
	var change float64
	for j := past; j < past+k; j++ {
		change += (g.At(j, j) - 2*g.At(j, j-k) + g.At(j-k, j-k)) / (n * float64(k))
	}
	ridge := ridgePerSensor * float64(k) * max(change, 1e-6)
	for i := range k {
		row := toInnovation.RawRowView(i)
		copy(row, g.RawRowView(past + i)[:past])
		l := linalg.Lower(past, g.At)
		for j := range past {
			switch {
			case j%k == i:
				l[j][j] += ridge * ownRidge
			case j < past-k:
				l[j][j] += ridge * olderRidge
			default:
				l[j][j] += ridge
			}
		}
		l.Factor(1e-9)
		l.Solve(row[:past])
		floats.Scale(-1, row)
		row[past+i] = 1
	}

	var noise mat.Dense
	noise.Mul(linalg.Mul(toInnovation, g), toInnovation.T())
	noise.Scale(1/n, &noise)
	start := mat.DenseCopyOf(linalg.View(g, 0, past, 0, past))
	start.Scale(1/n, start)
	for j, share := range seen {
		// A filled gap has no noise of its own, and a short history overstates correlations.
		noise.Set(j, j, noise.At(j, j)*(noiseMargin+float64(k)/n+missingNoise*(1-share)))
	}
	l, whiten := linalg.Lower(k, noise.At), linalg.Transpose(toInnovation)
	l.Factor(1e-8)
	for j := range past + k {
		l.Forward(whiten.RawRowView(j))
	}
	start, _ = linalg.Inverse(start, 1e-6+startRidge*change)
	return Model{start, linalg.Gram(linalg.Transpose(whiten), nil), linalg.Pack(whiten)}
}
