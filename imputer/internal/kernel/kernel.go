// Package kernel has kernels that weigh each coordinate by a diagonal A, such as the geo-weighted
// k(x, x′) = D((x−x′)ᵀA(x−x′)/λ), and their Nyström approximation.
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

// A Nystrom compares windows with a few landmark windows. With K the landmarks' Gram matrix and
// L its Cholesky factor, φ(x) = L⁻¹k(x) is an explicit feature map that is exact on the landmarks.
type Nystrom struct {
	Shape Shape
	A     []float64  // the diagonal of A/λ
	Cross *mat.Dense // A/λ times each landmark, one to a column; for chi-squared, its u
	Norms []float64  // xᵀAx/λ of each landmark; for chi-squared, Σ a·u/λ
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
	for j, a := range n.A {
		x := n.Cross.RawRowView(j)
		for i, v := range x {
			if shape.chiSquared() {
				x[i] = positive(v)
				n.Norms[i] += a * x[i]
			} else {
				x[i] *= a
				n.Norms[i] += x[i] * v
			}
		}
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
	rows, _ := x.Dims()
	if n.Shape.chiSquared() {
		for i := range rows {
			n.compareChiSquared(dst.RawRowView(i), x.RawRowView(i))
		}
		return
	}
	linalg.AddMul(dst, x, n.Cross)
	for i := range rows {
		n.Shape.apply(dst.RawRowView(i), n.norm(x.RawRowView(i)), n.Norms)
	}
}

// Factor returns L for the landmarks that n was made with. An indefinite K has no factor, so the signs
// of its eigenvalues are dropped first: the features then span the same functions.
func (n *Nystrom) Factor(landmarks *mat.Dense) linalg.Skyline {
	m := len(n.Norms)
	k := mat.NewDense(m, m, nil)
	n.Compare(k, landmarks)
	if n.Shape == Sigmoid {
		values, vectors := linalg.Eigen(k)
		for i, v := range values {
			values[i] = math.Abs(v)
		}
		k = linalg.Gram(mat.DenseCopyOf(vectors.T()), values)
	}
	l := linalg.Lower(m, k.At)
	l.Factor(1e-5) // landmarks may coincide, or outnumber the kernel's dimensions
	return l
}
