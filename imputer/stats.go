package imputer

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// quantile returns the p-quantile of x, which it reorders; 0 if x is empty. It takes linear time.
func quantile(x []float64, p float64) float64 {
	if len(x) > 0 {
		i := int(min(max(p, 0), 1) * float64(len(x)-1))
		if place(x, i); i+1 < len(x) {
			place(x[i+1:], 0)
		}
	}
	return quantileOfSorted(x, p)
}

// place moves to x[k] what sorting would, with nothing larger before it and nothing smaller after.
func place(x []float64, k int) {
	if k == 0 {
		least := floats.MinIdx(x)
		x[0], x[least] = x[least], x[0]
		return
	}
	for tries := 64; len(x) > 8 && tries > 0; tries-- { // sorting bounds the cost of bad luck
		a, b, c := x[len(x)/4], x[len(x)/2], x[3*len(x)/4]
		pivot := max(min(a, b), min(max(a, b), c))
		below := partition(x, pivot)
		if below == 0 { // the pivot is the least, and may be most of x
			if below = partition(x, math.Nextafter(pivot, math.Inf(1))); k < below {
				return
			}
		}
		if k < below {
			x = x[:below]
		} else {
			x, k = x[below:], k-below
		}
	}
	slices.Sort(x)
}

// partition moves the values below a pivot to the front, with no branch to mispredict, and counts them.
func partition(x []float64, pivot float64) (below int) {
	for i, v := range x {
		x[i], x[below] = x[below], v
		step := 0
		if v < pivot {
			step = 1
		}
		below += step
	}
	return below
}

func quantileOfSorted(x []float64, p float64) float64 {
	if len(x) == 0 {
		return 0
	}
	at := min(max(p, 0), 1) * float64(len(x)-1)
	i := int(at)
	return x[i] + (at-float64(i))*(x[min(i+1, len(x)-1)]-x[i])
}

func median(x []float64) float64 { return quantile(slices.Clone(x), 0.5) }

// A mean is a running weighted mean.
type mean struct{ sum, weight float64 }

func (m *mean) add(v, weight float64) { m.sum, m.weight = m.sum+weight*v, m.weight+weight }

// value returns 0 if nothing was added.
func (m *mean) value() float64 {
	if m.weight == 0 {
		return 0
	}
	return m.sum / m.weight
}

// moments returns the mean and standard deviation of the known values of x. The deviation is
// positive even for a constant series, so it is safe to divide by.
func moments(x []float64) (centre, deviation float64) {
	var first, second mean
	for _, v := range x {
		if known(v) {
			first.add(v, 1)
		}
	}
	centre = first.value()
	for _, v := range x {
		if known(v) {
			second.add((v-centre)*(v-centre), 1)
		}
	}
	return centre, deviationOf(centre, second.value())
}

func deviationOf(centre, variance float64) float64 {
	return max(math.Sqrt(variance), 1e-6*math.Abs(centre), 1e-20)
}

// spaced returns at most n of the items, evenly spaced and including the last.
func spaced[T any](items []T, n int) []T {
	if len(items) <= n {
		return items
	}
	some := make([]T, n)
	for i := range some {
		some[i] = items[(i+1)*len(items)/n-1]
	}
	return some
}

// upTo returns 0, 1, … n−1.
func upTo(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

// descending returns the indices of scores, the highest first.
func descending(scores []float64) []int {
	order := upTo(len(scores))
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(scores[j], scores[i]) })
	return order
}

// pick returns the items at the given indices.
func pick[T any](items []T, indices []int) []T {
	some := make([]T, len(indices))
	for n, i := range indices {
		some[n] = items[i]
	}
	return some
}

// sumToOne scales x, which is not negative.
func sumToOne(x []float64) { floats.Scale(1/max(floats.Sum(x), 1e-300), x) }
