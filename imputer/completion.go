package imputer

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ekmcd/imputer/internal/kernel"
	"ekmcd/imputer/internal/kmc"
	"ekmcd/internal/linalg"
)

const (
	yWeight    = 0.01 // w; a large one lets V memorise Y in directions that Φ cannot recover
	directions = 80   // that a decomposition searches, for each row of Y
)

// A problem is what members are fitted to: a row of x and of y for each labelled step.
type problem struct {
	x, landmarks *mat.Dense
	y            *mat.Dense // the target at t, …, t+H, and then any others that are completed with it
	horizon      int
	theta        []float64
	rank         int // 0 leaves it to μ
}

// A recipe says how one completion differs from the others.
type recipe struct {
	shape  kernel.Shape
	width  float64   // λ, over the mean squared distance between windows
	a      []float64 // the diagonal of A, for each column of the design
	linear []float64 // how strongly each column of the design enters Φ directly
}

// A completion is a member that has been factorised, but has no μ yet.
type completion struct {
	problem
	kernel   *kernel.Nystrom
	factor   linalg.Skyline // of the landmarks' Gram matrix
	linear   []float64
	block    *mat.Dense // a row for each step: y, k(x), x
	spectrum kmc.Spectrum
}

// complete factorises Z = [w·Y; Φ] with its columns weighted by √θ.
func (p problem) complete(r recipe) completion {
	c := completion{problem: p, kernel: kernel.NewNystrom(r.shape, r.a, r.width, p.landmarks), linear: r.linear}
	c.factor = c.kernel.Factor(p.landmarks)
	steps, targets := p.y.Dims()
	c.block = mat.NewDense(steps, targets+len(c.factor)+len(r.linear), nil)
	c.block.Copy(p.y)
	member{Kernel: c.kernel}.setFeatures(c.features(), p.x)
	return c.weigh(p.theta)
}

// features returns the part of the block that holds k(x) and x.
func (c completion) features() *mat.Dense {
	steps, rows := c.block.Dims()
	return linalg.View(c.block, 0, steps, c.y.RawMatrix().Cols, rows)
}

// weigh returns the completion with other column weights.
// Φ is never formed: its map is applied to the vectors that the decomposition asks about.
func (c completion) weigh(theta []float64) completion {
	_, targets := c.y.Dims()
	_, rows := c.block.Dims()
	g, v := linalg.Gram(c.block, theta), make([]float64, rows)
	c.spectrum = kmc.Decompose(rows, targets, targets*directions+2*c.rank, func(dst, x []float64) {
		copy(v, x)
		floats.Scale(yWeight, v[:targets])
		c.unmap(v[targets:])
		linalg.MulVec(dst, g, v)
		floats.Scale(yWeight, dst[:targets])
		c.factor.Forward(dst[targets:])
		floats.Mul(dst[targets+len(c.factor):], c.linear)
	})
	return c
}

// unmap turns weights on Φ into weights on k(x) and x.
func (c completion) unmap(v []float64) {
	c.factor.Backward(v)
	floats.Mul(v[len(c.factor):], c.linear)
}

// freeze keeps the rows of Y that are the target's.
func (c completion) freeze(mu float64) member {
	m, readouts := member{Kernel: c.kernel}, c.spectrum.Readouts(mu, c.rank)
	for h := range c.horizon + 1 {
		readout := slices.Clone(readouts.RawRowView(h))
		c.unmap(readout)
		floats.Scale(1/yWeight, readout)
		m.Readouts = append(m.Readouts, readout)
	}
	return m
}

// fitted returns a frozen member's estimates at the steps that it was fitted on.
func (c completion) fitted(m member) []float64 {
	y := make([]float64, c.block.RawMatrix().Rows)
	linalg.MulVec(y, c.features(), m.Readouts[0])
	return y
}
