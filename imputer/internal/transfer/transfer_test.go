package transfer

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ekmcd/internal/linalg"
)

func random(rng *rand.Rand, rows, cols int) *mat.Dense {
	m := mat.NewDense(rows, cols, nil)
	m.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, m)
	return m
}

func TestGradientsAgreeWithFiniteDifferences(t *testing.T) {
	for seed := range uint64(10) {
		rng := rand.New(rand.NewPCG(seed, 0))
		p := Problem{Form(seed % 2), random(rng, 5, 7), random(rng, 3, 7), rng.Float64(), rng.Float64()}
		p.Z.Set(0, 2, math.NaN())
		p.Z.Set(3, 6, math.NaN())
		x, got, scratch := random(rng, 1, p.size()).RawRowView(0), make([]float64, p.size()), make([]float64, p.size())
		p.evaluate(got, x)
		want := fd.Gradient(nil, func(x []float64) float64 { return p.evaluate(scratch, x) }, x, &fd.Settings{Formula: fd.Central})
		if !floats.EqualApprox(got, want, 1e-5) {
			t.Errorf("form %d: gradient %v, want %v", p.Form, got, want)
		}
	}
}

func TestTheGramTermIsTheDistanceBetweenGramMatrices(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	p := Problem{Form: Gram, Z: random(rng, 2, 6), E: random(rng, 3, 6)}
	x, scratch := random(rng, 1, p.size()).RawRowView(0), make([]float64, p.size())
	without := p.evaluate(scratch, x)
	p.Lambda = 1
	apart := linalg.Gram(p.factors(x).V, nil)
	apart.Sub(apart, linalg.Gram(p.E, nil))
	if got := p.evaluate(scratch, x) - without; math.Abs(got-squares(apart)) > 1e-9 {
		t.Errorf("the term is %v, want %v", got, squares(apart))
	}
}

// The one other row says too little to place a column, so only the borrowed factor can.
func TestABorrowedFactorCompletesNewColumns(t *testing.T) {
	for _, form := range []Form{Gram, Map} {
		rng := rand.New(rand.NewPCG(2, 2))
		u, e, later := random(rng, 2, 3), random(rng, 3, 12), random(rng, 3, 50)
		p := Problem{form, linalg.Mul(u, e), e, 1e-3, 1}
		f := p.Solve(mat.NewDense(2, 3, nil))
		b, c := p.Extension(f)
		z := linalg.Mul(u, later)
		v := linalg.Mul(b, linalg.View(z, 1, 2, 0, 50))
		linalg.AddMul(v, c, later)
		if got := linalg.Mul(f.U, v).RawRowView(0); floats.Distance(got, z.RawRowView(0), 2) > 0.05*floats.Norm(z.RawRowView(0), 2) {
			t.Errorf("form %d: %v, want %v", form, got, z.RawRowView(0))
		}
	}
}
