package member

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
	// YWeight is w. A large one lets V memorise Y in directions that Φ cannot recover.
	YWeight = 0.01
	// Width is λ over the mean squared distance between windows: wide, so that each estimate draws on many steps.
	Width = 4

	directions  = 80   // that a decomposition searches, for each row of Y; further ones hardly involve it
	clockWeight = 0.25 // of the clock in a periodic kernel's A, beside 1 for the whole window
)

// mus are the values of μ that are tried, each about half the last. The largest wins a tie.
var mus = []float64{2, 1, 0.5, 0.25, 0.12, 0.06, 0.03, 0.01}

// A Kernel is one that a user can name.
type Kernel struct {
	Name     string
	Shape    kernel.Shape
	Periodic bool // whether the clock is among its coordinates
}

// Kernels has the default first.
var Kernels = []Kernel{
	{"rbf", kernel.RBF, false},
	{"periodic", kernel.RBF, true},
	{"laplacian", kernel.Laplacian, false},
	{"linear", kernel.Linear, false},
	{"polynomial", kernel.Polynomial, false},
	{"sigmoid", kernel.Sigmoid, false},
	{"cosine", kernel.Cosine, false},
	{"additive-chi2", kernel.AdditiveChi2, false},
	{"exp-chi2", kernel.ExponentialChi2, false},
}

// KernelNamed returns the default if there is none of that name.
func KernelNamed(name string) Kernel {
	return Kernels[max(slices.IndexFunc(Kernels, func(k Kernel) bool { return k.Name == name }), 0)]
}

// A Spec says how one completion differs from the others.
type Spec struct {
	Shape  kernel.Shape
	Width  float64
	A      []float64 // the diagonal of A, for each column of the design
	Direct []float64 // how strongly each column of the design enters Φ itself
}

// Columns returns a number for each column of the design.
func Columns(window []float64, e Extras) []float64 { return slices.Concat(window, e[:]) }

// Plain returns the spec of a completion that has nothing in Φ but a geo-weighted kernel and a constant.
func (p *Problem) Plain(kernelName string) Spec {
	k, clock := KernelNamed(kernelName), Extras{}
	if k.Periodic {
		clock = Extras{Cos: clockWeight, Sin: clockWeight}
	}
	return Spec{k.Shape, Width, Columns(p.Geo, clock), Columns(make([]float64, len(p.Geo)), Extras{One: 1})}
}

// A Completion is the draft of a kernelised matrix completion: it has been factorised, but has no μ yet.
type Completion struct {
	problem  *Problem
	kernel   *kernel.Nystrom
	quick    *kernel.Nystrom // the same in float32
	factor   linalg.Skyline  // of the landmarks' Gram matrix
	direct   []float64
	spectrum kmc.Spectrum
}

// Complete factorises Z = [w·Y; Φ] with its columns weighted by √θ.
func (p *Problem) Complete(s Spec) Completion {
	c := Completion{problem: p, kernel: kernel.NewNystrom(s.Shape, s.A, s.Width, p.Landmarks), direct: s.Direct}
	c.quick, c.factor = c.kernel.InFloat32(), c.kernel.Factor(p.Landmarks)
	return c.reweighted(p.Theta)
}

// setSteps sets each row of dst to y, k(x) and x at a step, starting with the given one.
func (c Completion) setSteps(from int, dst *mat.Dense) {
	steps, width := dst.Dims()
	_, targets := c.problem.Y.Dims()
	dst.Copy(linalg.View(c.problem.Y, from, from+steps, 0, targets))
	setFeatures(linalg.View(dst, 0, steps, targets, width), c.quick, linalg.View(c.problem.X, from, from+steps, 0, len(c.direct)))
}

// reweighted returns the completion with other column weights.
// Φ is never formed: its map is applied to the vectors that the decomposition asks about.
func (c Completion) reweighted(theta []float64) Completion {
	_, targets := c.problem.Y.Dims()
	rows := targets + len(c.factor) + len(c.direct)
	g, v := linalg.LowerOf(linalg.GramOf(rows, theta, c.setSteps)), make([]float64, rows)
	c.spectrum = kmc.Decompose(rows, targets, targets*directions+2*c.problem.Rank, func(dst, x []float64) {
		copy(v, x)
		floats.Scale(YWeight, v[:targets])
		c.unmap(v[targets:])
		g.MulVec(dst, v)
		floats.Scale(YWeight, dst[:targets])
		c.factor.Forward(dst[targets:])
		floats.Mul(dst[targets+len(c.factor):], c.direct)
	})
	return c
}

// unmap turns weights on Φ into weights on k(x) and x.
func (c Completion) unmap(v []float64) {
	c.factor.Backward(v)
	floats.Mul(v[len(c.factor):], c.direct)
}

// freeze fixes the factors at μ, and keeps the rows of Y that are the target's.
func (c Completion) freeze(mu float64) Linear {
	m, readouts := Linear{Kernel: c.kernel}, c.spectrum.Readouts(mu, c.problem.Rank)
	for h := range c.problem.Horizon + 1 {
		readout := slices.Clone(readouts.RawRowView(h))
		c.unmap(readout)
		floats.Scale(1/YWeight, readout)
		m.Readouts = append(m.Readouts, readout)
	}
	return m
}

// Tune chooses μ.
func (c Completion) Tune(x *mat.Dense, loss func([]float64) float64) []float64 {
	f, best, least := features(c.quick, x), mus[0], math.Inf(1)
	for _, mu := range mus {
		if l := loss(c.freeze(mu).readOut(f)); l < least {
			best, least = mu, l
		}
	}
	return []float64{best}
}

// Finish takes μ.
func (c Completion) Finish(settings []float64) []Weighted {
	return []Weighted{{c.freeze(settings[0]), 1}}
}
