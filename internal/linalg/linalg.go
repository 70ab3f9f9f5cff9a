// Package linalg has the few dense operations that dominate a fit, on gonum's types.
// They run on AVX2 or AVX-512 where the processor has it, and otherwise in portable Go. On arm64 the products run on NEON.
// AVX2 and AVX-512 give the same bits; the others differ from them by rounding.
package linalg

//go:generate go run -C gen . -pkg linalg -out ../avx_amd64.s -stubs ../avx_amd64.go
//go:generate go run ./genneon neon_arm64.s

import (
	"slices"
	"sync"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"
)

// A product is built from tiles. The sums of a tile of 4 by 12 take 12 of AVX2's 16 registers.
const (
	tileRows = 4
	tileCols = 12
	slab     = 128 // how much of the inner dimension is taken at a time, so that a panel fits the cache
	band     = 256 // how many rows of the left factor are taken at a time, for the same reason
)

// An instructionSet includes those before it.
type instructionSet int

const (
	plain instructionSet = iota
	avx2
	avx512

	neon = plain + 1 // the only one on arm64
)

// level is the instruction set in use. It is chosen at start-up.
var level instructionSet

// Mul returns a·b.
func Mul(a, b *mat.Dense) *mat.Dense {
	c := mat.NewDense(a.RawMatrix().Rows, b.RawMatrix().Cols, nil)
	AddMul(c, a, b)
	return c
}

// AddMul adds a·b to c.
func AddMul(c, a, b *mat.Dense) {
	A, B, C := a.RawMatrix(), b.RawMatrix(), c.RawMatrix()
	if A.Cols != B.Rows || A.Rows != C.Rows || B.Cols != C.Cols {
		panic(mat.ErrShape)
	}
	for i := 0; i < A.Rows; i += band {
		part := blas64.General{Rows: min(band, A.Rows-i), Cols: C.Cols, Stride: C.Stride, Data: C.Data[i*C.Stride:]}
		accumulate(part, strided{A.Data[i*A.Stride:], A.Stride, 1}, B, nil, false)
	}
}

// Sliding returns the matrix whose row i is data[i*stride:][:cols]. Its rows may overlap,
// so it is only for reading, by this package and by RawRowView.
func Sliding(data []float64, rows, cols, stride int) *mat.Dense {
	var m mat.Dense
	m.SetRawMatrix(blas64.General{Rows: rows, Cols: cols, Stride: stride, Data: data[:(rows-1)*stride+cols]})
	return &m
}

// Gram returns xᵀ·diag(weights)·x. Nil weights are all 1.
func Gram(x *mat.Dense, weights []float64) *mat.Dense {
	X := x.RawMatrix()
	g := mat.NewDense(X.Cols, X.Cols, nil)
	accumulate(g.RawMatrix(), strided{X.Data, 1, X.Stride}, X, weights, true)
	return mirror(g)
}

// GramOf is like [Gram], for an x with a row for each weight that is never held whole.
// fill sets its rows a few at a time, as for [InSlabs].
func GramOf(cols int, weights []float64, fill func(from int, part *mat.Dense)) *mat.Dense {
	g := mat.NewDense(cols, cols, nil)
	InSlabs(len(weights), cols, func(from int, part *mat.Dense) {
		fill(from, part)
		X := part.RawMatrix()
		accumulate(g.RawMatrix(), strided{X.Data, 1, X.Stride}, X, weights[from:], true)
	})
	return mirror(g)
}

// mirror copies the upper triangle of g to the lower, and returns g.
func mirror(g *mat.Dense) *mat.Dense {
	G := g.RawMatrix()
	for i := range G.Rows {
		for j := range i {
			G.Data[i*G.Stride+j] = G.Data[j*G.Stride+i]
		}
	}
	return g
}

// Transpose returns a copy of mᵀ.
func Transpose(m *mat.Dense) *mat.Dense { return mat.DenseCopyOf(m.T()) }

// MulVec sets dst to a·x.
func MulVec(dst []float64, a *mat.Dense, x []float64) {
	for i := range dst {
		dst[i] = Dot(a.RawRowView(i), x)
	}
}

// strided is a matrix whose element (i, k) is data[i*row+k*step].
type strided struct {
	data      []float64
	row, step int
}

// A panel holds a slab of a few columns of a right-hand factor, next to each other.
type panel [slab * 2 * tileCols]float64

var (
	panels = sync.Pool{New: func() any { return new(panel) }} // clearing a new one takes longer than a small product
	ones   = slices.Repeat([]float64{1}, slab)
)

// accumulate adds a·diag(weights)·b to c. With upper set, it may leave out what is below the diagonal.
func accumulate(c blas64.General, a strided, b blas64.General, weights []float64, upper bool) {
	p, _ := panels.Get().(*panel)
	defer panels.Put(p)
	for k := 0; k < b.Rows; k += slab {
		depth := min(slab, b.Rows-k)
		scales := ones[:depth]
		if weights != nil {
			scales = weights[k : k+depth]
		}
		for j := 0; j < c.Cols; j += panelWidth(c.Cols - j) {
			cols := panelWidth(c.Cols - j)
			rows, right := c.Rows, strided{b.Data[k*b.Stride+j:], b.Stride, 1}
			if upper {
				rows = j + cols
			}
			if weights != nil || cols < tileCols || rows > 4*tileRows {
				right = p.fill(right, cols, scales)
			}
			for i := 0; i < rows; i += tileRows {
				left := strided{a.data[i*a.row+k*a.step:], a.row, a.step}
				tile(depth, left, right, c.Data[i*c.Stride+j:], c.Stride, min(rows-i, tileRows), cols)
			}
		}
	}
}

// panelWidth returns how many of the columns that are left go in the next panel.
// Those that do not fill a tile go first, where a triangle has the fewest rows.
func panelWidth(left int) int {
	switch {
	case left%tileCols > 0:
		return left % tileCols
	case level == avx512 && left >= 2*tileCols:
		return 2 * tileCols
	}
	return tileCols
}

// fill copies columns of b, a row for each weight, and pads them with zeros to whole tiles.
func (p *panel) fill(b strided, cols int, weights []float64) strided {
	width := wholeTiles(cols)
	for j := 0; j < cols; j += tileCols {
		pack(p[j:], width, strided{b.data[j:], b.row, 1}, min(cols-j, tileCols), weights)
	}
	return strided{p[:], width, 1}
}
