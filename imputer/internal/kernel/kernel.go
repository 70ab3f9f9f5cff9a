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
	Shape     Shape
	A         []float64     // the diagonal of A/λ
	Landmarks linalg.Packed // one to a column, as float32, since reading them is most of an estimate's cost
	Positive  *mat.Dense    // instead, for chi-squared: their u
	Norms     []float64     // xᵀAx/λ of each landmark; for chi-squared, Σ a·u/λ

	single *linalg.Radial // if set, it makes the comparisons
}

// NewNystrom takes the rows of landmarks, which [Round] has rounded, and sets λ to width times their mean (x−x′)ᵀA(x−x′).
func NewNystrom(shape Shape, a []float64, width float64, landmarks *mat.Dense) *Nystrom {
	m, d := landmarks.Dims()
	n, columns := &Nystrom{Shape: shape, A: make([]float64, d), Norms: make([]float64, m)}, linalg.Transpose(landmarks)
	var spread float64
	for j := range d {
		x := columns.RawRowView(j)
		mean := floats.Sum(x) / float64(m)
		spread += 2 * a[j] * (linalg.Dot(x, x)/float64(m) - mean*mean)
	}
	floats.ScaleTo(n.A, 1/(width*max(spread, 1e-9)), a)
	for j, a := range n.A {
		x := columns.RawRowView(j)
		for i, v := range x {
			if shape.chiSquared() {
				x[i] = positive(v)
				n.Norms[i] += a * x[i]
			} else {
				n.Norms[i] += a * v * v
			}
		}
	}
	if shape.chiSquared() {
		n.Positive = columns
	} else {
		n.Landmarks = linalg.Pack(columns)
	}
	return n
}

// InFloat32 returns a kernel that compares in half the time, for use during a fit. It differs from n by
// the rounding of float32.
func (n *Nystrom) InFloat32() *Nystrom {
	quick := *n
	if n.Shape == RBF || n.Shape == Laplacian {
		quick.single = linalg.NewRadial(n.Landmarks, n.A, n.Shape == Laplacian)
	}
	return &quick
}

// Round makes landmarks exact in float32.
func Round(landmarks *mat.Dense) *mat.Dense {
	landmarks.Apply(func(_, _ int, v float64) float64 { return float64(float32(v)) }, landmarks)
	return landmarks
}

// Compare sets each row of dst to k between that row of x and the landmarks.
func (n *Nystrom) Compare(dst, x *mat.Dense) {
	if n.single != nil {
		n.single.Compare(dst, x)
		return
	}
	dst.Zero()
	rows, d := x.Dims()
	if n.Shape.chiSquared() {
		for i := range rows {
			n.compareChiSquared(dst.RawRowView(i), x.RawRowView(i))
		}
		return
	}
	linalg.InSlabs(rows, d, func(from int, weighted *mat.Dense) {
		count, _ := weighted.Dims()
		for i := range count {
			floats.MulTo(weighted.RawRowView(i), x.RawRowView(from+i), n.A)
		}
		linalg.AddMulPacked(linalg.View(dst, from, from+count, 0, len(n.Norms)), weighted, n.Landmarks)
		for i := range count {
			n.Shape.apply(dst.RawRowView(from+i), linalg.Dot(weighted.RawRowView(i), x.RawRowView(from+i)), n.Norms)
		}
	})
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
		k = linalg.Gram(linalg.Transpose(vectors), values)
	}
	l := linalg.LowerOf(k)
	const jitter = 1e-5 // makes K definite where landmarks coincide, or outnumber the kernel's dimensions
	l.Factor(jitter)
	return l
}
