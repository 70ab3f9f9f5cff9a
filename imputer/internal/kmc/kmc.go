// Package kmc is kernelised matrix completion.
//
// Each column of Z = [w·Y; Φ(X)] is one step: Y is what is to be estimated there, X the window of
// the sensors that report, and Φ the feature map of a kernel with Gram matrix K = ΦᵀΦ. The factors
// U (for Y), Q (for Φ) and V (one row for each step) minimise
//
//	‖Z − [U;Q]Vᵀ‖² + μ(‖U‖² + ‖Q‖² + ‖V‖²)
//
// over the known entries. [Descent] needs only K; [Spectrum] needs Φ to be explicit, and is quick
// enough for a stream. They reach the same optimum.
package kmc

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ekmcd/internal/linalg"
)

// A Spectrum holds the singular values σ and left singular vectors P of Z. The optimum is the
// soft-thresholded decomposition [U;Q] = P·√(σ−μ)₊, so one Spectrum serves every μ and rank.
type Spectrum struct {
	targets int        // the rows of Y
	basis   *mat.Dense // orthonormal rows, of which the first pick out Y
	vectors *mat.Dense // P in that basis, a vector to a column
	sigma   []float64  // ascending
}

// Decompose finds the spectrum of Z, which has the given number of rows, the targets first. gram sets dst to
// Z·Zᵀ·x. Directions that do not involve Y cannot change an estimate, so the search is confined to
// the Krylov space of Y's rows (block Lanczos), of at most so many dimensions. Each costs a call of gram.
func Decompose(rows, targets, dimensions int, gram func(dst, x []float64)) Spectrum {
	const negligible = 1e-11 // beside the largest eigenvalue: a shorter new direction is only rounding error
	dimensions = min(dimensions, rows)
	basis, projected := mat.NewDense(dimensions, rows, nil), mat.NewDense(dimensions, dimensions, nil)
	for k := range targets {
		basis.Set(k, k, 1)
	}
	next, n, largest := make([]float64, rows), targets, 0.0
	for k := 0; k < n; k++ {
		gram(next, basis.RawRowView(k))
		for j := n - 1; j >= 0; j-- {
			along := linalg.Dot(next, basis.RawRowView(j))
			linalg.Axpy(next, -along, basis.RawRowView(j))
			projected.Set(k, j, along)
		}
		largest = max(largest, projected.At(k, k))
		for j := range n { // orthogonalise again, since the first pass leaves rounding errors
			linalg.Axpy(next, -linalg.Dot(next, basis.RawRowView(j)), basis.RawRowView(j))
		}
		if norm := math.Sqrt(linalg.Dot(next, next)); n < dimensions && norm > negligible*largest {
			floats.ScaleTo(basis.RawRowView(n), 1/norm, next)
			projected.Set(k, n, norm)
			n++
		}
	}

	sigma, vectors := linalg.Eigen(linalg.View(projected, 0, n, 0, n))
	for k, v := range sigma {
		sigma[k] = math.Sqrt(max(v, 0))
	}
	return Spectrum{targets, linalg.View(basis, 0, n, 0, rows), vectors, sigma}
}

// Readouts returns the C with which the fitted factors complete a new column φ:
// v = (QᵀQ + μI)⁻¹Qᵀφ, and w·ŷ = Uv = Cφ. A rank of 0 is no limit.
//
// Since QᵀQ + μI = diag(σ) − UᵀU, the inverse has a closed form (Woodbury): with
// F = P·diag(1 − μ/σ)₊·Pᵀ, C = (I − F_YY)⁻¹F_YΦ.
func (s Spectrum) Readouts(mu float64, rank int) *mat.Dense {
	n, rows := s.basis.Dims()
	kept, dropped := make([]float64, n), make([]float64, n)
	for k, sigma := range s.sigma {
		dropped[k] = 1
		if sigma > mu && (rank == 0 || k >= n-rank) {
			dropped[k] = mu / sigma
		}
		kept[k] = 1 - dropped[k]
	}
	top := linalg.View(s.vectors, 0, s.targets, 0, n)
	inverse, _ := linalg.Inverse(linalg.Gram(linalg.Transpose(top), dropped), 0)
	scaled, inBasis := linalg.Mul(inverse, top), mat.NewDense(s.targets, n, nil)
	for i := range s.targets {
		floats.Mul(scaled.RawRowView(i), kept)
		linalg.MulVec(inBasis.RawRowView(i), s.vectors, scaled.RawRowView(i))
	}
	return linalg.View(linalg.Mul(inBasis, s.basis), 0, s.targets, s.targets, rows)
}
