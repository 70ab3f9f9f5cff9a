package trees

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func TestAForestLearnsThresholdsDespiteOutliers(t *testing.T) {
	const n = 2000
	rng := rand.New(rand.NewPCG(1, 1))
	truth := func(x []float64) float64 {
		if x[0] > 0 && x[2] < 0.5 {
			return 2
		}
		return -1
	}
	x, y := mat.NewDense(n, 4, nil), make([]float64, n)
	x.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, x)
	for i := range y {
		y[i] = truth(x.RawRowView(i)) + 0.1*rng.NormFloat64()
		if i%20 == 0 {
			y[i] = 100
		}
	}
	f := Fit(x, y, slices.Repeat([]float64{1}, n), []float64{0.8, 0.8, 0.8, 0.8}, Size{80, 0.15})
	for _, at := range [][]float64{{1, 0, 0, 0}, {1, 0, 1, 0}, {-1, 0, 0, 0}, {-1, 1, 1, -1}} {
		if got := f.Predict(at); math.Abs(got-truth(at)) > 0.15 {
			t.Errorf("at %v: %v, want %v", at, got, truth(at))
		}
	}
}

func TestSortOrdersEveryKindOfValue(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	x := []float32{0, float32(math.Inf(1)), float32(math.Inf(-1)), 1, 1, -1}
	for len(x) < sampleSize {
		x = append(x, float32(math.Ldexp(rng.NormFloat64(), rng.IntN(280)-160)))
		got := slices.Clone(x)
		sort(got)
		if !slices.Equal(got, slices.Sorted(slices.Values(x))) {
			t.Fatalf("%d values are out of order: %v", len(x), got)
		}
	}
}

func TestABinCountsTheEdgesBelow(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	x := mat.NewDense(333, 3, nil)
	x.Apply(func(_, j int, _ float64) float64 { return math.Round(rng.NormFloat64() * float64(j*j*j)) }, x)
	for j, c := range newColumns(x, rng) {
		for i, got := range c.bins {
			if want, _ := slices.BinarySearch(c.edges[:], float32(x.At(i, j))); int(got) != want {
				t.Errorf("row %d of column %d is in bin %d, want %d", i, j, got, want)
			}
		}
	}
}

// Tallies are in fixed point, which must suit any unit.
func TestAForestScalesWithItsTarget(t *testing.T) {
	const n = 500
	rng := rand.New(rand.NewPCG(4, 4))
	x, weights := mat.NewDense(n, 1, nil), slices.Repeat([]float64{1}, n)
	x.Apply(func(int, int, float64) float64 { return rng.Float64() }, x)
	for _, unit := range []float64{1e-5, 1, -1e25} {
		y := make([]float64, n)
		for i := range y {
			y[i] = unit * (1 + x.At(i, 0))
		}
		if got := Fit(x, y, weights, []float64{1}, Size{80, 0.15}).Predict([]float64{0.7}) / unit; !(math.Abs(got-1.7) < 0.04) {
			t.Errorf("in units of %v: %v, want 1.7", unit, got)
		}
	}
}
