// Package kmc is kernelised matrix completion.
//
// Each column of Z = [w·Y; Φ(X)] is one step: Y is what is to be estimated there, X the window of
// the sensors that report, and Φ the feature map of a kernel with Gram matrix K = ΦᵀΦ. The factors
// U (for Y), Q (for Φ) and V (one row for each step) minimise
//
//	‖Z − [U;Q]Vᵀ‖² + μ(‖U‖² + ‖Q‖² + ‖V‖²)
//
// over the known entries. [Descent] needs only K; [Spectrum] needs Φ to be explicit, and is what a
// stream can afford. They reach the same optimum.
package kmc

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/gonum"
	"gonum.org/v1/gonum/mat"

	"ekmcd/internal/linalg"
)

// A Spectrum holds the singular values σ and left singular vectors P of a Z whose Y is one row.
// The optimum is the soft-thresholded decomposition [U;Q] = P·√(σ−μ)₊, so one Spectrum serves every μ.
type Spectrum struct {
	basis   *mat.Dense // orthonormal rows, of which the first picks out Y
	vectors *mat.Dense // P in that basis, a vector to a column
	sigma   []float64
}

// Decompose finds the spectrum of Z, which has the given number of rows, Y first. gram sets dst to
// Z·Zᵀ·x. Directions that do not involve Y cannot change an estimate, so the search is confined to
// the Krylov space of Y's row (Lanczos), of at most rank dimensions. It costs rank calls of gram.
func Decompose(rows, rank int, gram func(dst, x []float64)) Spectrum {
	rank = min(rank, rows)
	basis := mat.NewDense(rank, rows, nil)
	basis.Set(0, 0, 1)
	diagonal, beside := make([]float64, 0, rank), make([]float64, 0, rank)
	next, largest := make([]float64, rows), 0.0
	for k := range rank {
		gram(next, basis.RawRowView(k))
		diagonal = append(diagonal, linalg.Dot(next, basis.RawRowView(k)))
		largest = max(largest, diagonal[k])
		for j := k; j >= 0; j-- {
			floats.AddScaled(next, -linalg.Dot(next, basis.RawRowView(j)), basis.RawRowView(j))
		}
		norm := math.Sqrt(linalg.Dot(next, next))
		if k+1 == rank || !(norm > 1e-11*largest) {
			break
		}
		beside = append(beside, norm)
		floats.ScaleTo(basis.RawRowView(k+1), 1/norm, next)
	}

	n := len(diagonal)
	vectors := mat.NewDense(n, n, nil)
	if !(gonum.Implementation{}).Dsteqr(lapack.EVTridiag, n, diagonal, beside, vectors.RawMatrix().Data, n, make([]float64, 2*n)) {
		clear(diagonal) // no factors: every estimate is 0
	}
	for k, v := range diagonal {
		diagonal[k] = math.Sqrt(max(v, 0))
	}
	return Spectrum{basis, vectors, diagonal}
}

// Readout returns the c with which the frozen factors complete a new column φ:
// v = (QᵀQ + μI)⁻¹Qᵀφ, and w·ŷ = Uv = cᵀφ.
//
// Since QᵀQ + μI = diag(σ) − UᵀU, the inverse has a closed form (Sherman–Morrison): with
// f = P·diag(1 − μ/σ)₊·Pᵀe₀, c is the rest of f over one less its first entry.
func (s Spectrum) Readout(mu float64) []float64 {
	_, rows := s.basis.Dims()
	kept, dropped := make([]float64, len(s.sigma)), 0.0
	for k, sigma := range s.sigma {
		p, share := s.vectors.At(0, k), 1.0
		if sigma > mu {
			share = mu / sigma
		}
		kept[k] = p * (1 - share)
		dropped += p * p * share
	}
	f := make([]float64, rows)
	for j := range s.sigma {
		floats.AddScaled(f, linalg.Dot(s.vectors.RawRowView(j), kept)/dropped, s.basis.RawRowView(j))
	}
	return f[1:]
}
