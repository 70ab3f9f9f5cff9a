package linalg

func init() { level = neon } // every arm64 processor has it

// tileSums are a tile's results, by rows.
type tileSums [tileRows][tileCols]float64

// dotBlock is how many products dotNEON takes at a time, each into a sum of its own.
const dotBlock = 8

// The strides of these kernels are in bytes.

//go:noescape
func tileNEON(depth int, a *float64, aRow, aStep int, b *float64, bRow int, sums *tileSums, rows int)

//go:noescape
func tilePackedNEON(depth int, a *float64, aRow, aStep int, b *float32, bRow int, sums *tileSums, rows int)

//go:noescape
func tileSingleNEON(depth int, a, b, c *float32, cRow int)

//go:noescape
func dotNEON(blocks int, x, y *float64, sums *[dotBlock]float64)

// addTo adds the first rows and columns to c.
func (s *tileSums) addTo(c []float64, cRow, rows, cols int) {
	for i := range rows {
		row := c[i*cRow:][:cols]
		for j, sum := range s[i][:cols] {
			row[j] += sum
		}
	}
}

func tile(depth int, a, b strided, c []float64, cRow, rows, cols int) {
	if level == plain {
		tileGo(depth, a, b.data, b.row, c, cRow, rows, cols)
		return
	}
	var sums tileSums
	tileNEON(depth, &a.data[0], 8*a.row, 8*a.step, &b.data[0], 8*b.row, &sums, rows)
	sums.addTo(c, cRow, rows, cols)
}

func tilePacked(depth int, a strided, b []float32, c []float64, cRow, rows, cols int) {
	if level == plain {
		tileGo(depth, a, b, tileCols, c, cRow, rows, cols)
		return
	}
	var sums tileSums
	tilePackedNEON(depth, &a.data[0], 8*a.row, 8*a.step, &b[0], 4*tileCols, &sums, rows)
	sums.addTo(c, cRow, rows, cols)
}

func rowPacked(a []float64, b []float32, c []float64) {
	if level == plain {
		rowPackedGo(a, b, c)
		return
	}
	for j := 0; j < rowCols; j += tileCols {
		tilePacked(len(a), strided{a, 0, 1}, b[j*len(a):], c[j:], 0, 1, tileCols)
	}
}

func tileSingle(depth int, a, b, c []float32, cRow int) {
	if level == plain {
		tileSingleGo(depth, a, b, c, cRow)
		return
	}
	tileSingleNEON(depth, &a[0], &b[0], &c[0], 4*cRow)
}

// Dot returns xᵀy. y is at least as long as x.
func Dot(x, y []float64) float64 {
	y = y[:len(x)]
	if level == plain || len(x) < 2*dotBlock {
		return dotGo(x, y)
	}
	var s [dotBlock]float64
	dotNEON(len(x)/dotBlock, &x[0], &y[0], &s)
	done := len(x) - len(x)%dotBlock
	return (s[0] + s[1] + s[2] + s[3]) + (s[4] + s[5] + s[6] + s[7]) + dotGo(x[done:], y[done:])
}
