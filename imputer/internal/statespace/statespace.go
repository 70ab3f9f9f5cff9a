// Package statespace is a vector autoregression over a handful of sensors,
//
//	z(t) = M·[z(t−2); z(t−1)] + e(t),    e(t) ~ N(0, N),
//
// that fills their gaps. Readings are taken as exact, so the only unknowns are the gaps. Their joint
// precision is banded, and one Cholesky factorisation gives what a Kalman smoother would, at a cost
// that depends on the number of gaps rather than on the number of sensors cubed.
//
// A series has a row for each step and a column for each sensor, with mean 0 and NaN in the gaps.
package statespace

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"ekmcd/internal/linalg"
)

// Order is how many earlier steps a step depends on.
const Order = 2

// A Model holds the precisions of the two kinds of term in the log density.
type Model struct {
	Start  *mat.Dense    // of the first Order steps, stacked
	Move   *mat.Dense    // [−M I]ᵀN⁻¹[−M I], for Order+1 steps stacked
	Whiten linalg.Packed // [−M I]ᵀL⁻ᵀ, where LLᵀ = N
}

// A Smoothed is a series whose gaps hold their conditional means.
type Smoothed struct {
	*mat.Dense
	gaps   []int // where in the data they are
	starts []int // by step: the index of its first gap
	factor linalg.Skyline
}

// Smooth fills the gaps of z, which has at least Order steps and is not changed.
func (m Model) Smooth(z *mat.Dense) Smoothed { return m.smooth(z, nil) }

// Resmooth fills the gaps of z again, as if the innovations followed Student's t. Steps with large
// innovations in the first smoothing get less weight, so that one jump or outlier does not bend its neighbours.
func (m Model) Resmooth(z *mat.Dense, first Smoothed) Smoothed {
	const degreesOfFreedom = 10 // tails only somewhat heavier than normal, so that ordinary steps keep their weight
	steps, k := z.Dims()
	weights := m.innovationSizes(stack(first.Dense))
	for t := Order; t < steps; t++ {
		seen := float64(k - first.starts[t+1] + first.starts[t])
		weights[t-Order] = (degreesOfFreedom + seen) / (degreesOfFreedom + weights[t-Order])
	}
	return m.smooth(z, weights)
}

// stack returns a view of z in which each row is Order+1 consecutive steps.
func stack(z *mat.Dense) *mat.Dense {
	steps, k := z.Dims()
	return linalg.Sliding(z.RawMatrix().Data, steps-Order, (Order+1)*k, k)
}

// innovationSizes returns eᵀN⁻¹e for each row of a stacked series.
func (m Model) innovationSizes(stacked *mat.Dense) []float64 {
	innovationSizes := make([]float64, stacked.RawMatrix().Rows)
	white := mat.NewDense(len(innovationSizes), m.Whiten.Cols, nil)
	linalg.AddMulPacked(white, stacked, m.Whiten)
	for t := range innovationSizes {
		innovationSizes[t] = linalg.Dot(white.RawRowView(t), white.RawRowView(t))
	}
	return innovationSizes
}

// smooth takes a weight for each step from Order on; nil is all 1.
func (m Model) smooth(z *mat.Dense, weights []float64) Smoothed {
	steps, k := z.Dims()
	s := Smoothed{Dense: mat.DenseCopyOf(z), starts: make([]int, steps+1), gaps: make([]int, 0, steps+2*k)}
	data := s.RawMatrix().Data
	for t := range steps {
		for at := t * k; at < (t+1)*k; at++ {
			if math.IsNaN(data[at]) {
				s.gaps, data[at] = append(s.gaps, at), 0
			}
		}
		s.starts[t+1] = len(s.gaps)
	}

	s.factor = linalg.NewSkyline(len(s.gaps), func(n int) int { return s.starts[max(s.gaps[n]/k-Order, 0)] })
	rhs := make([]float64, len(s.gaps))
	add := func(precision *mat.Dense, w float64, from, to int) {
		for n := s.starts[from]; n < s.starts[to]; n++ {
			p := precision.RawRowView(s.gaps[n] - from*k)
			rhs[n] -= w * linalg.Dot(p, data[from*k:])
			row := s.factor[n][s.starts[from]-s.factor.First(n):]
			for i, at := range s.gaps[s.starts[from] : n+1] {
				row[i] += w * p[at-from*k]
			}
		}
	}
	add(m.Start, 1, 0, Order)
	for t := Order; t < steps; t++ {
		w := 1.0
		if weights != nil {
			w = weights[t-Order]
		}
		add(m.Move, w, t-Order, t+1)
	}
	s.factor.Factor(0)
	s.factor.Solve(rhs)
	for n, at := range s.gaps {
		data[at] = rhs[n]
	}
	return s
}

// Variance returns the conditional variance of the first sensor at step t.
func (s Smoothed) Variance(t int) float64 {
	_, k := s.Dims()
	n := s.starts[t]
	if n == len(s.gaps) || s.gaps[n] != t*k {
		return 0
	}
	x := make([]float64, len(s.gaps))
	x[n] = 1
	s.factor.Forward(x)
	return linalg.Dot(x, x)
}
