package linalg

import "math"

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
