//go:build !amd64

package linalg

func tile(depth int, a, b strided, c []float64, cRow, rows, cols int) {
	tileGo(depth, a, b.data, b.row, c, cRow, rows, cols)
}

func tilePacked(depth int, a strided, b []float32, c []float64, cRow, rows, cols int) {
	tileGo(depth, a, b, tileCols, c, cRow, rows, cols)
}

// Dot returns xᵀy. y is at least as long as x.
func Dot(x, y []float64) float64 { return dotGo(x, y) }

// Exp replaces each x by eˣ.
func Exp(x []float64) { expGo(x) }
