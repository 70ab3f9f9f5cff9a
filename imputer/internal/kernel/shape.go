package kernel

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"ekmcd/internal/linalg"
)

// A Shape is a kind of kernel. Below, d = (x−x′)ᵀA(x−x′)/λ and p = xᵀAx′/λ. The chi-squared kernels
// need input that is not negative, so they take u = log(1 + eˣ).
type Shape int

// The shapes.
const (
	RBF             Shape = iota // exp(−d)
	Laplacian                    // exp(−√d)
	Linear                       // p
	Polynomial                   // (1 + p)²
	Sigmoid                      // tanh(p), which is indefinite
	Cosine                       // p / √(xᵀAx/λ · x′ᵀAx′/λ)
	AdditiveChi2                 // Σ a·2uu′/(u + u′)/λ
	ExponentialChi2              // exp(−Σ a·(u − u′)²/(u + u′)/λ)
)

func (s Shape) chiSquared() bool { return s == AdditiveChi2 || s == ExponentialChi2 }

// apply replaces each p by k, given xᵀAx/λ of the window and of each landmark.
func (s Shape) apply(p []float64, own float64, norms []float64) {
	switch s {
	case RBF, Laplacian:
		for i, norm := range norms[:len(p)] {
			p[i] = math.Abs(own + norm - 2*p[i]) // d can be negative by rounding
		}
		if s == Laplacian {
			linalg.Sqrt(p)
		}
		floats.Scale(-1, p)
		linalg.Exp(p)
	case Polynomial:
		floats.AddConst(1, p)
		floats.Mul(p, p)
	case Sigmoid:
		for i, v := range p {
			p[i] = math.Tanh(v)
		}
	case Cosine:
		for i, v := range p {
			p[i] = v / math.Sqrt(own*norms[i]+1e-30)
		}
	}
}

// positive returns u, which is never quite zero.
func positive(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) + 1e-12 }

// compareChiSquared sets k for one window. Both kernels come from the harmonic means,
// since (u − u′)²/(u + u′) = u + u′ − 4uu′/(u + u′).
func (n *Nystrom) compareChiSquared(k, x []float64) {
	var own float64
	for j, a := range n.A {
		if a == 0 {
			continue
		}
		u := positive(x[j])
		own += a * u
		for i, v := range n.Positive.RawRowView(j) {
			k[i] += 2 * a * u * v / (u + v)
		}
	}
	if n.Shape == ExponentialChi2 {
		RBF.apply(k, own, n.Norms)
	}
}
