package linalg

import "golang.org/x/sys/cpu"

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasFMA

func tile(depth int, a, b strided, c []float64, cRow, rows, cols int) {
	if !hasAVX2 {
		tileGo(depth, a, b.data, b.row, c, cRow, rows, cols)
		return
	}
	tileAVX2(depth, &a.data[0], a.row, a.step, &b.data[0], b.row, &c[0], cRow, rows, cols)
}

func tilePacked(depth int, a strided, b []float32, c []float64, cRow, rows, cols int) {
	if !hasAVX2 {
		tileGo(depth, a, b, tileCols, c, cRow, rows, cols)
		return
	}
	tilePackedAVX2(depth, &a.data[0], a.row, a.step, &b[0], tileCols, &c[0], cRow, rows, cols)
}

// Dot returns xᵀy. y is at least as long as x.
func Dot(x, y []float64) float64 {
	if y = y[:len(x)]; !hasAVX2 || len(x) < 4 {
		return dotGo(x, y)
	}
	return dotAVX2(len(x), &x[0], &y[0])
}

// Exp replaces each x, which is at most 700 and not NaN, by eˣ. The relative error is below 1e-13;
// results below 1e-304 may be rounded up to that.
func Exp(x []float64) {
	if n := len(x) &^ 3; hasAVX2 && n > 0 {
		expAVX2(n/4, &x[0])
		x = x[n:]
	}
	expGo(x)
}
