package linalg

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// SolveSymmetric returns (a + ridge·I)⁻¹b, from the upper triangle of a. A dependent unknown is zero,
// as after [Skyline.Factor]. For a dense matrix it is several times quicker, since most of its work is in tiles.
func SolveSymmetric(a *mat.Dense, ridge float64, b []float64) []float64 {
	// Row i of [a b] becomes that of [U U⁻ᵀb], where UᵀU = a + ridge·I.
	n, width := len(b), len(b)+1
	buffer := doubles.get(n*width + n*tileRows)
	defer doubles.put(buffer)
	clear(*buffer)
	u, negated := *buffer, (*buffer)[n*width:] // negated has the columns of U above the rows at hand
	row := func(i, from int) []float64 { return u[i*width+from : (i+1)*width] }
	for top := 0; top < n; top += tileRows {
		rows := min(tileRows, n-top)
		for i := top; i < top+rows; i++ {
			copy(row(i, i), a.RawRowView(i)[i:])
			u[i*width+n] = b[i]
			for k := range top {
				negated[k*tileRows+i-top] = -u[k*width+i]
			}
		}
		for j := top; j < width && top > 0; j += tileCols {
			tile(top, strided{negated, 1, tileRows}, strided{u[j:], width, 1}, u[top*width+j:], width, rows, min(tileCols, width-j))
		}
		for i := top; i < top+rows; i++ {
			rest := row(i, i)
			for k := top; k < i; k++ {
				Axpy(rest, -u[k*width+i], row(k, i))
			}
			pivot := rest[0] + ridge
			if !(pivot > roundingError*a.At(i, i)) {
				pivot = math.Inf(1)
			}
			rest[0] = math.Sqrt(pivot)
			floats.Scale(1/rest[0], rest[1:])
		}
	}
	x := make([]float64, n)
	for i := n - 1; i >= 0; i-- {
		x[i] = (u[i*width+n] - Dot(x[i+1:], row(i, i+1))) / u[i*width+i]
	}
	return x
}
