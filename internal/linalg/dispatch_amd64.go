package linalg

import "gonum.org/v1/gonum/floats"

// tile adds to c the product of at most tileRows rows of a and a panel's columns of b.
func tile(depth int, a, b strided, c []float64, cRow, rows, cols int) {
	switch {
	case level == plain:
		tileGo(depth, a, b.data, b.row, c, cRow, rows, cols)
	case cols > tileCols:
		tileAVX512(depth, &a.data[0], a.row, a.step, &b.data[0], b.row, &c[0], cRow, rows, cols)
	default:
		tileAVX2(depth, &a.data[0], a.row, a.step, &b.data[0], b.row, &c[0], cRow, rows, cols)
	}
}

func tilePacked(depth int, a strided, b []float32, c []float64, cRow, rows, cols int) {
	if level == plain {
		tileGo(depth, a, b, tileCols, c, cRow, rows, cols)
		return
	}
	tilePackedAVX2(depth, &a.data[0], a.row, a.step, &b[0], tileCols, &c[0], cRow, rows, cols)
}

func rowPacked(a []float64, b []float32, c []float64) {
	if level == plain {
		rowPackedGo(a, b, c)
		return
	}
	rowPackedAVX2(len(a), &a[0], &b[0], &c[0])
}

// packMasks, read from the middle, gives any number of set lanes.
var packMasks = [2 * tileCols]int64{-1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1}

func pack(to []float64, toRow int, b strided, cols int, weights []float64) {
	if level == plain {
		packGo(to, toRow, b, cols, weights)
		return
	}
	packAVX2(len(weights), &to[0], toRow, &b.data[0], b.row, &weights[0], &packMasks[tileCols-cols])
}

func eliminate(rows Skyline, above []float64, inverse float64) {
	if level == plain || len(rows) == 0 || len(above) <= 3 { // sums of two products have the same bits either way
		eliminateGo(rows, above, inverse)
		return
	}
	eliminateAVX2(len(rows), &rows[0], &above[len(above)-1], inverse)
}

func rotate(x, y []float64, cos, sin float64) {
	y = y[:len(x)]
	if level == plain {
		rotateGo(x, y, cos, sin)
		return
	}
	rotateAVX2(len(x), &x[0], &y[0], cos, sin)
}

func tileSingle(depth int, a, b, c []float32, cRow int) {
	if level == plain {
		tileSingleGo(depth, a, b, c, cRow)
		return
	}
	tileSingleAVX2(depth, &a[0], &b[0], &c[0], cRow)
}

func narrow(dst []float32, x, centre, scale []float64) float64 {
	n := len(dst) &^ 3
	if level == plain || n == 0 {
		return narrowGo(dst, x, centre, scale)
	}
	return narrowGo(dst[n:], x[n:], centre[n:], scale[n:]) + narrowAVX2(n/4, &dst[0], &x[0], &centre[0], &scale[0])
}

// decay reads d up to a multiple of eight.
func decay(dst []float64, d []float32, root bool) {
	if level == plain {
		decayGo(dst, d, root)
		return
	}
	n := len(dst) &^ 7
	if n > 0 {
		decayAVX2(n/8, &dst[0], &d[0], root)
	}
	if n < len(dst) {
		var rest [8]float64
		decayAVX2(1, &rest[0], &d[n:][:len(rest)][0], root)
		copy(dst[n:], rest[:])
	}
}

func dotAxpy(a, x, y []float64, alpha float64) float64 {
	x, y = x[:len(a)], y[:len(a)]
	if level == plain || len(a) == 0 {
		return dotAxpyGo(a, x, y, alpha)
	}
	return dotAxpyAVX2(len(a), &a[0], &x[0], &y[0], alpha)
}

// Dot returns xᵀy. y is at least as long as x.
func Dot(x, y []float64) float64 {
	y = y[:len(x)]
	switch {
	case level == plain || len(x) < 4:
		return dotGo(x, y)
	case level == avx512 && len(x) >= 64:
		return dotAVX512(len(x), &x[0], &y[0])
	}
	return dotAVX2(len(x), &x[0], &y[0])
}

// Axpy adds alpha·x to y. x is at least as long as y.
func Axpy(y []float64, alpha float64, x []float64) {
	x = x[:len(y)]
	if level == plain || len(y) == 0 {
		floats.AddScaled(y, alpha, x)
		return
	}
	axpyAVX2(len(y), &y[0], alpha, &x[0])
}

// Sqrt replaces each x by √x.
func Sqrt(x []float64) {
	if level == plain || len(x) == 0 {
		sqrtGo(x)
		return
	}
	sqrtAVX2(len(x), &x[0])
}

// Exp replaces each x, which is at most 700 and not NaN, by eˣ. The relative error is below 1e-13;
// results below 1e-304 may be rounded up to that.
func Exp(x []float64) {
	if n := len(x) &^ 7; level == avx512 && n > 0 {
		expAVX512(n/8, &x[0])
		x = x[n:]
	}
	if n := len(x) &^ 3; level >= avx2 && n > 0 {
		expAVX2(n/4, &x[0])
		x = x[n:]
	}
	expGo(x)
}
