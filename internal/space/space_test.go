package space

import (
	"cmp"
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
		var hits []neighbour
		for i, p := range points {
			if member(i) && i != at {
				hits = append(hits, neighbour{i, p.Distance(points[at])})
			}
		}
		slices.SortStableFunc(hits, func(a, b neighbour) int { return cmp.Compare(a.distance, b.distance) })
		var want []int
		for _, h := range hits[:min(k, len(hits))] {
			want = append(want, h.point)
		}
		if got := NewIndex(points, member).Nearest(at, k); !slices.Equal(got, want) {
			t.Fatalf("nearest = %v, want %v", got, want)
		}
		subset := NewIndex(points, everyone).Among(member)
		for i := range points { // so that it has learnt all that it can
			subset.Nearest(i, 3)
		}
		if got := subset.Nearest(at, k); !slices.Equal(got, want) {
			t.Fatalf("nearest in a subset = %v, want %v", got, want)
		}
	}
}

func everyone(int) bool { return true }

func TestASearchLooksAtFewPoints(t *testing.T) {
	const n = 4000
	for name, c := range map[string]struct {
		place   func(i int) Point
		members int // the last so many
	}{
		"all at one position": {func(int) Point { return Point{1, 2, 3} }, n},
		"two crowds":          {func(i int) Point { return Point{float64(i % 2), float64(i % 2)} }, n},
		"most are no members": {func(i int) Point { return Point{float64(i / 60), float64(i % 60)} }, 20},
	} {
		points, looks := make([]Point, n), 0
		for i := range points {
			points[i] = c.place(i)
		}
		subset := NewIndex(points, everyone).Among(func(i int) bool { looks++; return i >= n-c.members })
		for i := range points {
			if got := subset.Nearest(i, 12); len(got) != 12 {
				t.Fatalf("%s: nearest = %v", name, got)
			}
		}
		if looks > 100*n {
			t.Errorf("%s: a search looks at %d points", name, looks/n)
		}
	}
}
