package linalg

import (
	"math"
	"math/rand/v2"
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

func TestProductsMatchGonum(t *testing.T) {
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
}

func TestKernelsMatchTheirTwins(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for n := 1; n < 40; n++ {
		x, y := guarded(rng, 1, n).RawRowView(0), guarded(rng, 1, n).RawRowView(0)
		if got, want := Dot(x, y), dotGo(x, y); !(math.Abs(got-want) < 1e-12) {
			t.Errorf("Dot of length %d = %v, want %v", n, got, want)
		}

		floats.Scale(4*float64(n), x)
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

		A, b := guarded(rng, tileRows, n).RawMatrix(), guarded(rng, 1, n*tileCols).RawRowView(0)
		fast, plain := make([]float64, tileRows*(tileCols+1)), make([]float64, tileRows*(tileCols+1))
		tile(n, strided{A.Data, A.Stride, 1}, strided{b, tileCols, 1}, fast, tileCols+1, tileRows, tileCols)
		tileGo(n, strided{A.Data, A.Stride, 1}, b, tileCols, plain, tileCols+1, tileRows, tileCols)
		if !floats.EqualApprox(fast, plain, 1e-12) {
			t.Errorf("tile of depth %d differs from its twin", n)
		}
	}
}

func TestExpUnderflowsQuietly(t *testing.T) {
	x := []float64{-1e300, math.Inf(-1), -800, 0}
	Exp(x)
	if !floats.EqualApprox(x, []float64{0, 0, 0, 1}, 1e-300) {
		t.Errorf("Exp = %v", x)
	}
}

// BenchmarkProducts uses the shapes of a fit. Run it with -cpu 1.
func BenchmarkProducts(b *testing.B) {
	const n, d = 4000, 300
	rng := rand.New(rand.NewPCG(3, 3))
	x, w := guarded(rng, n, d), guarded(rng, d, d)
	run := func(name string, flops float64, f func()) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				f()
			}
			b.ReportMetric(flops*float64(b.N)/float64(b.Elapsed().Nanoseconds()), "GFLOP/s")
		})
	}
	run("Mul/linalg", 2*n*d*d, func() { Mul(x, w) })
	run("Mul/gonum", 2*n*d*d, func() { new(mat.Dense).Mul(x, w) })
	run("Gram/linalg", n*d*d, func() { Gram(x, nil) })
	run("Gram/gonum", n*d*d, func() { new(mat.SymDense).SymOuterK(1, x.T()) })
}
