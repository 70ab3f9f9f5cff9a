package linalg

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// tileGo adds to c the product of some rows of a and some columns of b, whose rows are bRow apart.
// It may read b up to a whole tile's width.
func tileGo[T float32 | float64](depth int, a strided, b []T, bRow int, c []float64, cRow, rows, cols int) {
	for i := range rows {
		for j := 0; j < cols; j += 4 {
			var s0, s1, s2, s3 float64
			for k := range depth {
				v, row := a.data[i*a.row+k*a.step], b[k*bRow+j:][:4]
				s0, s1, s2, s3 = s0+v*float64(row[0]), s1+v*float64(row[1]), s2+v*float64(row[2]), s3+v*float64(row[3])
			}
			sums := [4]float64{s0, s1, s2, s3}
			for l, sum := range sums[:min(4, cols-j)] {
				c[i*cRow+j+l] += sum
			}
		}
	}
}

func dotGo(x, y []float64) float64 {
	var sum float64
	for i, v := range x {
		sum += v * y[i]
	}
	return sum
}

func expGo(x []float64) {
	for i, v := range x {
		x[i] = math.Exp(v)
	}
}

// packGo copies at most tileCols columns of b, each row times its weight, and pads them with zeros.
func packGo(to []float64, toRow int, b strided, cols int, weights []float64) {
	for k, w := range weights {
		row := to[k*toRow:][:tileCols]
		floats.ScaleTo(row[:cols], w, b.data[k*b.row:][:cols])
		clear(row[cols:])
	}
}

// eliminateGo finishes the column of a Cholesky factor whose diagonal ends the row above.
func eliminateGo(rows Skyline, above []float64, inverse float64) {
	for below, row := range rows {
		n := len(row) - 2 - below
		if n < 0 {
			break
		}
		row[n] = (row[n] - dotGo(row[:n], above[len(above)-1-n:])) * inverse
	}
}

// rotateGo turns each point (x, y) clockwise.
func rotateGo(x, y []float64, cos, sin float64) {
	for i, u := range x {
		x[i], y[i] = cos*u+sin*y[i], cos*y[i]-sin*u
	}
}

func sqrtGo(x []float64) {
	for i, v := range x {
		x[i] = math.Sqrt(v)
	}
}

// tileSingleGo sets a whole tile of c to the product of rows of a, each depth long, and a panel b.
func tileSingleGo(depth int, a, b, c []float32, cRow int) {
	for i := range tileRows {
		for j := 0; j < singleCols; j += 4 {
			var s0, s1, s2, s3 float32
			for k, v := range a[i*depth:][:depth] {
				row := b[k*singleCols+j:][:4]
				s0, s1, s2, s3 = s0+v*row[0], s1+v*row[1], s2+v*row[2], s3+v*row[3]
			}
			*(*[4]float32)(c[i*cRow+j:]) = [4]float32{s0, s1, s2, s3}
		}
	}
}

// narrowGo sets dst to (x − centre)·scale, and returns the sum of their squares.
func narrowGo(dst []float32, x, centre, scale []float64) (squares float64) {
	for i := range dst {
		v := (x[i] - centre[i]) * scale[i]
		dst[i], squares = float32(v), squares+v*v
	}
	return squares
}

// decayGo sets dst to exp(−|d|), or with root to exp(−√|d|). A distance can be negative by rounding.
func decayGo(dst []float64, d []float32, root bool) {
	for i := range dst {
		v := math.Abs(float64(d[i]))
		if root {
			v = math.Sqrt(v)
		}
		dst[i] = math.Exp(-v)
	}
}

// dotAxpyGo returns aᵀx, and adds alpha·a to y.
func dotAxpyGo(a, x, y []float64, alpha float64) (sum float64) {
	for i, v := range a {
		sum += v * x[i]
		y[i] += alpha * v
	}
	return sum
}

// rowPackedGo adds to c the product of a row and the packed panels of rowCols columns.
func rowPackedGo(a []float64, b []float32, c []float64) {
	for j := 0; j < rowCols; j += tileCols {
		tileGo(len(a), strided{a, 0, 1}, b[j*len(a):], tileCols, c[j:], 0, 1, tileCols)
	}
}
