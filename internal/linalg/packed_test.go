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
			for cols := 1; cols < 2*rowCols+tileCols; cols += 1 + cols/27*4 {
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

func TestRadialMatchesItsFormulaRowByRow(t *testing.T) {
	atEveryLevel(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(7, 7))
		for m := 1; m < 2*singleCols+3; m++ {
			rows, dims, root := 1+rng.IntN(9), 1+rng.IntN(20), m%2 == 0
			points, x, got, a := guarded(rng, dims, m), guarded(rng, rows, dims), guarded(rng, rows, m), make([]float64, dims)
			const offset = 1000 // far from zero, where float32 alone would lose the differences
			points.Apply(func(_, _ int, v float64) float64 { return float64(float32(v + offset)) }, points)
			x.Apply(func(_, _ int, v float64) float64 { return v + offset }, x)
			for j := range a {
				a[j] = rng.Float64() / float64(dims)
			}
			r := NewRadial(Pack(points), a, root)
			r.Compare(got, x)
			for i := range rows {
				alone := mat.NewDense(1, m, nil)
				r.Compare(alone, View(x, i, i+1, 0, dims))
				if !slices.Equal(alone.RawRowView(0), got.RawRowView(i)) {
					t.Errorf("row %d of %d×%d×%d differs on its own", i, rows, dims, m)
				}
				for p, k := range got.RawRowView(i) {
					var want float64
					for j, weight := range a {
						want += weight * math.Pow(x.At(i, j)-points.At(j, p), 2)
					}
					d := -math.Log(k)
					if root {
						d *= d
					}
					if !(math.Abs(d-want) < 2e-6*(1+want)) {
						t.Fatalf("%d×%d×%d: distance %v, want %v", rows, dims, m, d, want)
					}
				}
			}
			if !math.IsNaN(got.RawMatrix().Data[:m+1][m]) {
				t.Errorf("%d×%d×%d wrote past a row's end", rows, dims, m)
			}
		}
	})
}

func TestRadialIsZeroFarAway(t *testing.T) {
	atEveryLevel(t, func(t *testing.T) {
		for _, root := range []bool{false, true} {
			got := mat.NewDense(1, 2, nil)
			NewRadial(Pack(mat.NewDense(1, 2, []float64{-1, 1})), []float64{1e9}, root).Compare(got, mat.NewDense(1, 1, []float64{1e4}))
			if !mat.EqualApprox(got, mat.NewDense(1, 2, nil), 1e-30) {
				t.Errorf("with root %v: %v", root, got.RawRowView(0))
			}
		}
	})
}
