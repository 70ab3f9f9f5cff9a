package linalg

import "gonum.org/v1/gonum/mat"

// Packed is a right-hand factor for products with few rows, whose cost is in fetching it from memory.
// It is rounded to float32 and laid out in the order in which it is read.
type Packed struct {
	Rows, Cols int
	Data       []float32 // panels of 12 columns, each by rows; the last is padded with zeros
}

// rowCols is how many columns of a single row have as many sums as a tile.
const rowCols = tileRows * tileCols

// Pack returns a packed copy of m.
func Pack(m *mat.Dense) Packed {
	rows, cols := m.Dims()
	p := Packed{rows, cols, make([]float32, rows*wholeTiles(cols))}
	for i := range rows {
		for j, v := range m.RawRowView(i) {
			within := j % tileCols
			p.Data[(j-within)*rows+i*tileCols+within] = float32(v)
		}
	}
	return p
}

// column copies one to dst, and returns dst.
func (p Packed) column(dst []float64, j int) []float64 {
	within := j % tileCols
	for i := range dst {
		dst[i] = float64(p.Data[(j-within)*p.Rows+i*tileCols+within])
	}
	return dst
}

func wholeTiles(cols int) int { return (cols + tileCols - 1) / tileCols * tileCols }

// AddMulPacked adds a·b to c, summing in float64. It does not allocate, and a row's result
// does not depend on the rows beside it.
func AddMulPacked(c, a *mat.Dense, b Packed) {
	A, C := a.RawMatrix(), c.RawMatrix()
	if A.Cols != b.Rows || A.Rows != C.Rows || b.Cols != C.Cols || len(b.Data) != b.Rows*wholeTiles(b.Cols) {
		panic(mat.ErrShape)
	}
	done := 0
	if A.Rows == 1 { // as in a live estimate. Its few sums would wait for each other, so it takes several panels at once.
		for ; done+rowCols <= b.Cols; done += rowCols {
			rowPacked(A.Data[:b.Rows], b.Data[done*b.Rows:], C.Data[done:])
		}
	}
	for top := 0; top < A.Rows; top += band {
		for j := done; j < b.Cols; j += tileCols {
			for i := top; i < min(top+band, A.Rows); i += tileRows {
				tilePacked(b.Rows, strided{A.Data[i*A.Stride:], A.Stride, 1}, b.Data[j*b.Rows:],
					C.Data[i*C.Stride+j:], C.Stride, min(A.Rows-i, tileRows), min(b.Cols-j, tileCols))
			}
		}
	}
}
