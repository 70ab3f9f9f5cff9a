package linalg

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// singleCols is the width of a tile in float32, which has twice the lanes.
const singleCols = 2 * tileCols

// A Radial compares rows x with fixed points p by exp(−d) or exp(−√d), where d = Σ a·(x − p)².
// It computes in float32, which takes half the time. The error in d is about 1e-7 of the
// squared distances of x and p from the points' centre.
type Radial struct {
	root          bool
	points        int
	centre, scale []float64 // u = (x − centre)·scale, and v likewise for p
	panels        []float32 // a column [−2v; 1; vᵀv] for each point, whose product with [u; uᵀu; 1] is d
}

// NewRadial takes the points as columns, and whether the square root of d is taken.
func NewRadial(points Packed, a []float64, root bool) *Radial {
	m, dims := points.Cols, points.Rows
	r := &Radial{root: root, points: m, centre: make([]float64, dims), scale: make([]float64, dims)}
	for j, weight := range a {
		r.scale[j] = math.Sqrt(weight)
	}
	p := make([]float64, dims)
	for i := range m {
		floats.AddScaled(r.centre, 1/float64(m), points.column(p, i))
	}
	r.panels = make([]float32, r.paddedPoints()*(dims+2))
	v := make([]float32, dims)
	for i := range m {
		within := i % singleCols
		column := r.panels[(i-within)*(dims+2)+within:]
		column[dims*singleCols], column[(dims+1)*singleCols] = 1, float32(narrow(v, points.column(p, i), r.centre, r.scale))
		for j := range v {
			column[j*singleCols] = -2 * v[j]
		}
	}
	return r
}

func (r *Radial) paddedPoints() int { return (r.points + singleCols - 1) / singleCols * singleCols }

// Compare sets each row of dst to the comparisons of that row of x with the points.
// A row's result does not depend on the rows beside it.
func (r *Radial) Compare(dst, x *mat.Dense) {
	rows, dims := x.Dims()
	depth, width := dims+2, r.paddedPoints()
	buffer := singles.get(tileRows * (depth + width))
	defer singles.put(buffer)
	u, d := (*buffer)[:tileRows*depth], (*buffer)[tileRows*depth:]
	for top := 0; top < rows; top += tileRows {
		count := min(tileRows, rows-top)
		for i := range count {
			row := u[i*depth:][:depth]
			row[dims], row[dims+1] = float32(narrow(row[:dims], x.RawRowView(top+i), r.centre, r.scale)), 1
		}
		for j := 0; j < width; j += singleCols {
			tileSingle(depth, u, r.panels[j*depth:], d[j:], width)
		}
		for i := range count {
			decay(dst.RawRowView(top + i)[:r.points], d[i*width:][:width], r.root)
		}
	}
}
