package linalg

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/gonum"
	"gonum.org/v1/gonum/mat"
)

// Eigen returns the eigenvalues of a symmetric matrix, ascending, and its eigenvectors as columns.
// It reads only the upper triangle. If the matrix holds a NaN, both are zero. The cost is O(n³).
func Eigen(a *mat.Dense) (values []float64, vectors *mat.Dense) {
	n, _ := a.Dims()
	q, values, vectors := mat.DenseCopyOf(a), make([]float64, n), mat.NewDense(n, n, nil)
	off, tau, work := make([]float64, n), make([]float64, n), make([]float64, n)
	var lapack gonum.Implementation
	lapack.Dsytd2(blas.Upper, n, q.RawMatrix().Data, n, values, off, tau)
	lapack.Dorgtr(blas.Upper, n, q.RawMatrix().Data, n, tau, work, n)

	rows := Transpose(q) // so that a rotation runs along memory
	if !diagonalise(values, off, rows) {
		return make([]float64, n), vectors
	}
	order := make([]int, n)
	floats.ArgsortStable(values, order)
	for j, i := range order {
		vectors.SetCol(j, rows.RawRowView(i))
	}
	return values, vectors
}

// diagonalise rotates the tridiagonal matrix with diagonal d and off-diagonal e until e is negligible,
// and the rows with it. It reports whether that converged.
func diagonalise(d, e []float64, rows *mat.Dense) bool {
	size := floats.Norm(d, 1) + floats.Norm(e, 1)
	if size == 0 {
		return true
	}
	if !(size <= math.MaxFloat64) {
		return false
	}
	_, exponent := math.Frexp(size)
	scale := func(x []float64, by int) {
		for i, v := range x {
			x[i] = math.Ldexp(v, by)
		}
	}
	scale(d, -exponent) // so that squares stay in range
	scale(e, -exponent)
	defer scale(d, exponent)

	const sweepsPerValue = 30 // as in LAPACK
	negligible := func(i int) bool { return math.Abs(e[i]) <= 0x1p-53*(math.Abs(d[i])+math.Abs(d[i+1]))+0x1p-100 }
	for last, sweeps := len(d)-1, 0; last > 0; {
		first := last
		for first > 0 && !negligible(first-1) {
			first--
		}
		if first == last {
			last--
			continue
		}
		sweeps++
		if sweeps > sweepsPerValue*len(d) {
			return false
		}
		sweep(d, e, rows, first, last)
	}
	return true
}

// sweep is one implicit QR step with Wilkinson's shift, on the block from first to last.
func sweep(d, e []float64, rows *mat.Dense, first, last int) {
	half, corner := (d[last-1]-d[last])/2, e[last-1]
	shift := d[last] - corner*corner/(half+math.Copysign(math.Hypot(half, corner), half))
	x, bulge := d[first]-shift, e[first]
	for k := first; k < last; k++ {
		r, cos, sin := math.Sqrt(x*x+bulge*bulge), 1.0, 0.0
		if r < 0x1p-400 {
			r = math.Hypot(x, bulge)
		}
		if r > 0 {
			cos, sin = x/r, bulge/r
		}
		if k > first {
			e[k-1] = r
		}
		t := sin*(d[k+1]-d[k]) + 2*cos*e[k]
		d[k], d[k+1], e[k] = d[k]+sin*t, d[k+1]-sin*t, cos*t-e[k]
		if k+1 < last {
			x, bulge, e[k+1] = e[k], sin*e[k+1], cos*e[k+1]
		}
		rotate(rows.RawRowView(k), rows.RawRowView(k+1), cos, sin)
	}
}
