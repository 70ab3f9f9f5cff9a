package stats

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Quantile returns the p-quantile of x, which it reorders; 0 if x is empty. It takes linear time.
func Quantile(x []float64, p float64) float64 {
	if len(x) > 0 {
		i := int(min(max(p, 0), 1) * float64(len(x)-1))
		place(x, i)
		if i+1 < len(x) {
			place(x[i+1:], 0)
		}
	}
	return QuantileOfSorted(x, p)
}

// place is quickselect: it moves to x[k] what sorting would, with nothing larger before it and nothing smaller after.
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
			below = partition(x, math.Nextafter(pivot, math.Inf(1)))
			if k < below {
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

// QuantileOfSorted interpolates between the two nearest values.
func QuantileOfSorted[T float32 | float64](x []T, p float64) float64 {
	if len(x) == 0 {
		return 0
	}
	at := min(max(p, 0), 1) * float64(len(x)-1)
	i := int(at)
	return float64(x[i]) + (at-float64(i))*(float64(x[min(i+1, len(x)-1)])-float64(x[i]))
}

// Median leaves x as it is.
func Median(x []float64) float64 { return Quantile(slices.Clone(x), 0.5) }
