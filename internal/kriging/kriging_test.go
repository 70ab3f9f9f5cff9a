package kriging

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ekmcd/internal/space"
)

var (
	target = space.Point{300, 200}
	sites  = []space.Point{{0, 0}, {1000, 0}, {0, 700}, {900, 900}, {950, 900}}
)

// system returns the covariances among the sites and with the target, followed by so many rows of zeros.
func system(f Field, extra int) (*mat.Dense, *mat.VecDense) {
	n := len(sites) + extra
	among, withTarget := mat.NewDense(n, n, nil), mat.NewVecDense(n, nil)
	for i, p := range sites {
		for j, q := range sites {
			among.Set(i, j, f.Covariance(p, q))
		}
		among.Set(i, i, among.At(i, i)+f.Nugget)
		withTarget.SetVec(i, f.Covariance(target, p))
	}
	return among, withTarget
}

func TestWeightsSolveTheSystemOfOrdinaryKriging(t *testing.T) {
	variograms := []Variogram{{800, 0.1}, {800, 0.5}, {3000, 0.01}, {800, 0.1}}
	for r, got := range WeightsOf(variograms, target, sites) {
		n := len(sites)
		among, withTarget := system(Field{Variogram: variograms[r]}, 1)
		for i := range n { // the constraint that the weights sum to 1
			among.Set(i, n, 1)
			among.Set(n, i, 1)
		}
		withTarget.SetVec(n, 1)
		var want mat.VecDense
		if err := want.SolveVec(among, withTarget); err != nil {
			t.Fatal(err)
		}
		if !floats.EqualApprox(got, want.RawVector().Data[:n], 1e-10) || !slices.Equal(got, variograms[r].Weights(target, sites)) {
			t.Errorf("%v: weights %v, want %v", variograms[r], got, want.RawVector().Data[:n])
		}
	}
}

func TestTheZeroVariogramWeighsByInverseSquareDistance(t *testing.T) {
	got := Variogram{}.Weights(space.Point{}, []space.Point{{100, 0}, {0, 200}})
	if !floats.EqualApprox(got, []float64{0.8, 0.2}, 1e-12) {
		t.Errorf("weights %v", got)
	}
}

func TestKrigeConditionsOnTheSites(t *testing.T) {
	f := Field{Variogram{800, 0.1}, 100}
	among, withTarget := system(f, 0)
	var want mat.VecDense
	if err := want.SolveVec(among, withTarget); err != nil {
		t.Fatal(err)
	}
	wantVariance := f.Nugget + f.Covariance(target, target) - mat.Dot(&want, withTarget)
	weights, variance := f.Krige(target, sites)
	if !floats.EqualApprox(weights, want.RawVector().Data, 1e-10) || math.Abs(variance-wantVariance) > 1e-10 {
		t.Errorf("got %v and %v, want %v and %v", weights, variance, want.RawVector().Data, wantVariance)
	}
}
