package statespace

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ekmcd/internal/linalg"
)

// Fit estimates a model of z, which has more than Order steps and columns of variance about 1. A first
// ridge regression on roughly filled gaps fills them properly for a second, in which steps with large
// innovations count less.
func Fit(z *mat.Dense) Model {
	trust, seen := coverage(z)
	m := regress(stack(roughFill(z)), trust, seen)
	stacked := stack(m.Smooth(z).Dense)
	weights := m.surprises(stacked)
	usual := linalg.Dot(weights, trust)/floats.Sum(trust) + 1e-12
	for t, surprise := range weights {
		weights[t] = 2 * trust[t] / (1 + surprise/usual)
	}
	return regress(stacked, weights, seen)
}

// coverage returns how far to trust each run of Order+1 steps, given that its gaps are only
// guesses, and the share of the trusted steps at which each sensor reported.
func coverage(z *mat.Dense) (trust, seen []float64) {
	steps, k := z.Dims()
	shares := make([]float64, steps)
	for t := range steps {
		for _, v := range z.RawRowView(t) {
			if !math.IsNaN(v) {
				shares[t] += 1 / float64(k)
			}
		}
		if math.IsNaN(z.At(t, 0)) {
			shares[t] *= 0.2 // the first sensor is the one that matters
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
		row, sum, n := filled.RawRowView(t), 0.0, 0.0
		for _, v := range row {
			if !math.IsNaN(v) {
				sum, n = sum+v, n+1
			}
		}
		if n > 0 {
			mean = sum / n
		}
		for j, v := range row {
			if math.IsNaN(v) {
				offsets[j] *= 0.8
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
	innovate := mat.NewDense(k, past+k, nil) // [−M I]
	// The ridge is in proportion to how much the sensors change in a step, so smooth series keep their detail.
	var change float64
	for j := past; j < past+k; j++ {
		change += (g.At(j, j) - 2*g.At(j, j-k) + g.At(j-k, j-k)) / (n * float64(k))
	}
	ridge := 8 * float64(k) * max(change, 1e-6)
	for i := range k {
		row := innovate.RawRowView(i)
		copy(row, g.RawRowView(past + i)[:past])
		l := linalg.Lower(past, g.At)
		for j := range past {
			switch {
			case j%k == i: // its own past
				l[j][j] += ridge * 0.05
			case j < past-k:
				l[j][j] += ridge * 2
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
	noise.Mul(linalg.Mul(innovate, g), innovate.T())
	noise.Scale(1/n, &noise)
	start := mat.DenseCopyOf(linalg.View(g, 0, past, 0, past))
	start.Scale(1/n, start)
	for j, share := range seen {
		// A filled gap has no noise of its own, and a short history overstates correlations.
		noise.Set(j, j, noise.At(j, j)*(1.01+float64(k)/n+0.5*(1-share)))
	}
	l, whiten := linalg.Lower(k, noise.At), mat.DenseCopyOf(innovate.T())
	l.Factor(1e-8)
	for j := range past + k {
		l.Forward(whiten.RawRowView(j))
	}
	start, _ = linalg.Inverse(start, 1e-6+0.05*change)
	return Model{start, linalg.Gram(mat.DenseCopyOf(whiten.T()), nil), linalg.Pack(whiten)}
}
