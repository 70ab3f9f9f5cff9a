package linalg

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"
)

const roundingError = 1e-14 // a pivot this small beside its diagonal entry is zero but for rounding

// A Skyline is the lower triangle of a symmetric matrix. Row i ends at the diagonal and starts no
// earlier than the row above; what lies before that is zero, and stays so in the Cholesky factor. Dense, banded
// and block-diagonal matrices are all skylines.
type Skyline [][]float64

// NewSkyline returns a zero matrix in which row i starts at column first(i).
func NewSkyline(n int, first func(i int) int) (s Skyline) {
	s.Reset(n, first)
	return s
}

// Reset is like [NewSkyline], but reuses the memory of s.
func (s *Skyline) Reset(n int, first func(i int) int) {
	size := 0
	for i := range n {
		size += i + 1 - first(i)
	}
	var data []float64
	if cap(*s) > 0 {
		data = (*s)[:1][0][:0] // the first row's capacity is that of all the rows
	}
	data, *s = append(data, make([]float64, size)...), slices.Grow((*s)[:0], n)[:n]
	for i := range *s {
		width := i + 1 - first(i)
		(*s)[i], data = data[:width], data[width:]
	}
}

// Lower returns the dense n×n matrix whose lower triangle is given by at.
func Lower(n int, at func(i, j int) float64) Skyline {
	s := NewSkyline(n, func(int) int { return 0 })
	for i, row := range s {
		for j := range row {
			row[j] = at(i, j)
		}
	}
	return s
}

// LowerOf returns a copy of the lower triangle of a.
func LowerOf(a *mat.Dense) Skyline {
	s := NewSkyline(a.RawMatrix().Rows, func(int) int { return 0 })
	for i, row := range s {
		copy(row, a.RawRowView(i))
	}
	return s
}

// First returns the column at which row i starts.
func (s Skyline) First(i int) int { return i + 1 - len(s[i]) }

// Factor adds ridge to the diagonal and replaces s by the L with L·Lᵀ = s. It reports whether s was
// positive definite. If not, each dependent unknown is pinned at zero, so that solving stays finite.
func (s Skyline) Factor(ridge float64) bool {
	definite := true
	for j, above := range s { // by columns, since the entries of one do not wait for each other
		last := len(above) - 1
		pivot := above[last] + ridge - Dot(above[:last], above)
		if !(pivot > roundingError*above[last]) {
			definite, pivot = false, math.Inf(1)
		}
		above[last] = math.Sqrt(pivot)
		eliminate(s[j+1:], above, 1/above[last])
	}
	return definite
}

// Forward replaces x by L⁻¹x, where s has been factored.
func (s Skyline) Forward(x []float64) {
	for i, row := range s {
		last := len(row) - 1
		x[i] = (x[i] - Dot(row[:last], x[i-last:])) / row[last]
	}
}

// Backward replaces x by L⁻ᵀx, where s has been factored.
func (s Skyline) Backward(x []float64) {
	for i := len(s) - 1; i >= 0; i-- {
		row := s[i]
		last := len(row) - 1
		x[i] /= row[last]
		Axpy(x[i-last:i], -x[i], row)
	}
}

// MulVec sets dst to the symmetric matrix times x. It reads half as much as a product with the whole matrix.
func (s Skyline) MulVec(dst, x []float64) {
	for i, row := range s {
		first, last := s.First(i), len(row)-1
		dst[i] = row[last]*x[i] + dotAxpy(row[:last], x[first:i], dst[first:i], x[i])
	}
}

// Solve replaces x by (L·Lᵀ)⁻¹x, where s has been factored.
func (s Skyline) Solve(x []float64) {
	s.Forward(x)
	s.Backward(x)
}

// Inverse returns (a + ridge·I)⁻¹ for a symmetric a, and whether that was positive definite.
// If not, the rows and columns of the dependent unknowns are zero.
func Inverse(a *mat.Dense, ridge float64) (*mat.Dense, bool) {
	n, _ := a.Dims()
	l := LowerOf(a)
	definite := l.Factor(ridge)
	root := mat.NewDense(n, n, nil) // L⁻¹
	for i, row := range l {
		next := root.RawRowView(i)
		next[i] = 1 / row[i]
		for j, v := range row[:i] {
			Axpy(next[:j+1], -v*next[i], root.RawRowView(j))
		}
	}
	return Gram(root, nil), definite
}

// View returns rows [i, k) and columns [j, l) of m, sharing its data.
func View(m *mat.Dense, i, k, j, l int) *mat.Dense {
	var view mat.Dense // this much is inlined, so that a passing view is not allocated
	view.SetRawMatrix(submatrix(m, i, k, j, l))
	return &view
}

func submatrix(m *mat.Dense, i, k, j, l int) blas64.General {
	M := m.RawMatrix()
	if i < 0 || k <= i || k > M.Rows || j < 0 || l <= j || l > M.Cols {
		panic(mat.ErrIndexOutOfRange)
	}
	return blas64.General{Rows: k - i, Cols: l - j, Stride: M.Stride, Data: M.Data[i*M.Stride+j : (k-1)*M.Stride+l]}
}
