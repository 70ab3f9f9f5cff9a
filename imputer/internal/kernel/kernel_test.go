package kernel

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func TestGeoWeights(t *testing.T) {
	// exp(−0/500), exp(−500/500) and exp(−1500/500), for each of three steps.
	want := []float64{
		1, 0.36787944117144233, 0.049787068367863944,
		1, 0.36787944117144233, 0.049787068367863944,
		1, 0.36787944117144233, 0.049787068367863944,
	}
	if got := GeoWeights([]float64{0, 500, 1500}, 1, 500); !floats.EqualApprox(got, want, 1e-15) {
		t.Errorf("A = %v, want %v", got, want)
	}
}

func TestKernelValues(t *testing.T) {
	// With A = diag(1, ¼) the landmarks are 8 apart, so 4 on average over all four pairs; λ = 2·4.
	// The window (1, 0) is 1 from the first landmark and 1 + 16/4 = 5 from the second.
	landmarks, x := mat.NewDense(2, 2, []float64{0, 0, 2, 4}), mat.NewDense(1, 2, []float64{1, 0})
	for shape, want := range map[Shape][]float64{
		RBF:       {math.Exp(-1.0 / 8), math.Exp(-5.0 / 8)},
		Laplacian: {math.Exp(-math.Sqrt(1.0 / 8)), math.Exp(-math.Sqrt(5.0 / 8))},
	} {
		got := mat.NewDense(1, 2, nil)
		NewNystrom(shape, []float64{1, 0.25}, 2, landmarks).Compare(got, x)
		if !floats.EqualApprox(got.RawRowView(0), want, 1e-12) {
			t.Errorf("shape %d: k = %v, want %v", shape, got.RawRowView(0), want)
		}
	}
}

// The values are scikit-learn's, for inputs scaled by √(A/λ) or, for chi-squared, for u scaled by A/λ.
// Its additive chi-squared is −Σ(u − u′)²/(u + u′), which is 2k − Σ(u + u′).
func TestEveryShapeAgreesWithScikitLearn(t *testing.T) {
	landmarks, x := mat.NewDense(3, 2, []float64{0.5, -1, 2, 4, -1, 0.25}), mat.NewDense(1, 2, []float64{1, -0.5})
	for shape, want := range map[Shape][]float64{
		RBF:             {0.970714782996, 0.56179501936, 0.674472546292},
		Laplacian:       {0.841640424901, 0.46796871954, 0.533895994459},
		Linear:          {0.0594451783355, 0.142668428005, -0.0980845442536},
		Polynomial:      {1.1224240859, 1.30569113636, 0.813451489314},
		Sigmoid:         {0.0593752561136, 0.14170827349, -0.0977712066635},
		Cosine:          {0.857492925713, 0.514495755428, -0.992733782034},
		AdditiveChi2:    {0.115355253823, 0.174616141553, 0.0624369565925},
		ExponentialChi2: {0.994450559492, 0.918706558277, 0.941067579812},
	} {
		got := mat.NewDense(1, 3, nil)
		NewNystrom(shape, []float64{1, 0.25}, 2, landmarks).Compare(got, x)
		if !floats.EqualApprox(got.RawRowView(0), want, 1e-10) {
			t.Errorf("shape %d: k = %v, want %v", shape, got.RawRowView(0), want)
		}
	}
}

func TestAnIndefiniteKernelIsFactoredByTheSizesOfItsEigenvalues(t *testing.T) {
	landmarks := mat.NewDense(3, 1, []float64{1, 2, 6})
	n, k := NewNystrom(Sigmoid, []float64{1}, 1, landmarks), mat.NewDense(3, 3, nil)
	n.Compare(k, landmarks)
	if mat.Det(k) >= 0 {
		t.Fatal("the example has no negative eigenvalue")
	}
	l := mat.NewDense(3, 3, nil)
	for i, row := range n.Factor(landmarks) {
		copy(l.RawRowView(i), row)
	}
	var got, want mat.Dense
	got.Product(l, l.T(), l, l.T())
	want.Mul(k, k)
	if !mat.EqualApprox(&got, &want, 1e-4) {
		t.Errorf("(LLᵀ)² =\n%v\nwant K² =\n%v", mat.Formatted(&got), mat.Formatted(&want))
	}
}

func TestFeaturesReproduceTheKernelOnLandmarks(t *testing.T) {
	landmarks := mat.NewDense(4, 2, []float64{0, 0, 1, 3, -2, 1, 1, 3}) // two coincide
	n := NewNystrom(RBF, []float64{1, 0.5}, 1, landmarks)
	k := mat.NewDense(4, 4, nil)
	n.Compare(k, landmarks)
	phi, l := mat.DenseCopyOf(k), n.Factor(landmarks)
	for i := range 4 {
		l.Forward(phi.RawRowView(i))
	}
	var got mat.Dense
	got.Mul(phi, phi.T())
	if !mat.EqualApprox(&got, k, 1e-4) {
		t.Errorf("ΦᵀΦ =\n%v\nwant\n%v", mat.Formatted(&got), mat.Formatted(k))
	}
}
