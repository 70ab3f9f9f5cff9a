package kmc_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ekmcd/imputer/internal/kmc"
)

func TestFactorsAreTheSingularVectorsAboveMu(t *testing.T) {
	// The rows of Z are orthogonal: Y has the length 2, and those of Φ have 3, 1 and 0.01.
	y := mat.NewDense(1, 4, []float64{1, 1, -1, -1})
	phi := mat.NewDense(3, 4, []float64{1.5, -1.5, 1.5, -1.5, 0.5, 0.5, 0.5, 0.5, 0.005, -0.005, -0.005, 0.005})
	var k mat.Dense
	k.Mul(phi.T(), phi)
	d := kmc.NewDescent(y, &k, 4, 0.1)
	for range 30 {
		if err := d.Sweep(); err != nil {
			t.Fatal(err)
		}
	}
	axes, shares := d.Factors()
	if want := []float64{9 / 14.0001, 4 / 14.0001, 1 / 14.0001}; !floats.EqualApprox(shares, want, 1e-9) {
		t.Fatalf("the shares are %v, want %v", shares, want)
	}
	for i, row := range [][]float64{phi.RawRowView(0), y.RawRowView(0), phi.RawRowView(1)} {
		if cosine := floats.Dot(axes[i], row) / floats.Norm(row, 2); math.Abs(math.Abs(cosine)-1) > 1e-9 {
			t.Errorf("axis %d is %v, not along %v", i, axes[i], row)
		}
	}
}
