// Package calibrate turns errors made in validation into intervals, and learns from them how to
// combine a model's two estimates.
//
// An interval is conformal: a predicted size of the error, times quantiles of the validation errors
// that were each divided by their own predicted size.
package calibrate

import (
	"slices"
	"sort"

	"ekmcd/internal/stats"
)

const (
	maxErrors = 401 // quantiles that are kept: one for each quarter of a percent
	// tailShare is taken of the tail that was asked for. A sample's own tails are too thin:
	// its errors are few, correlated, and were used to choose the model.
	tailShare  = 0.8
	floorShare = 0.3 // of the usual scatter, since inputs that happen to agree do not make an estimate exact
)

// Errors are a sorted sample of scaled errors.
type Errors[T float32 | float64] []T

// NewErrors sorts the errors, and keeps at most maxErrors quantiles of them.
func NewErrors[T float32 | float64](errors []float64) Errors[T] {
	slices.Sort(errors)
	kept := make(Errors[T], min(len(errors), maxErrors))
	for i := range kept {
		kept[i] = T(errors[i])
		if len(errors) > maxErrors {
			kept[i] = T(stats.QuantileOfSorted(errors, float64(i)/(maxErrors-1)))
		}
	}
	return kept
}

// Bounds returns the errors between which the given share of new ones should fall. They include 0.
func (e Errors[T]) Bounds(level float64) (low, high float64) {
	tail := tailShare*(1-level)/2 - 1/float64(len(e)+1)
	return min(stats.QuantileOfSorted(e, tail), 0), max(stats.QuantileOfSorted(e, 1-tail), 0)
}

// ByScatter predicts the size of an error by the scatter of the estimate's inputs about it.
type ByScatter struct {
	Floor  float64         // added to the scatter
	Errors Errors[float64] // over that sum, out of sample
}

// FitScatter takes each estimate's error and scatter, and overwrites the errors.
func FitScatter(errors, scatters []float64) ByScatter {
	floor := floorShare*stats.Median(scatters) + 1e-6
	for i := range errors {
		errors[i] /= scatters[i] + floor
	}
	return ByScatter{floor, NewErrors[float64](errors)}
}

// A CoverageTest tries intervals on trials that had no part in them. They are calibrated on the
// earlier half of the trials, and these are the scaled errors of each half.
type CoverageTest struct{ Earlier, Later Errors[float64] }

// NewCoverageTest takes trials in order of time.
func NewCoverageTest(trials []Trial, b Blend) CoverageTest {
	m := FitErrorModel(trials[:len(trials)/2], b)
	return CoverageTest{m.Errors, m.scaledErrors(trials[len(trials)/2:], b)}
}

// Coverage returns the share of the later errors that intervals of a level hold.
func (c CoverageTest) Coverage(level float64) float64 {
	low, high := c.Earlier.Bounds(level)
	from := sort.SearchFloat64s(c.Later, low)
	to := sort.Search(len(c.Later), func(i int) bool { return c.Later[i] > high })
	return float64(to-from) / float64(max(len(c.Later), 1))
}
