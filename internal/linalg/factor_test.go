package linalg

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func TestSkylinesSolveAndInvert(t *testing.T) {
	atEveryLevel(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(7, 7))
		for n := 1; n < 45; n++ {
			block, reach := 1+rng.IntN(4), rng.IntN(2*n)
			s, a := NewSkyline(n, func(i int) int { return max(i/block*block-reach, 0) }), mat.NewDense(n, n, nil)
			for i, row := range s {
				for k := range row {
					row[k] = rng.Float64()
					a.Set(i, s.First(i)+k, row[k])
					a.Set(s.First(i)+k, i, row[k])
				}
			}
			x, ridge := guarded(rng, 1, n).RawRowView(0), float64(n)
			b, again := make([]float64, n), make([]float64, n)
			MulVec(b, a, x)
			floats.AddScaled(b, ridge, x)
			inverse, definite := Inverse(a, ridge)
			MulVec(again, inverse, b)
			definite = s.Factor(ridge) && definite
			s.Solve(b)
			if !definite || !floats.EqualApprox(b, x, 1e-12) || !floats.EqualApprox(again, x, 1e-12) {
				t.Errorf("order %d: solved %v, inverted %v, want %v", n, b, again, x)
			}
		}
	})
}

func TestInversePinsADependentUnknown(t *testing.T) {
	got, definite := Inverse(mat.NewDense(3, 3, []float64{4, 4, 0, 4, 4, 0, 0, 0, 16}), 0)
	if definite || !mat.Equal(got, mat.NewDiagDense(3, []float64{0.25, 0, 0.0625})) {
		t.Errorf("Inverse = %v, %v", got, definite)
	}
}

func TestEigenRebuildsItsMatrix(t *testing.T) {
	atEveryLevel(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(8, 8))
		for trial := range 200 { // indefinite, often of low rank, graded, and of any size
			n, size := 1+trial%40, []float64{1, 1e-200, 1e200}[trial%3]
			x, grade := guarded(rng, 1+rng.IntN(2*n), n), []float64{1, 0.3, 30, 1e-4, 1, 0, 1}[trial%7]
			x.Apply(func(_, j int, v float64) float64 { return v * math.Pow(grade, float64(j)) }, x)
			a := Gram(x, guarded(rng, 1, x.RawMatrix().Rows).RawRowView(0))
			a.Scale(1/mat.Norm(a, 1), a)
			var scaled mat.Dense
			scaled.Scale(size, a)
			values, vectors := Eigen(&scaled)
			floats.Scale(1/size, values)
			if !slices.IsSorted(values) || !mat.EqualApprox(Gram(mat.DenseCopyOf(vectors.T()), values), a, 1e-13) ||
				!mat.EqualApprox(Gram(vectors, nil), mat.NewDiagDense(n, ones[:n]), 1e-13) {
				t.Errorf("trial %d: values %v", trial, values)
			}
		}
	})
}

func TestEigenOfNothingUsefulIsZero(t *testing.T) {
	for _, v := range []float64{0, math.NaN(), math.Inf(1)} {
		if values, _ := Eigen(mat.NewDense(3, 3, slices.Repeat([]float64{v}, 9))); !slices.Equal(values, make([]float64, 3)) {
			t.Errorf("all %v: values %v", v, values)
		}
	}
}
