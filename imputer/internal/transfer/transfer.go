// Package transfer factorises a matrix of few columns, Z ≈ U·V, while holding its temporal factor V
// near E, the factor that a long history gives for the same columns. M masks Z's unknown entries.
//
//	Gram:  ‖M∘(Z − UV)‖² + μ(‖U‖² + ‖V‖²) + λ‖VᵀV − EᵀE‖²
//	Map:   ‖M∘(Z − UV)‖² + μ(‖U‖² + ‖V‖²) + λ‖V − WE‖² + λ‖W − I‖²
//
// Without μ‖V‖², U would shrink to nothing while V and W grew. Without the last term, W could
// flatten E's weak directions at no cost, and nothing would be borrowed in them.
package transfer

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"

	"ekmcd/internal/linalg"
)

// A Form is a way to hold V near E.
type Form int

// The forms.
const (
	Gram Form = iota // columns are to be as alike in V as in E
	Map              // V is to be a linear map of E
)

// A Problem is a factorisation to find. Z is NaN where it is unknown.
type Problem struct {
	Form       Form
	Z, E       *mat.Dense
	Mu, Lambda float64
}

// Factors are views of one vector of unknowns. W is used only by [Map].
type Factors struct{ U, V, W *mat.Dense }

func (p Problem) size() int {
	rows, columns := p.Z.Dims()
	rank, _ := p.E.Dims()
	return rank * (rows + columns + rank)
}

func (p Problem) factors(x []float64) Factors {
	rows, columns := p.Z.Dims()
	rank, _ := p.E.Dims()
	u, v := rows*rank, rank*columns
	return Factors{mat.NewDense(rows, rank, x[:u]), mat.NewDense(rank, columns, x[u:u+v]), mat.NewDense(rank, rank, x[u+v:])}
}

// evaluate returns the objective at x, and sets its gradient. With R = M∘(UV − Z):
//
//	∂U = 2RVᵀ + 2μU        ∂V = 2UᵀR + 2μV + 4λV(VᵀV − EᵀE)  or  … + 2λ(V − WE)
//	∂W = −2λ(V − WE)Eᵀ + 2λ(W − I)
func (p Problem) evaluate(gradient, x []float64) float64 {
	clear(gradient)
	f, g := p.factors(x), p.factors(gradient)
	r := linalg.Mul(f.U, f.V)
	r.Apply(func(i, j int, v float64) float64 {
		if z := p.Z.At(i, j); !math.IsNaN(z) {
			return v - z
		}
		return 0
	}, r)
	loss := squares(r) + p.Mu*(squares(f.U)+squares(f.V))
	add(g.U, 2, linalg.Mul(r, linalg.Transpose(f.V)))
	add(g.U, 2*p.Mu, f.U)
	add(g.V, 2, linalg.Mul(linalg.Transpose(f.U), r))
	add(g.V, 2*p.Mu, f.V)

	e := linalg.Transpose(p.E)
	if p.Form == Gram { // by products of the rank's size, since ‖VᵀV − EᵀE‖² = ‖VVᵀ‖² − 2‖VEᵀ‖² + ‖EEᵀ‖²
		vv, ve := linalg.Mul(f.V, linalg.Transpose(f.V)), linalg.Mul(f.V, e)
		add(g.V, 4*p.Lambda, linalg.Mul(vv, f.V))
		add(g.V, -4*p.Lambda, linalg.Mul(ve, p.E))
		return loss + p.Lambda*(squares(vv)-2*squares(ve)+squares(linalg.Gram(e, nil)))
	}
	residual, offIdentity := linalg.Mul(f.W, p.E), mat.DenseCopyOf(f.W)
	residual.Sub(f.V, residual)
	addIdentity(offIdentity, -1)
	add(g.V, 2*p.Lambda, residual)
	add(g.W, -2*p.Lambda, linalg.Mul(residual, e))
	add(g.W, 2*p.Lambda, offIdentity)
	return loss + p.Lambda*(squares(residual)+squares(offIdentity))
}

// Solve descends by L-BFGS from V = E and the given U.
func (p Problem) Solve(start *mat.Dense) Factors {
	x := make([]float64, p.size())
	f := p.factors(x)
	f.U.Copy(start)
	f.V.Copy(p.E)
	addIdentity(f.W, 1)
	// Few iterations and a short memory bound the cost, and the start is already near a good solution.
	return p.factors(linalg.Minimise(p.evaluate, x, &optimize.Settings{MajorIterations: 30}, &optimize.LBFGS{Store: 5}))
}

// Extension returns the B and C with which fitted factors extend to a new column: v = Bz + Ce, where
// z is the column without its first entry, which is unknown, and e is what the long history gives for it.
// For Gram it neglects the column's product with itself, which is one term among many.
func (p Problem) Extension(f Factors) (b, c *mat.Dense) {
	rows, rank := f.U.Dims()
	q := linalg.View(f.U, 1, rows, 0, rank)
	hessian, fromE := linalg.Gram(q, nil), mat.NewDense(rank, rank, nil)
	if p.Form == Gram {
		add(hessian, 2*p.Lambda, linalg.Mul(f.V, linalg.Transpose(f.V)))
		add(fromE, 2*p.Lambda, linalg.Mul(f.V, linalg.Transpose(p.E)))
	} else {
		addIdentity(hessian, p.Lambda)
		add(fromE, p.Lambda, f.W)
	}
	inverse, _ := linalg.Inverse(hessian, p.Mu)
	return linalg.Mul(inverse, linalg.Transpose(q)), linalg.Mul(inverse, fromE)
}

// These take matrices that are not views.

func squares(m *mat.Dense) float64 { return linalg.Dot(m.RawMatrix().Data, m.RawMatrix().Data) }

func add(dst *mat.Dense, factor float64, m *mat.Dense) {
	floats.AddScaled(dst.RawMatrix().Data, factor, m.RawMatrix().Data)
}

func addIdentity(m *mat.Dense, factor float64) {
	for i := range m.RawMatrix().Rows {
		m.Set(i, i, m.At(i, i)+factor)
	}
}
