package linalg

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// guarded returns a random matrix that is a view into NaNs, so that a stray read shows.
func guarded(rng *rand.Rand, rows, cols int) *mat.Dense {
	pad := 1 + rng.IntN(3)
	whole := mat.NewDense(rows+2, cols+2*pad, slices.Repeat([]float64{math.NaN()}, (rows+2)*(cols+2*pad)))
	inner, _ := whole.Slice(1, rows+1, pad, cols+pad).(*mat.Dense)
	inner.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, inner)
	return inner
}

// atEveryLevel runs a test on each instruction set that the processor has.
func atEveryLevel(t *testing.T, test func(t *testing.T)) {
	t.Helper()
	defer func(was instructionSet) { level = was }(level)
	names := []string{plain: "Go", avx2: "AVX2", avx512: "AVX-512"}
	if runtime.GOARCH == "arm64" {
		names[neon] = "NEON"
	}
	for l, name := range names[:level+1] {
		level = instructionSet(l)
		t.Run(name, test)
	}
}

func TestProductsMatchGonum(t *testing.T) {
	atEveryLevel(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(1, 1))
		sizes := []int{1, 3, 4, 5, 12, 13, 27, slab + 1, band + 5}
		for _, rows := range sizes {
			for _, cols := range sizes[:8] {
				a, b := guarded(rng, rows, cols), guarded(rng, cols, sizes[rng.IntN(len(sizes))])
				var want mat.Dense
				want.Mul(a, b)
				if !mat.EqualApprox(Mul(a, b), &want, 1e-11) {
					t.Errorf("Mul differs for %d×%d", rows, cols)
				}

				weights := guarded(rng, 1, rows).RawRowView(0)
				want.Reset()
				want.Product(a.T(), mat.NewDiagDense(rows, weights), a)
				if !mat.EqualApprox(Gram(a, weights), &want, 1e-11) {
					t.Errorf("Gram differs for %d×%d", rows, cols)
				}
			}
		}
	})
}

func TestKernelsMatchThePortableCode(t *testing.T) {
	atEveryLevel(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(2, 2))
		for n := 1; n < 100; n++ {
			x, y := guarded(rng, 1, n).RawRowView(0), guarded(rng, 1, n).RawRowView(0)
			if got, want := Dot(x, y), dotGo(x, y); !(math.Abs(got-want) < 1e-12) {
				t.Errorf("Dot of length %d = %v, want %v", n, got, want)
			}

			floats.Scale(1.5*float64(n), x)
			want := slices.Clone(x)
			expGo(want)
			Exp(x)
			for i := range x {
				if !(math.Abs(x[i]/want[i]-1) < 1e-13) {
					t.Errorf("Exp = %v, want %v", x[i], want[i])
				}
			}
			if !math.IsNaN(x[:n+1][n]) {
				t.Errorf("Exp of length %d wrote past its end", n)
			}
		}
	})
}

func TestElementwiseKernelsMatchThePortableCode(t *testing.T) {
	kernels := map[string][2]func(x, y []float64){
		"Axpy":   {func(x, y []float64) { Axpy(x, 0.3, y) }, func(x, y []float64) { floats.AddScaled(x, 0.3, y) }},
		"rotate": {func(x, y []float64) { rotate(x, y, 0.6, 0.8) }, func(x, y []float64) { rotateGo(x, y, 0.6, 0.8) }},
		"Sqrt":   {func(x, _ []float64) { floats.Mul(x, x); Sqrt(x) }, func(x, _ []float64) { floats.Mul(x, x); sqrtGo(x) }},
	}
	atEveryLevel(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(5, 5))
		for name, versions := range kernels {
			for n := 1; n < 20; n++ {
				got := guarded(rng, 2, n)
				want, after := mat.DenseCopyOf(got), &got.RawMatrix().Data[:n+1][n]
				*after = 7
				versions[0](got.RawRowView(0), got.RawRowView(1))
				versions[1](want.RawRowView(0), want.RawRowView(1))
				if !mat.EqualApprox(got, want, 1e-14) || *after != 7 {
					t.Errorf("%s of length %d differs from the portable code", name, n)
				}
			}
		}
	})
}

func TestATileWritesOnlyItsOwnPart(t *testing.T) {
	atEveryLevel(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(6, 6))
		for rows := 1; rows <= 2*tileRows; rows++ {
			for cols := 1; cols <= 4*tileCols; cols++ {
				a, b, got := guarded(rng, rows, 3), guarded(rng, 3, cols), guarded(rng, rows+2, cols+2)
				var product mat.Dense
				product.Mul(a, b)
				want := mat.DenseCopyOf(got)
				inner := View(want, 1, rows+1, 1, cols+1)
				inner.Add(inner, &product)
				AddMul(View(got, 1, rows+1, 1, cols+1), a, b)
				if !mat.EqualApprox(got, want, 1e-13) {
					t.Errorf("AddMul differs for %d×%d", rows, cols)
				}
			}
		}
	})
}

func TestExpUnderflowsQuietly(t *testing.T) {
	atEveryLevel(t, func(t *testing.T) {
		x := []float64{-1e300, math.Inf(-1), -800, 0}
		Exp(x)
		if !floats.EqualApprox(x, []float64{0, 0, 0, 1}, 1e-300) {
			t.Errorf("Exp = %v", x)
		}
	})
}
