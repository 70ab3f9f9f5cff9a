// Package kernel has the geo-weighted kernel k(x, x′) = D((x−x′)ᵀA(x−x′)/λ), where A is diagonal,
// and its Nyström approximation.
package kernel

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ekmcd/internal/linalg"
)

// GeoWeights returns the diagonal of A for the ±lag windows of sensors at the given distances from
// the target: a = exp(−distance/c₀) for each of a sensor's 2·lag+1 coordinates. Coordinates are
// ordered by step, and within a step by sensor.
func GeoWeights(distances []float64, lag int, c0 float64) []float64 {
	a := make([]float64, 0, len(distances)*(2*lag+1))
	for range 2*lag + 1 {
		for _, d := range distances {
			a = append(a, math.Exp(-d/c0))
		}
	}
	return a
}

// A Shape is the function D.
type Shape int

// The shapes.
const (
	RBF       Shape = iota // exp(−d)
	Laplacian              // exp(−√d)
)

// apply replaces each d by D(d).
func (s Shape) apply(d []float64) {
	for i, v := range d {
		if v < 0 { // by rounding
			v = 0
		}
		if s == Laplacian {
			v = math.Sqrt(v)
		}
		d[i] = -v
	}
	linalg.Exp(d)
}

// A Nystrom compares windows with a few landmark windows. With K the landmarks' Gram matrix and
// L its Cholesky factor, φ(x) = L⁻¹k(x) is an explicit feature map that is exact on the landmarks.
type Nystrom struct {
	Shape Shape
	A     []float64  // the diagonal of A/λ
	Cross *mat.Dense // −2·A/λ times each landmark, one to a column
	Norms []float64  // xᵀAx/λ of each landmark
}

// NewNystrom takes the rows of landmarks, and sets λ to width times their mean (x−x′)ᵀA(x−x′).
func NewNystrom(shape Shape, a []float64, width float64, landmarks *mat.Dense) *Nystrom {
	m, d := landmarks.Dims()
	n := &Nystrom{Shape: shape, A: make([]float64, d), Cross: mat.DenseCopyOf(landmarks.T()), Norms: make([]float64, m)}
	var spread float64
	for j := range d {
		x := n.Cross.RawRowView(j)
		mean := floats.Sum(x) / float64(m)
		spread += 2 * a[j] * (linalg.Dot(x, x)/float64(m) - mean*mean)
	}
	floats.ScaleTo(n.A, 1/(width*max(spread, 1e-9)), a)
	for j := range d {
		floats.Scale(-2*n.A[j], n.Cross.RawRowView(j))
	}
	for i := range m {
		n.Norms[i] = n.norm(landmarks.RawRowView(i))
	}
	return n
}

func (n *Nystrom) norm(x []float64) float64 {
	var sum float64
	for j, a := range n.A {
		sum += a * x[j] * x[j]
	}
	return sum
}

// Compare sets each row of dst, which must be zero, to k between that row of x and the landmarks.
func (n *Nystrom) Compare(dst, x *mat.Dense) {
	linalg.AddMul(dst, x, n.Cross)
	rows, _ := x.Dims()
	for i := range rows {
		d := dst.RawRowView(i)
		floats.Add(d, n.Norms)
		floats.AddConst(n.norm(x.RawRowView(i)), d)
		n.Shape.apply(d)
	}
}

// Factor returns L for the landmarks that n was made with.
func (n *Nystrom) Factor(landmarks *mat.Dense) linalg.Skyline {
	m := len(n.Norms)
	k := mat.NewDense(m, m, nil)
	n.Compare(k, landmarks)
	l := linalg.Lower(m, k.At)
	l.Factor(1e-5) // landmarks may coincide
	return l
}
