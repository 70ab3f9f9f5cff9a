package statespace

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ekmcd/internal/linalg"
)

// Fit estimates a model of z, which has more than Order steps and columns of variance about 1. It
// alternates filling the gaps with a ridge regression, in which steps with large innovations count
// less, as under Student's t.
func Fit(z *mat.Dense) Model {
	steps, k := z.Dims()
	trust, seen := coverage(z)
	filled, weights := roughFill(z), trust
	var m Model
	for round := range 1 + 1 {
		if round > 0 {
			filled = m.Smooth(z).Dense
		}
		// Each row of stacked is Order+1 consecutive steps; rows overlap in memory.
		stacked := linalg.Sliding(filled.RawMatrix().Data, steps-Order, (Order+1)*k, k)
		if round > 0 {
			weights = m.temper(stacked, trust)
		}
		m = regress(linalg.Gram(stacked, weights), floats.Sum(weights), seen)
	}
	return m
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

// temper lowers the weight of the steps that surprise m more than most.
func (m Model) temper(stacked *mat.Dense, trust []float64) []float64 {
	pulled, weights := linalg.Mul(stacked, m.Move), make([]float64, len(trust))
	for t := range weights {
		weights[t] = max(linalg.Dot(pulled.RawRowView(t), stacked.RawRowView(t)), 0)
	}
	usual := linalg.Dot(weights, trust)/floats.Sum(trust) + 1e-12
	for t, surprise := range weights {
		weights[t] = trust[t] * math.Pow(0.5+0.5*surprise/usual, -0.5)
	}
	return weights
}

// regress makes a model from the Gram matrix of n stacked steps.
func regress(g *mat.Dense, n float64, seen []float64) Model {
	k := len(seen)
	past := Order * k
	innovate := mat.NewDense(k, past+k, nil) // [−M I]
	// The ridge is in proportion to how much the sensors change in a step, so smooth series keep their detail.
	var change float64
	for j := past; j < past+k; j++ {
		change += (g.At(j, j) - 2*g.At(j, j-k) + g.At(j-k, j-k)) / (n * float64(k))
	}
	ridge := 8.0 * float64(k) * math.Pow(max(change, 1e-6), 1.0)
	for i := range k {
		row := innovate.RawRowView(i)
		copy(row, g.RawRowView(past + i)[:past])
		l := linalg.Lower(past, g.At)
		for j := range past {
			switch {
			case j%k == i:
				l[j][j] += ridge * 0.05
			case j < past-k:
				l[j][j] += ridge * 2.0
			default:
				l[j][j] += ridge
			}
		}
		l.Factor(1e-9)
		l.Solve(row[:past])
		floats.Scale(-1, row)
		row[past+i] = 1
	}

	var noise, move mat.Dense
	noise.Mul(linalg.Mul(innovate, g), innovate.T())
	noise.Scale(1/n, &noise)
	start := mat.DenseCopyOf(linalg.View(g, 0, past, 0, past))
	start.Scale(1/n, start)
	for j, share := range seen {
		// A filled gap has no noise of its own, and a short history overstates correlations.
		noise.Set(j, j, noise.At(j, j)*(1+0.01+1.0*float64(k)/n+0.5*(1-share)))
	}
	precision, _ := linalg.Inverse(&noise, 1e-8)
	move.Mul(innovate.T(), linalg.Mul(precision, innovate))
	start, _ = linalg.Inverse(start, 1e-6+0.05*change)
	return Model{start, &move}
}
