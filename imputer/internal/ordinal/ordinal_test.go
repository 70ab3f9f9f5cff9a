package ordinal

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
)

var bounds = []float64{-1, 0, 1.5}

// draw returns cases whose errors are logistic with scale 0.5·width. The first neighbour mostly has the
// true level if it is informative; the second is noise, and sometimes dark.
func draw(n int, informative bool) []Case {
	rng, cases := rand.New(rand.NewPCG(1, 1)), make([]Case, n)
	for i := range cases {
		c, u := Case{Score: rng.NormFloat64(), Width: 0.5 + rng.Float64()}, rng.Float64()
		c.Level, _ = slices.BinarySearch(bounds, c.Score+0.5*c.Width*math.Log(u/(1-u)))
		c.Neighbours = []int{rng.IntN(4), rng.IntN(5) - 1}
		if informative && rng.Float64() < 0.8 {
			c.Neighbours[0] = c.Level
		}
		cases[i] = c
	}
	return cases
}

func TestGradientsAgreeWithFiniteDifferences(t *testing.T) {
	cases := draw(40, true)
	f, field := Field{Prior: Prior{bounds, 0.7}, Mean: 1.2, Means: []float64{1.5, 0.4}}, fieldFit{lambda: 0.05}
	for _, c := range cases {
		field.examples = append(field.examples, example{f.Prior.Chances(c), f.features(c), c.Level})
	}
	for name, c := range map[string]struct {
		evaluate func(gradient, x []float64) float64
		x        []float64
	}{
		"prior": {newPriorFit(bounds, cases).evaluate, []float64{0.3, -0.8, 0.1, -0.4}},
		"field": {field.evaluate, []float64{-2, 0.7}},
	} {
		got, scratch := make([]float64, len(c.x)), make([]float64, len(c.x))
		c.evaluate(got, c.x)
		want := fd.Gradient(nil, func(x []float64) float64 { return c.evaluate(scratch, x) }, c.x, &fd.Settings{Formula: fd.Central})
		if !floats.EqualApprox(got, want, 1e-6) {
			t.Errorf("%s: gradient %v, want %v", name, got, want)
		}
	}
}

func TestChancesAreThoseOfTheFormula(t *testing.T) {
	// The score is on the threshold, so Q is even. The features are logistic(1) and logistic(0).
	f := Field{Prior: Prior{[]float64{0}, 1}, Means: []float64{0, 0}, Weights: []float64{-2, 5}}
	upper := 1 / (1 + math.Exp(-2*(0.7310585786300049-0.5)))
	if got := f.Chances(Case{Width: 1, Neighbours: []int{1, -1}}); !floats.EqualApprox(got, []float64{1 - upper, upper}, 1e-12) {
		t.Errorf("P = %v, want %v for the upper level", got, upper)
	}
}

func TestThePriorFindsItsScaleAndKeepsItsThresholdsInOrder(t *testing.T) {
	p := FitPrior(bounds, draw(3000, false))
	if math.Abs(p.Scale-0.5) > 0.04 || !floats.EqualApprox(p.Thresholds, bounds, 0.1) {
		t.Errorf("%+v", p)
	}
	if p := newPriorFit([]float64{0, 0.01, 0.02}, draw(9, false)).prior([]float64{9, -9, -9, 0}); !slices.IsSorted(p.Thresholds) {
		t.Errorf("thresholds %v", p.Thresholds)
	}
}

func TestTheFieldUsesOnlyAnInformativeNeighbour(t *testing.T) {
	f := Field{Prior: Prior{bounds, 0.5}, Mean: 1.5, Means: []float64{1.5, 1.5}}
	f.Learn(draw(1000, true))
	if len(f.Weights) == 0 || f.Weights[0] > -3 || math.Abs(f.Weights[1]) > 1 {
		t.Errorf("with an informative neighbour, w = %v", f.Weights)
	}
	f.Learn(draw(1000, false))
	if floats.Norm(f.Weights, 1) > 0.5 {
		t.Errorf("without one, w = %v", f.Weights)
	}
}
