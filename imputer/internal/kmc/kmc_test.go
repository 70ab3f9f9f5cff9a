package kmc

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"ekmcd/internal/linalg"
)

func random(rng *rand.Rand, rows, cols int) *mat.Dense {
	m := mat.NewDense(rows, cols, nil)
	m.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, m)
	return m
}

func stack(y, phi *mat.Dense) *mat.Dense {
	var z mat.Dense
	z.Stack(y, phi)
	return &z
}

func descend(t *testing.T, d *Descent, sweeps int) {
	t.Helper()
	for range sweeps {
		if err := d.Sweep(); err != nil {
			t.Fatal(err)
		}
	}
}

// optimum returns the factors [U;Q] and V of the soft-thresholded SVD of z, and the objective there.
func optimum(t *testing.T, z *mat.Dense, mu float64) (left, right *mat.Dense, objective float64) {
	t.Helper()
	var svd mat.SVD
	if !svd.Factorize(z, mat.SVDThin) {
		t.Fatal("no SVD")
	}
	left, right = new(mat.Dense), new(mat.Dense)
	svd.UTo(left)
	svd.VTo(right)
	sigma := svd.Values(nil)
	shrink := func(_, k int, v float64) float64 { return v * math.Sqrt(max(sigma[k]-mu, 0)) }
	left.Apply(shrink, left)
	right.Apply(shrink, right)
	for _, s := range sigma {
		kept := max(s-mu, 0)
		objective += (s-kept)*(s-kept) + 2*mu*kept
	}
	return left, right, objective
}

func spectrumOf(z *mat.Dense, targets int) Spectrum {
	rows, _ := z.Dims()
	g := linalg.Gram(mat.DenseCopyOf(z.T()), nil)
	return Decompose(rows, targets, rows, func(dst, x []float64) { linalg.MulVec(dst, g, x) })
}

func TestDescentNeverRaisesTheObjective(t *testing.T) {
	for seed := range uint64(20) {
		rng := rand.New(rand.NewPCG(seed, 0))
		train, test := 10+rng.IntN(20), rng.IntN(8)
		x, k := random(rng, train+test, 3), mat.NewDense(train+test, train+test, nil)
		k.Apply(func(i, j int, _ float64) float64 { // an RBF kernel, whose Φ is infinite
			var d mat.VecDense
			d.SubVec(x.RowView(i), x.RowView(j))
			return math.Exp(-mat.Dot(&d, &d) / 4)
		}, k)
		d := NewDescent(random(rng, 1+rng.IntN(3), train), k, 1+rng.IntN(8), math.Pow(10, -3*rng.Float64()))
		first := d.Objective()
		last := first
		for sweep := range 60 {
			descend(t, d, 1)
			now := d.Objective()
			if !(now <= last+1e-9) {
				t.Fatalf("seed %d, sweep %d: the objective rose from %v to %v", seed, sweep, last, now)
			}
			last = now
		}
		if last >= first {
			t.Errorf("seed %d: the objective stayed at %v", seed, first)
		}
	}
}

func TestDescentReachesTheExplicitOptimum(t *testing.T) {
	for seed, mu := range []float64{0.5, 2, 5} {
		rng := rand.New(rand.NewPCG(uint64(seed), 1))
		y, phi := random(rng, 2, 30), random(rng, 6, 30)
		left, right, objective := optimum(t, stack(y, phi), mu)
		var want mat.Dense
		want.Mul(linalg.View(left, 0, 2, 0, 8), right.T())

		d := NewDescent(y, linalg.Gram(phi, nil), 8, mu)
		descend(t, d, 1500)
		if got := d.Objective(); math.Abs(got/objective-1) > 1e-7 {
			t.Errorf("μ = %v: objective %v, want %v", mu, got, objective)
		}
		if !mat.EqualApprox(d.Completed(), &want, 1e-4) {
			t.Errorf("μ = %v: U·Vᵀ is not that of the optimum", mu)
		}
	}
}

