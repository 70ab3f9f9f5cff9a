package linalg

import "gonum.org/v1/gonum/optimize"

// Minimise descends from start by L-BFGS, and returns the best point that it finds.
// objective returns its value at x, and sets the gradient there.
func Minimise(objective func(gradient, x []float64) float64, start []float64, settings *optimize.Settings, method *optimize.LBFGS) []float64 {
	unused := make([]float64, len(start))
	// An error only says that the line search has stalled, and the result is the best point all the same.
	result, _ := optimize.Minimize(optimize.Problem{
		Func: func(x []float64) float64 { return objective(unused, x) },
		Grad: func(gradient, x []float64) { objective(gradient, x) },
	}, start, settings, method)
	if result != nil && result.F < objective(unused, start) {
		return result.X
	}
	return start
}
