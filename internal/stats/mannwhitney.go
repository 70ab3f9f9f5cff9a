// Package stats has the statistics that gonum lacks.
package stats

import (
	"math"
	"slices"
	"sort"
)

// maxExact is how many values two samples may have between them for p to be counted exactly.
const maxExact = 50

// A RankTest is the result of a Mann-Whitney test of x against y.
type RankTest struct {
	U     float64 // the pairs in which x's value is the greater, a tie counting a half
	P     float64 // the chance of a U as far from its mean, either way, if x and y are alike
	Exact bool    // whether P was counted rather than approximated
}

// MannWhitney tests whether one of two independent samples tends to be the greater. Neither may be
// empty or hold a NaN. With m and n values and N = m + n, p is counted over every way to deal the
// ranks, ties included, at a cost of m·N³. Beyond 50 values it is erfc((|U − mn/2| − ½)/(σ√2)), where
// σ² = mn/12 · (N + 1 − Σ(t³ − t)/(N(N − 1))) and each t is the size of a group of equal values.
func MannWhitney(x, y []float64) RankTest {
	all := slices.Sorted(slices.Values(slices.Concat(x, y)))
	ranks, sum, ties := make([]int, len(all)), 0, 0.0 // ranks are doubled, so a shared one is whole
	for i, v := range slices.Concat(x, y) {
		below := sort.SearchFloat64s(all, v)
		through := sort.Search(len(all), func(k int) bool { return all[k] > v })
		ranks[i] = below + 1 + through
		ties += math.Pow(float64(through-below), 2) - 1
		if i < len(x) {
			sum += ranks[i]
		}
	}
	m, n, N := float64(len(x)), float64(len(y)), float64(len(all))
	test := RankTest{U: (float64(sum) - m*(m+1)) / 2, P: 1, Exact: len(all) <= maxExact}
	if test.Exact {
		test.P = shareAsExtreme(ranks, len(x), sum)
	} else if excess := math.Abs(test.U-m*n/2) - 0.5; excess > 0 {
		test.P = math.Erfc(excess / math.Sqrt(m*n/6*(N+1-ties/(N*(N-1)))))
	}
	return test
}

// shareAsExtreme returns the share of the ways to choose m of the doubled ranks whose sum is at
// least as far from its mean as the given one.
func shareAsExtreme(ranks []int, m, sum int) float64 {
	centre := m * (len(ranks) + 1)
	ways := make([][]float64, m+1) // by how many are chosen, and then by their sum
	for k := range ways {
		ways[k] = make([]float64, 2*centre+1)
	}
	ways[0][0] = 1
	for _, rank := range ranks {
		for k := m; k > 0; k-- {
			for s := rank; s <= 2*centre; s++ {
				ways[k][s] += ways[k-1][s-rank]
			}
		}
	}
	var extreme, total float64
	for s, count := range ways[m] {
		total += count
		if max(s-centre, centre-s) >= max(sum-centre, centre-sum) {
			extreme += count
		}
	}
	return extreme / total
}
