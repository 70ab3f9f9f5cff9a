//go:build !amd64

package linalg

func tile(depth int, a, b strided, c []float64, cRow int) { tileGo(depth, a, b, c, cRow) }

// Dot returns xᵀy. y is at least as long as x.
func Dot(x, y []float64) float64 { return dotGo(x, y) }

// Exp replaces each x by eˣ.
func Exp(x []float64) { expGo(x) }
