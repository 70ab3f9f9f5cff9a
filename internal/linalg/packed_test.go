package linalg

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func TestPackedProductsMatchGonumRowByRow(t *testing.T) {
	atEveryLevel(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(4, 4))
		for rows := 1; rows < 10; rows++ {
			for cols := 1; cols < 27; cols++ {
				depth := 1 + rng.IntN(20)
				a, b, c := guarded(rng, rows, depth), guarded(rng, depth, cols), guarded(rng, rows, cols)
				packed, alone := Pack(b), mat.DenseCopyOf(c)
				b.Apply(func(_, _ int, v float64) float64 { return float64(float32(v)) }, b)
				var want mat.Dense
				want.Mul(a, b)
				want.Add(&want, c)
				AddMulPacked(c, a, packed)
				if !mat.EqualApprox(c, &want, 1e-12) || !math.IsNaN(c.RawMatrix().Data[:cols+1][cols]) {
					t.Errorf("%d×%d×%d differs from gonum's", rows, depth, cols)
				}
				for i := range rows {
					AddMulPacked(View(alone, i, i+1, 0, cols), View(a, i, i+1, 0, depth), packed)
					if !slices.Equal(alone.RawRowView(i), c.RawRowView(i)) {
						t.Errorf("row %d of %d×%d×%d differs on its own", i, rows, depth, cols)
					}
				}
				// The count is the whole process's, so it takes many runs to round away the runtime's own.
				if testing.AllocsPerRun(100, func() { AddMulPacked(c, a, packed) }) > 0 {
					t.Error("AddMulPacked allocates")
				}
			}
		}
	})
}
