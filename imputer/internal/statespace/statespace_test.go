package statespace

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"ekmcd/internal/linalg"
)

// chain returns three sensors: an AR(1) series, the same a step later, and the same with noise.
func chain(rng *rand.Rand, steps int) *mat.Dense {
	z, before := mat.NewDense(steps, 3, nil), 0.0
	for t := range steps {
		now := 0.8*before + 0.6*rng.NormFloat64()
		z.SetRow(t, []float64{now, before + 0.05*rng.NormFloat64(), now + 0.5*rng.NormFloat64()})
		before = now
	}
	return z
}

func punch(rng *rand.Rand, z *mat.Dense, share float64) *mat.Dense {
	var holed mat.Dense
	holed.Apply(func(_, _ int, v float64) float64 {
		if rng.Float64() < share {
			return math.NaN()
		}
		return v
	}, z)
	return &holed
}

func TestSmoothIsTheGaussianConditional(t *testing.T) {
	const steps, k = 9, 3
	rng := rand.New(rand.NewPCG(1, 1))
	m := Fit(chain(rng, 500))
	precision := mat.NewDense(steps*k, steps*k, nil)
	add := func(term *mat.Dense, step int) {
		n, _ := term.Dims()
		block := linalg.View(precision, step*k, step*k+n, step*k, step*k+n)
		block.Add(block, term)
	}
	add(m.Start, 0)
	for step := range steps - Order {
		add(m.Move, step)
	}

	for range 20 {
		z := punch(rng, chain(rng, steps), 0.4)
		z.Set(4, 0, math.NaN())
		s := m.Smooth(z)
		var gradient mat.VecDense
		gradient.MulVec(precision, mat.NewVecDense(steps*k, s.RawMatrix().Data))
		pinned := mat.DenseCopyOf(precision)
		for i, v := range z.RawMatrix().Data {
			if got := s.RawMatrix().Data[i]; !math.IsNaN(v) {
				pinned.Set(i, i, 1e14)
				if got != v {
					t.Fatalf("a reading of %v became %v", v, got)
				}
			} else if !(math.Abs(gradient.AtVec(i)) < 1e-8) {
				t.Fatalf("the density can still rise at gap %d", i)
			}
		}
		covariance, _ := linalg.Inverse(pinned, 0)
		if got, want := s.Variance(4), covariance.At(4*k, 4*k); math.Abs(got/want-1) > 1e-6 {
			t.Fatalf("variance = %v, want %v", got, want)
		}
	}
}

func TestFitLearnsADelayFromAHistoryWithGaps(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	m := Fit(punch(rng, chain(rng, 3000), 0.05))
	truth := chain(rng, 200)
	z := mat.DenseCopyOf(truth)
	for step := range 200 {
		z.Set(step, 0, math.NaN())
	}
	s, mae := m.Smooth(z), 0.0
	for step := range 199 {
		mae += math.Abs(s.At(step, 0)-truth.At(step, 0)) / 199
	}
	if mae > 0.04 { // the same step alone would leave 0.3
		t.Errorf("mean error %v", mae)
	}
}
