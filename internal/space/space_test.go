package space

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestNearestAgreesWithSorting(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 50 {
		points := make([]Point, 1+rng.IntN(120))
		for i := range points { // on a small lattice, for ties and shared sites
			points[i] = Point{float64(rng.IntN(8)), float64(rng.IntN(8)), float64(rng.IntN(2))}
		}
		member := func(i int) bool { return i%3 != 0 }
		at, k := rng.IntN(len(points)), 1+rng.IntN(20)
		var hits []hit
		for i, p := range points {
			if member(i) && i != at {
				hits = append(hits, hit{i, p.Distance(points[at])})
			}
		}
		slices.SortFunc(hits, byDistance)
		var want []int
		for _, h := range hits[:min(k, len(hits))] {
			want = append(want, h.point)
		}
		if got := NewIndex(points, member).Nearest(at, k); !slices.Equal(got, want) {
			t.Fatalf("nearest = %v, want %v", got, want)
		}
	}
}
