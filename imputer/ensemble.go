package imputer

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ekmcd/imputer/internal/kernel"
	"ekmcd/imputer/internal/kmc"
	"ekmcd/internal/linalg"
)

const (
	yWeight    = 0.01 // w; a large one lets V memorise Y in directions that Φ cannot recover
	directions = 80
)

// A member is one kernelised matrix completion with its factors frozen. Its Φ is the Nyström map of
// its kernel followed by linear features, without which it could not follow a value outside its history.
type member struct {
	Kernel  *kernel.Nystrom
	Readout []float64 // ŷ = Readoutᵀ[k(x); x]
}

// features returns [k(x); x] for each row of x.
func (m member) features(x *mat.Dense) *mat.Dense {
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

// predict returns the member's estimate for each row of x.
func (m member) predict(x *mat.Dense) []float64 {
	y := make([]float64, x.RawMatrix().Rows)
	linalg.MulVec(y, m.features(x), m.Readout)
	return y
}

// A recipe says how a member differs from the others.
type recipe struct {
	shape  kernel.Shape
	width  float64   // λ, over the mean squared distance between windows
	a      []float64 // the diagonal of A, for each column of the design
	linear []float64 // how strongly each column of the design enters Φ directly
}

// A completion is a member that has been factorised, but has no μ yet.
type completion struct {
	member
	factor   linalg.Skyline // of the landmarks' Gram matrix
	linear   []float64
	spectrum kmc.Spectrum
}

// complete factorises Z = [w·Y; Φ] with its columns weighted by √θ.
// Φ is never formed: its map is applied to the vectors that the decomposition asks about.
func complete(r recipe, x, landmarks *mat.Dense, y, theta []float64) completion {
	c := completion{member: member{Kernel: kernel.NewNystrom(r.shape, r.a, r.width, landmarks)}, linear: r.linear}
	c.factor = c.Kernel.Factor(landmarks)
	rows := 1 + len(c.factor) + len(r.linear)
	block := mat.NewDense(len(y), rows, nil) // a row for each step: y, k(x), x
	block.SetCol(0, y)
	c.setFeatures(linalg.View(block, 0, len(y), 1, rows), x)

	g, v := linalg.Gram(block, theta), make([]float64, rows)
	c.spectrum = kmc.Decompose(rows, directions, func(dst, x []float64) {
		copy(v, x)
		v[0] *= yWeight
		c.unmap(v[1:])
		linalg.MulVec(dst, g, v)
		dst[0] *= yWeight
		c.factor.Forward(dst[1:])
		floats.Mul(dst[1+len(c.factor):], c.linear)
	})
	return c
}

// unmap turns weights on Φ into weights on k(x) and x.
func (c completion) unmap(v []float64) {
	c.factor.Backward(v)
	floats.Mul(v[len(c.factor):], c.linear)
}

func (c completion) freeze(mu float64) member {
	readout := c.spectrum.Readout(mu)
	c.unmap(readout)
	floats.Scale(1/yWeight, readout)
	return member{c.Kernel, readout}
}

// columnWeights returns what an error in z costs at each step, and θ: that, falling with the error
// of a first fit. So the squared loss approaches the absolute error, and outliers teach little.
func columnWeights(y, fitted, recency []float64, s *scale) (cost, theta []float64) {
	cost, theta = make([]float64, len(y)), make([]float64, len(y))
	for i := range y {
		theta[i] = math.Abs(y[i] - fitted[i])
	}
	usual := median(theta) + 1e-9
	for i, miss := range theta {
		cost[i] = recency[i] * math.Sqrt(s.slope(fitted[i])) // halfway to the sensor's own units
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
