package stats

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Spaced returns at most n of the items, evenly spaced and including the last.
// If the items are steps, a prime n keeps the sample from falling on the same phase of a cycle.
func Spaced[T any](items []T, n int) []T {
	if len(items) <= n {
		return items
	}
	some := make([]T, n)
	for i := range some {
		some[i] = items[(i+1)*len(items)/n-1]
	}
	return some
}

// UpTo returns 0, 1, … n−1.
func UpTo(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

// Descending returns the indices of scores, the highest first.
func Descending(scores []float64) []int {
	order := UpTo(len(scores))
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(scores[j], scores[i]) })
	return order
}

// Pick returns the items at the given indices.
func Pick[T any](items []T, indices []int) []T {
	some := make([]T, len(indices))
	for n, i := range indices {
		some[n] = items[i]
	}
	return some
}

// SumToOne scales x, which is not negative.
func SumToOne(x []float64) { floats.Scale(1/max(floats.Sum(x), 1e-300), x) }
