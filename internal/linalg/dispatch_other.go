//go:build !amd64

package linalg

import "gonum.org/v1/gonum/floats"

// Exp replaces each x by eˣ.
func Exp(x []float64) { expGo(x) }

// Sqrt replaces each x by √x.
func Sqrt(x []float64) { sqrtGo(x) }

// Axpy adds alpha·x to y. x is at least as long as y.
func Axpy(y []float64, alpha float64, x []float64) { floats.AddScaled(y, alpha, x[:len(y)]) }

func pack(to []float64, toRow int, b strided, cols int, weights []float64) {
	packGo(to, toRow, b, cols, weights)
}

func eliminate(rows Skyline, above []float64, inverse float64) { eliminateGo(rows, above, inverse) }

func rotate(x, y []float64, cos, sin float64) { rotateGo(x, y, cos, sin) }

func narrow(dst []float32, x, centre, scale []float64) float64 {
	return narrowGo(dst, x, centre, scale)
}

func decay(dst []float64, d []float32, root bool) { decayGo(dst, d, root) }

func dotAxpy(a, x, y []float64, alpha float64) float64 { return dotAxpyGo(a, x, y, alpha) }
