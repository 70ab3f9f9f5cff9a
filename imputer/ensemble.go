package imputer

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ekmcd/imputer/internal/kernel"
	"ekmcd/internal/linalg"
)

// A member is one estimator of the ensemble with its factors frozen. Most are completions, whose
// features are their kernel's followed by x. One without a kernel is linear in x.
type member struct {
	Kernel   *kernel.Nystrom
	Readouts [][]float64 // ŷ(t+h) = Readouts[h]ᵀ[k(x); x]
	Preimage *preimage   // instead of both
	Share    float64     // its weight among the members, unless validation sets that
}

// features returns [k(x); x] for each row of x.
func (m member) features(x *mat.Dense) *mat.Dense {
	if m.Kernel == nil {
		return x
	}
	n, d := x.Dims()
	f := mat.NewDense(n, len(m.Kernel.Norms)+d, nil)
	m.setFeatures(f, x)
	return f
}

func (m member) setFeatures(dst, x *mat.Dense) {
	n, d := x.Dims()
	landmarks := len(m.Kernel.Norms)
	m.Kernel.Compare(linalg.View(dst, 0, n, 0, landmarks), x)
	linalg.View(dst, 0, n, landmarks, landmarks+d).Copy(x)
}

// predict returns the member's estimate of the step h after each row of x.
func (m member) predict(x *mat.Dense, h int) []float64 {
	y := make([]float64, x.RawMatrix().Rows)
	if m.Preimage == nil {
		linalg.MulVec(y, m.features(x), m.Readouts[h])
		return y
	}
	for i := range y {
		y[i] = m.Preimage.predict(x.RawRowView(i))
	}
	return y
}

// columnWeights returns what an error in z costs at each step, and θ: that, falling with the error
// of a first fit. So the squared loss approaches the absolute error, and outliers teach little.
func columnWeights(y, fitted []float64, s *scale) (cost, theta []float64) {
	cost, theta = make([]float64, len(y)), make([]float64, len(y))
	for i := range y {
		theta[i] = math.Abs(y[i] - fitted[i])
	}
	usual := median(theta) + 1e-9
	for i, miss := range theta {
		recency := 1 + math.Exp(-float64(len(y)-i)/(0.15*float64(len(y)))) // sites change slowly
		cost[i] = recency * math.Sqrt(s.slope(fitted[i]))                  // halfway to the sensor's own units
		theta[i] = cost[i] / max(miss/usual, 1)
	}
	floats.Scale(float64(len(y))/floats.Sum(cost), cost)
	floats.Scale(float64(len(y))/floats.Sum(theta), theta)
	return cost, theta
}

// mix returns weights for the members, summing to 1, that lower the absolute error of their
// estimates of y. They start from prior, and move from it only as far as the evidence goes.
func mix(estimates [][]float64, y, cost, prior []float64) []float64 {
	weights := slices.Clone(prior)
	loss := func(w []float64) float64 {
		var sum float64
		for i := range y {
			miss := y[i]
			for m := range w {
				miss -= w[m] * estimates[m][i]
			}
			sum += cost[i] * math.Abs(miss)
		}
		moved := floats.Distance(w, prior, 2)
		return sum * (1 + 3*moved*moved/math.Sqrt(float64(len(y))))
	}
	best := loss(weights)
	for _, step := range []float64{0.4, 0.2, 0.2, 0.1, 0.05} {
		for m := range weights {
			for _, toward := range []float64{step, -step} {
				trial := slices.Clone(weights)
				trial[m] = max(trial[m]+toward, 0)
				floats.Scale(1/floats.Sum(trial), trial)
				if l := loss(trial); l < best {
					weights, best = trial, l
				}
			}
		}
	}
	return weights
}
