package stats

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAQuantileIsThatOfTheSortedValues(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for trial := range 600 {
		x, p := make([]float64, trial%150), float64(rng.IntN(21))/20
		for i := range x {
			x[i] = float64(rng.IntN(1 + trial*trial%97))
		}
		if want, got := QuantileOfSorted(slices.Sorted(slices.Values(x)), p), Quantile(x, p); got != want {
			t.Fatalf("quantile %v of %v = %v, want %v", p, x, got, want)
		}
	}
}
