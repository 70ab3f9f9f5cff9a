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
		if y[i] = truth(x.RawRowView(i)) + 0.1*rng.NormFloat64(); i%20 == 0 {
			y[i] = 100
		}
	}
	f := Fit(x, y, slices.Repeat([]float64{1}, n), []float64{0.8, 0.8, 0.8, 0.8})
	for _, at := range [][]float64{{1, 0, 0, 0}, {1, 0, 1, 0}, {-1, 0, 0, 0}, {-1, 1, 1, -1}} {
		if got := f.Predict(at); math.Abs(got-truth(at)) > 0.15 {
			t.Errorf("at %v: %v, want %v", at, got, truth(at))
		}
	}
}
