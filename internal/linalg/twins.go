package linalg

import "math"

// tileGo adds to a tile of c the product of tileRows rows of a and tileCols columns of b, whose step is 1.
func tileGo(depth int, a, b strided, c []float64, cRow int) {
	for i := range tileRows {
		for j := 0; j < tileCols; j += 4 {
			var s0, s1, s2, s3 float64
			for k := range depth {
				v, row := a.data[i*a.row+k*a.step], b.data[k*b.row+j:][:4]
				s0, s1, s2, s3 = s0+v*row[0], s1+v*row[1], s2+v*row[2], s3+v*row[3]
			}
			out := c[i*cRow+j:][:4]
			out[0], out[1], out[2], out[3] = out[0]+s0, out[1]+s1, out[2]+s2, out[3]+s3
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
