// Package linalg has the few dense operations that dominate a fit, on gonum's types.
// They run on AVX2 where the processor has it, and otherwise on their twins in Go.
package linalg

//go:generate go run -C gen . -pkg linalg -out ../avx_amd64.s -stubs ../avx_amd64.go

import (
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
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
			right := strided{b.Data[k*b.Stride+j:], b.Stride, 1}
			switch {
			case weights != nil:
				right = pack(&packed, right, cols, weights[k:k+depth])
			case cols < tileCols || rows > 16*tileRows:
				right = pack(&packed, right, cols, ones[:depth])
			}
			for i := 0; i < rows; i += tileRows {
				left, out := strided{a.data[i*a.row+k*a.step:], a.row, a.step}, c.Data[i*c.Stride+j:]
				tile(depth, left, right, out, c.Stride, min(rows-i, tileRows), cols)
			}
		}
	}
}

var ones = slices.Repeat([]float64{1}, slab)

// pack copies a few columns of b next to each other, a row for each weight.
func pack(to *[slab * tileCols]float64, b strided, cols int, weights []float64) strided {
	for k, w := range weights {
		t, f := (*[tileCols]float64)(to[k*tileCols:]), b.data[k*b.row:][:cols]
		if len(f) < tileCols {
			floats.ScaleTo(t[:cols], w, f)
			continue
		}
		t[0], t[1], t[2], t[3], t[4], t[5] = w*f[0], w*f[1], w*f[2], w*f[3], w*f[4], w*f[5]
		t[6], t[7], t[8], t[9], t[10], t[11] = w*f[6], w*f[7], w*f[8], w*f[9], w*f[10], w*f[11]
	}
	return strided{to[:], tileCols, 1}
}
