package kmc

import (
	"errors"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"ekmcd/internal/linalg"
)

// ErrIndefinite says that a Gram matrix is not positive semi-definite, or holds a NaN.
var ErrIndefinite = errors.New("the kernel is not positive semi-definite")

// A Descent minimises the objective by blocks, in kernel form: Q = Φ·C is never formed.
type Descent struct {
	y, k    *mat.Dense
	mu      float64
	u, c, v *mat.Dense
}

// NewDescent starts from seeded random factors. y is w·Y for the training columns; k covers those
// and then the test columns. mu is positive.
func NewDescent(y, k *mat.Dense, rank int, mu float64) *Descent {
	targets, _ := y.Dims()
	columns, _ := k.Dims()
	v, rng := mat.NewDense(columns, rank, nil), rand.New(rand.NewPCG(1, 1))
	v.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, v)
	return &Descent{y, k, mu, mat.NewDense(targets, rank, nil), mat.NewDense(columns, rank, nil), v}
}

// Sweep minimises over U, Q and V in turn, at a cost of columns²·rank:
//
//	U = Y·V_tr(V_trᵀV_tr + μI)⁻¹    C = V(VᵀV + μI)⁻¹    B = KC    S = CᵀB
//	V_tr = (YᵀU + B_tr)(UᵀU + S + μI)⁻¹    V_te = B_te(S + μI)⁻¹
//
// After an error the factors are not usable.
func (d *Descent) Sweep() error {
	var yu, s, both mat.Dense
	train, test := d.split(d.v)
	errU := d.divide(d.u, linalg.Mul(d.y, train), linalg.Gram(train, nil))
	errC := d.divide(d.c, d.v, linalg.Gram(d.v, nil))
	b := linalg.Mul(d.k, d.c)
	s.Mul(d.c.T(), b)

	bTrain, bTest := d.split(b)
	yu.Mul(d.y.T(), d.u)
	yu.Add(&yu, bTrain)
	both.Add(linalg.Gram(d.u, nil), &s)
	err := errors.Join(errU, errC, d.divide(train, &yu, &both))
	if err == nil && test != nil {
		err = d.divide(test, bTest, &s)
	}
	return err
}

// split returns views of the training and the test rows of m; the latter is nil if there are none.
func (d *Descent) split(m *mat.Dense) (train, test *mat.Dense) {
	_, known := d.y.Dims()
	rows, rank := m.Dims()
	if known < rows {
		test = linalg.View(m, known, rows, 0, rank)
	}
	return linalg.View(m, 0, known, 0, rank), test
}

// divide sets dst to a·(s + μI)⁻¹.
func (d *Descent) divide(dst, a, s *mat.Dense) error {
	inverse, ok := linalg.Inverse(s, d.mu)
	if !ok {
		return ErrIndefinite
	}
	dst.Copy(linalg.Mul(a, inverse))
	return nil
}

// Factors returns V turned to its principal axes, as columns of unit length, and the share of ‖Z‖²
// along each, the greatest first. Any rotation of the factors has the same objective; these are unique
// up to sign. They are the eigenvectors of ZᵀZ = YᵀY + K within the span of V, which settles in far
// fewer sweeps than V's scale does. There must be no test columns. Factors that μ removes are left out.
func (d *Descent) Factors() (axes [][]float64, shares []float64) {
	var span, within mat.SVD
	var basis, zz, turn mat.Dense
	if !span.Factorize(d.v, mat.SVDThinU) {
		return nil, nil
	}
	span.UTo(&basis)
	zz.Add(linalg.Gram(d.y, nil), d.k)
	if !within.Factorize(linalg.Mul(linalg.Transpose(&basis), linalg.Mul(&zz, &basis)), mat.SVDThinU) {
		return nil, nil
	}
	within.UTo(&turn)
	turned := linalg.Mul(&basis, &turn)
	for k, square := range within.Values(nil) {
		if square > d.mu*d.mu {
			axes, shares = append(axes, mat.Col(nil, k, turned)), append(shares, square/zz.Trace())
		}
	}
	return axes, shares
}
