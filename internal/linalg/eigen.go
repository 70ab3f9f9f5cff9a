package linalg

import "gonum.org/v1/gonum/mat"

// Eigen returns the eigenvalues of a symmetric matrix, ascending, and its eigenvectors as columns.
// It reads only the upper triangle. If the matrix holds a NaN, both may be zero.
func Eigen(a *mat.Dense) (values []float64, vectors *mat.Dense) {
	n, _ := a.Dims()
	values, vectors = make([]float64, n), mat.NewDense(n, n, nil)
	var e mat.EigenSym
	if e.Factorize(mat.NewSymDense(n, mat.DenseCopyOf(a).RawMatrix().Data), true) {
		e.Values(values)
		e.VectorsTo(vectors)
	}
	return values, vectors
}
