package fault

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"ekmcd/imputer/internal/series"
)

// The reference conditions on the covariance of the sensors that report, with no marginalising.
func TestAPredictionIsTheConditionalGaussian(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for trial := range 300 {
		c, values := Check{Size: 1 + trial%CheckSize}, make([]float32, CheckSize)
		root, reported := mat.NewDense(c.Size, 20, nil), []int{0}
		root.Apply(func(int, int, float64) float64 { return rng.NormFloat64() / 4 }, root)
		var covariance, inverse mat.Dense
		covariance.Mul(root, root.T())
		if err := inverse.Inverse(&covariance); err != nil {
			t.Fatal(err)
		}
		for j := range c.Size {
			copy(c.Precision[j*(j+1)/2:], inverse.RawRowView(j)[:j+1])
			c.Means[j], c.Deviations[j], values[j] = 5, 2, float32(5+4*rng.NormFloat64())
			if j > 0 && rng.IntN(3) == 0 {
				series.Erase(values[j : j+1])
			} else if j > 0 {
				reported = append(reported, j)
			}
		}
		z := func(j int) float64 { return (float64(values[j]) - 5) / 2 }
		expected, variance, energy, k := 0.0, covariance.At(0, 0), 0.0, len(reported)-1
		if k > 0 {
			among := mat.NewDense(k, k, nil)
			among.Apply(func(a, b int, _ float64) float64 { return covariance.At(reported[1+a], reported[1+b]) }, among)
			if err := among.Inverse(among); err != nil {
				t.Fatal(err)
			}
			for a, i := range reported[1:] {
				for b, j := range reported[1:] {
					expected += covariance.At(0, i) * among.At(a, b) * z(j)
					variance -= covariance.At(0, i) * among.At(a, b) * covariance.At(0, j)
					energy += z(i) * among.At(a, b) * z(j) / float64(k)
				}
			}
		}
		residual := (z(0) - expected) / math.Sqrt(variance) / max(1, math.Sqrt(energy)/1.5, math.Abs(expected)/1.5)
		var v prediction
		c.predict(&v, values)
		if off := math.Abs(v.expected-expected) + math.Abs(v.deviation*v.deviation-variance) + math.Abs(v.residual-residual); !(off < 1e-9) || v.reporting != k {
			t.Fatalf("%v: %+v, want %v with variance %v, residual %v", values, v, expected, variance, residual)
		}
	}
}
