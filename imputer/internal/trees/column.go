package trees

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"
)

// sampleSize is how many values of a feature place the edges of its bins: eight to a bin.
const sampleSize = 8 * bins

// A column is a feature cut at its quantiles.
type column struct {
	edges [bins - 1]float32
	bins  []uint8 // of each row: how many edges it is above
}

func newColumns(x *mat.Dense, rng *rand.Rand) []column {
	X := x.RawMatrix()
	columns, all := make([]column, X.Cols), make([]uint8, X.Rows*X.Cols)
	var sample [sampleSize]float32
	for j := range columns {
		for i := range sample {
			sample[i] = float32(X.Data[rng.IntN(X.Rows)*X.Stride+j])
		}
		sort(sample[:])
		c := &columns[j]
		for b := range c.edges {
			c.edges[b] = sample[(b+1)*sampleSize/bins]
		}
		c.bins = all[j*X.Rows:][:X.Rows]
	}
	const block = 64 // rows that stay in the cache while every column passes
	turned := make([]float32, X.Cols*block)
	for top := 0; top < X.Rows; top += block {
		rows := min(block, X.Rows-top)
		for i := range rows {
			for j, v := range x.RawRowView(top + i) {
				turned[j*block+i] = float32(v)
			}
		}
		for j := range columns {
			c := &columns[j]
			c.place(c.bins[top:top+rows], turned[j*block:][:rows])
		}
	}
	return columns
}

// place finds the bins of some values. It narrows the range for all of them
// in turn, so that few comparisons wait for the one before.
func (c *column) place(dst []uint8, values []float32) {
	e, dst := &c.edges, dst[:len(values)]
	for i, v := range values {
		dst[i] = uint8(8 * (bit(v > e[7]) + bit(v > e[15]) + bit(v > e[23])))
	}
	for i, b := range dst {
		v, within := values[i], (*[7]float32)(e[b&24:])
		k := 4 * bit(v > within[3])
		k += 2 * bit(v > within[k+1])
		dst[i] = b + uint8(k+bit(v > within[k]))
	}
}

// sort is a radix sort of at most sampleSize values, which takes no unpredictable branch.
func sort(x []float32) {
	var first, second [sampleSize]uint32
	var starts [4][256]uint16
	from, to := first[:len(x)], second[:len(x)]
	for i, v := range x {
		u := math.Float32bits(v)
		u ^= -(u >> 31) | 1<<31 // now in the order of the values
		from[i] = u
		for d := range starts {
			starts[d][uint8(u>>(8*d))]++
		}
	}
	for d := range starts {
		next, total := &starts[d], uint16(0)
		for digit, n := range next {
			next[digit], total = total, total+n
		}
		for _, u := range from {
			digit := uint8(u >> (8 * d))
			to[next[digit]] = u
			next[digit]++
		}
		from, to = to, from
	}
	for i, u := range from {
		x[i] = math.Float32frombits(u ^ (u>>31 - 1 | 1<<31))
	}
}
