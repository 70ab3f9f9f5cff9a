// Package linalg has the few dense operations that dominate a fit, on gonum's types.
// They run on AVX2 where the processor has it, and otherwise on their twins in Go.
package linalg

//go:generate go run -C gen . -pkg linalg -out ../avx_amd64.s -stubs ../avx_amd64.go

import (
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"
)

// A product is built from tiles of this shape, over a slab of its inner dimension that fits the cache.
const (
	tileRows = 4
	tileCols = 12
	slab     = 128
	band     = 256 // rows of the left factor that stay in the cache while the right passes
)

// Mul returns a·b.
func Mul(a, b *mat.Dense) *mat.Dense {
	A, B := a.RawMatrix(), b.RawMatrix()
	if A.Cols != B.Rows {
		panic(mat.ErrShape)
	}
	c := mat.NewDense(A.Rows, B.Cols, nil)
	C := c.RawMatrix()
	for i := 0; i < A.Rows; i += band {
		part := blas64.General{Rows: min(band, A.Rows-i), Cols: C.Cols, Stride: C.Stride, Data: C.Data[i*C.Stride:]}
		accumulate(part, strided{A.Data[i*A.Stride:], A.Stride, 1}, B, nil, false)
	}
	return c
}

// Gram returns xᵀ·diag(weights)·x. Nil weights are all 1.
func Gram(x *mat.Dense, weights []float64) *mat.Dense {
	X := x.RawMatrix()
	g := mat.NewDense(X.Cols, X.Cols, nil)
	G := g.RawMatrix()
	accumulate(G, strided{X.Data, 1, X.Stride}, X, weights, true)
	for i := range G.Rows {
		for j := range i {
			G.Data[i*G.Stride+j] = G.Data[j*G.Stride+i]
		}
	}
	return g
}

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

// accumulate adds a·diag(weights)·b to c. With upper set, it may leave out what is below the diagonal.
func accumulate(c blas64.General, a strided, b blas64.General, weights []float64, upper bool) {
	var packed [slab * tileCols]float64
	for k := 0; k < b.Rows; k += slab {
		depth := min(slab, b.Rows-k)
		for j := 0; j < c.Cols; j += tileCols {
			cols, rows := min(tileCols, c.Cols-j), c.Rows
			if upper {
				rows = j + cols
			}
			for d := range depth {
				to, w := packed[d*tileCols:][:cols], 1.0
				if weights != nil {
					w = weights[k+d]
				}
				for n, v := range b.Data[(k+d)*b.Stride+j:][:cols] {
					to[n] = w * v
				}
			}
			for i := 0; i < rows; {
				left, out := strided{a.data[i*a.row+k*a.step:], a.row, a.step}, c.Data[i*c.Stride+j:]
				if rows-i >= tileRows && cols == tileCols {
					tile(depth, left, packed[:], out, c.Stride)
					i += tileRows
				} else {
					i += edge(depth, left, packed[:], out, c.Stride, rows-i, cols)
				}
			}
		}
	}
}

// edge does a tile that would reach beyond c, and returns how many rows it covered.
func edge(depth int, a strided, b, c []float64, cRow, rows, cols int) int {
	if rows = min(rows, tileRows); rows < tileRows {
		rows, a.row = 1, 0
	}
	var spill [tileRows * tileCols]float64
	tile(depth, a, b, spill[:], tileCols)
	for i := range rows {
		for j := range cols {
			c[i*cRow+j] += spill[i*tileCols+j]
		}
	}
	return rows
}
