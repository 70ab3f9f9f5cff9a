//go:build !amd64 && !arm64

package linalg

func tile(depth int, a, b strided, c []float64, cRow, rows, cols int) {
	tileGo(depth, a, b.data, b.row, c, cRow, rows, cols)
}

func tilePacked(depth int, a strided, b []float32, c []float64, cRow, rows, cols int) {
	tileGo(depth, a, b, tileCols, c, cRow, rows, cols)
}

func rowPacked(a []float64, b []float32, c []float64) { rowPackedGo(a, b, c) }

func tileSingle(depth int, a, b, c []float32, cRow int) { tileSingleGo(depth, a, b, c, cRow) }

// Dot returns xᵀy. y is at least as long as x.
func Dot(x, y []float64) float64 { return dotGo(x, y) }
