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

const yWeight = 0.01 // w; a large one lets V memorise Y in directions that Φ cannot recover

// A member is one kernelised matrix completion with its factors frozen. Its Φ is the Nyström map of
// its kernel followed by linear features, without which it could not follow a value outside its history.
type member struct {
	Kernel  *kernel.Nystrom
	Readout []float64 // ŷ = Readoutᵀ[k(x); x]
}

// predict returns the member's estimate for each row of x.
func (m member) predict(x *mat.Dense) []float64 {
	rows, _ := x.Dims()
	landmarks := len(m.Kernel.Norms)
	k, y := mat.NewDense(rows, landmarks, nil), make([]float64, rows)
	m.Kernel.Compare(k, x)
	for i := range y {
		y[i] = linalg.Dot(k.RawRowView(i), m.Readout) + linalg.Dot(x.RawRowView(i), m.Readout[landmarks:])
	}
	return y
}

// A recipe says how a member differs from the others.
type recipe struct {
	shape  kernel.Shape
	width  float64   // λ, over the mean squared distance between windows
	a      []float64 // the diagonal of A, for each column of the design
	linear []float64 // how strongly each column of the design enters Φ directly
}

// A completion is a member in training.
type completion struct {
	member
	block  *mat.Dense // a row for each step: y, k(x), x
	factor linalg.Skyline
	linear []float64
}

func newCompletion(r recipe, x, landmarks *mat.Dense, y []float64) *completion {
	n, d := x.Dims()
	m, _ := landmarks.Dims()
	c := &completion{block: mat.NewDense(n, 1+m+d, nil), linear: r.linear}
	c.Kernel = kernel.NewNystrom(r.shape, r.a, r.width, landmarks)
	c.factor = c.Kernel.Factor(landmarks)
	c.block.SetCol(0, y)
	c.Kernel.Compare(linalg.View(c.block, 0, n, 1, 1+m), x)
	linalg.View(c.block, 0, n, 1+m, 1+m+d).Copy(x)
	return c
}

// decompose factorises Z = [w·Y; Φ] with its columns weighted by √θ.
// Φ is never formed: its map is applied to the vectors that the decomposition asks about.
func (c *completion) decompose(theta []float64) kmc.Spectrum {
	g := linalg.Gram(c.block, theta)
	rows, _ := g.Dims()
	m, v := len(c.factor), make([]float64, rows)
	return kmc.Decompose(rows, 80, func(dst, x []float64) {
		copy(v, x)
		v[0] *= yWeight
		c.unmap(v[1:])
		linalg.MulVec(dst, g, v)
		dst[0] *= yWeight
		c.factor.Forward(dst[1:])
		floats.Mul(dst[1+m:], c.linear)
	})
}

// unmap turns weights on Φ into weights on k(x) and x.
func (c *completion) unmap(v []float64) {
	c.factor.Backward(v)
	floats.Mul(v[len(c.factor):], c.linear)
}

func (c *completion) readout(s kmc.Spectrum, mu float64) []float64 {
	r := s.Readout(mu)
	c.unmap(r)
	floats.Scale(1/yWeight, r)
	return r
}

// fitted returns the member's estimate at each of its training steps.
func (c *completion) fitted() []float64 {
	n, cols := c.block.Dims()
	y := make([]float64, n)
	linalg.MulVec(y, linalg.View(c.block, 0, n, 1, cols), c.Readout)
	return y
}

// columnWeights returns θ for the next round. It falls with the error, so that the squared loss
// approaches the absolute error in the sensor's own units, and outliers teach little.
func columnWeights(y, fitted []float64, s *scale) []float64 {
	theta := make([]float64, len(y))
	for i := range y {
		theta[i] = math.Abs(y[i] - fitted[i])
	}
	usual := 1.0*median(theta) + 1e-9
	for i, miss := range theta {
		theta[i] = math.Pow(s.slope(fitted[i]), 0.5) / max(miss/usual, 1)
	}
	floats.Scale(float64(len(y))/floats.Sum(theta), theta)
	return theta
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
		return sum * (1 + 3.0*moved*moved/math.Sqrt(float64(len(y))))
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