func TestReadoutsCompleteAColumnFromTheOptimalFactors(t *testing.T) {
	for seed, c := range []struct {
		mu            float64
		targets, rank int
	}{{0.01, 1, 10}, {1, 1, 10}, {5, 1, 10}, {100, 1, 10}, {1, 3, 10}, {1, 1, 4}, {0.1, 2, 1}} {
		z := random(rand.New(rand.NewPCG(uint64(seed), 2)), 10, 40)
		left, _, _ := optimum(t, z, c.mu)
		u, q := linalg.View(left, 0, c.targets, 0, c.rank), linalg.View(left, c.targets, 10, 0, c.rank)
		inverse, _ := linalg.Inverse(linalg.Gram(q, nil), c.mu)
		var want mat.Dense
		want.Product(u, inverse, q.T())
		if got := spectrumOf(z, c.targets).Readouts(c.mu, c.rank); !mat.EqualApprox(got, &want, 1e-8) {
			t.Errorf("%+v: read-outs\n%v\nwant\n%v", c, mat.Formatted(got), mat.Formatted(&want))
		}
	}
}

func TestALowRankMatrixIsRecoveredAsMuVanishes(t *testing.T) {
	const rank, train, columns = 3, 25, 35
	rng := rand.New(rand.NewPCG(3, 3))
	z := linalg.Mul(random(rng, 9, rank), random(rng, rank, columns))
	y, phi := linalg.View(z, 0, 1, 0, columns), linalg.View(z, 1, 9, 0, columns)

	forms := map[string]func(mu float64) *mat.Dense{
		"kernel": func(mu float64) *mat.Dense {
			d := NewDescent(linalg.View(y, 0, 1, 0, train), linalg.Gram(phi, nil), rank, mu)
			descend(t, d, 200)
			return d.Completed()
		},
		"explicit": func(mu float64) *mat.Dense {
			return linalg.Mul(spectrumOf(linalg.View(z, 0, 9, 0, train), 1).Readouts(mu, 0), phi)
		},
	}
	for name, complete := range forms {
		last := math.Inf(1)
		for _, mu := range []float64{1, 1e-3, 1e-6, 1e-9} {
			residual := complete(mu)
			residual.Sub(residual, y)
			worst := mat.Norm(linalg.View(residual, 0, 1, train, columns), 1)
			if !(worst < max(last/10, 1e-6)) { // below that, rounding takes over
				t.Errorf("%s form: the error is %v at μ = %v, after %v", name, worst, mu, last)
			}
			last = worst
		}
		if last > 1e-5 {
			t.Errorf("%s form: the hidden entries are off by %v", name, last)
		}
	}
}

func TestDescentRefusesAnIndefiniteKernel(t *testing.T) {
	k := mat.NewDense(2, 2, []float64{-100, 0, 0, -100})
	if err := NewDescent(mat.NewDense(1, 2, []float64{0.1, 0.1}), k, 2, 1e-3).Sweep(); !errors.Is(err, ErrIndefinite) {
		t.Errorf("error = %v", err)
	}
}

// Objective returns the value that Sweep lowers.
func (d *Descent) Objective() float64 {
	var residual, s, cross, fitted mat.Dense
	train, _ := d.split(d.v)
	residual.Mul(d.u, train.T())
	residual.Sub(d.y, &residual)
	b := linalg.Mul(d.k, d.c)
	s.Mul(d.c.T(), b)
	cross.Mul(d.v.T(), b)
	fitted.Mul(&s, linalg.Gram(d.v, nil))
	squares := func(m *mat.Dense) float64 { return linalg.Gram(m, nil).Trace() }
	return squares(&residual) + d.k.Trace() - 2*cross.Trace() + fitted.Trace() + d.mu*(squares(d.u)+s.Trace()+squares(d.v))
}

// Completed returns w·Ŷ = U·Vᵀ, for the training columns and then the test columns.
func (d *Descent) Completed() *mat.Dense {
	var y mat.Dense
	y.Mul(d.u, d.v.T())
	return &y
}
