package linalg

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func TestSolveSymmetricMatchesTheSkyline(t *testing.T) {
	atEveryLevel(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(8, 8))
		for n := 1; n < 40; n++ {
			x, ridge := guarded(rng, 3*n, n), 0.5
			if n%3 == 0 { // with a dependent unknown
				x.SetCol(n/2, make([]float64, 3*n))
				ridge = 0
			}
			a, b := guarded(rng, n, n), guarded(rng, 1, n).RawRowView(0)
			a.Copy(Gram(x, nil))
			l, want := LowerOf(a), slices.Clone(b)
			l.Factor(ridge)
			l.Solve(want)
			if got := SolveSymmetric(a, ridge, b); !floats.EqualApprox(got, want, 1e-11) {
				t.Errorf("%d unknowns: %v, want %v", n, got, want)
			}
		}
	})
}

func TestGramOfHasTheBitsOfGram(t *testing.T) {
	atEveryLevel(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(9, 9))
		for _, rows := range []int{1, slab, 2*slab + 1} {
			const cols = 27
			x, weights := guarded(rng, rows, cols), guarded(rng, 1, rows).RawRowView(0)
			got := GramOf(cols, weights, func(from int, part *mat.Dense) {
				part.Copy(View(x, from, rows, 0, cols))
			})
			if !mat.Equal(got, Gram(x, weights)) {
				t.Errorf("%d rows differ", rows)
			}
		}
	})
}

func TestAResetSkylineMultipliesAsItsDenseMatrixDoes(t *testing.T) {
	atEveryLevel(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(10, 10))
		var s Skyline
		for range 60 {
			n, width := 1+rng.IntN(50), rng.IntN(50)
			s.Reset(n, func(i int) int { return max(i-width, 0) })
			dense := mat.NewSymDense(n, nil)
			for i, row := range s {
				for j := range row {
					v := rng.NormFloat64()
					row[j] += v // which relies on its being zero
					dense.SetSym(i, s.First(i)+j, v)
				}
			}
			x, got := guarded(rng, 1, n).RawRowView(0), guarded(rng, 1, n).RawRowView(0)
			var want mat.VecDense
			want.MulVec(dense, mat.NewVecDense(n, x))
			s.MulVec(got, x)
			if !floats.EqualApprox(got, want.RawVector().Data, 1e-12) {
				t.Errorf("%d rows of width %d differ", n, width)
			}
		}
	})
}
