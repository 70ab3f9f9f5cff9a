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
	"slices"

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
	mat.Dense
	gaps   []int     // where in the data they are
	starts []int     // by step: the index of its first gap
	pulls  []float64 // for each term and each of its gaps: the precision's row times the readings
	factor linalg.Skyline
	firsts []int     // by gap: the first one that it shares a term with
	work   []float64 // a value for each gap
}

// Smooth fills the gaps of z, which has at least Order steps and is not changed.
func (m Model) Smooth(z *mat.Dense) *Smoothed {
	s := new(Smoothed)
	m.SmoothTo(s, z)
	return s
}

// SmoothTo is like Smooth, but reuses the memory of s.
func (m Model) SmoothTo(s *Smoothed, z *mat.Dense) {
	steps, k := z.Dims()
	s.Reset()
	s.ReuseAs(steps, k)
	s.Copy(z)
	s.gaps, s.firsts, s.starts = slices.Grow(s.gaps[:0], steps), slices.Grow(s.firsts[:0], steps), append(slices.Grow(s.starts[:0], steps+1), 0)
	data := s.RawMatrix().Data
	for t := range steps {
		row := data[t*k:][:k]
		for j, v := range row {
			if math.IsNaN(v) {
				s.gaps, s.firsts, row[j] = append(s.gaps, t*k+j), append(s.firsts, s.starts[max(t-Order, 0)]), 0
			}
		}
		s.starts = append(s.starts, len(s.gaps))
	}
	s.factor.Reset(len(s.gaps), func(n int) int { return s.firsts[n] })
	s.pulls = slices.Grow(s.pulls[:0], (Order+1)*len(s.gaps))
	for to := Order; to <= steps; to++ {
		precision, from := m.term(to)
		for _, at := range s.gaps[s.starts[from]:s.starts[to]] {
			s.pulls = append(s.pulls, linalg.Dot(precision.RawRowView(at-from*k), data[from*k:]))
		}
	}
	m.solve(s, func(int) float64 { return 1 })
}

// Resmooth fills the gaps of s again, in place, as if the innovations followed Student's t. Steps with large
// innovations in the first smoothing get less weight, so that one jump or outlier does not bend its neighbours.
func (m Model) Resmooth(s *Smoothed) {
	const degreesOfFreedom = 10 // tails only somewhat heavier than normal, so that ordinary steps keep their weight
	steps, k := s.Dims()
	if len(s.gaps) == 0 || steps == Order {
		return
	}
	// Only the terms that have a gap need a weight.
	first, last := max(s.gaps[0]/k, Order), min(s.gaps[len(s.gaps)-1]/k+Order, steps-1)
	sizes := m.innovationSizes(stack(linalg.View(&s.Dense, first-Order, last+1, 0, k)))
	for _, row := range s.factor {
		clear(row)
	}
	m.solve(s, func(t int) float64 {
		seen := float64(k - s.starts[t+1] + s.starts[t])
		return (degreesOfFreedom + seen) / (degreesOfFreedom + sizes[t-first])
	})
}

// term returns the precision of the term of the log density that ends before a step, and the step at which it starts.
func (m Model) term(to int) (precision *mat.Dense, from int) {
	if to == Order {
		return m.Start, 0
	}
	return m.Move, to - Order - 1
}

// solve sets the gaps of s, whose factor is zero. It takes the weight of the innovation at each step.
func (m Model) solve(s *Smoothed, weight func(t int) float64) {
	steps, k := s.Dims()
	rhs, pulls := s.zeros(), s.pulls
	for to := Order; to <= steps; to++ {
		precision, from := m.term(to)
		first, w := s.starts[from], 1.0
		gaps := s.gaps[first:s.starts[to]]
		if to > Order && len(gaps) > 0 {
			w = weight(to - 1)
		}
		for n, gap := range gaps {
			rhs[first+n] -= w * pulls[n]
			p, row := precision.RawRowView(gap-from*k), s.factor[first+n]
			row = row[len(row)-1-n:]
			for i, at := range gaps[:len(row)] {
				row[i] += w * p[at-from*k]
			}
		}
		pulls = pulls[len(gaps):]
	}
	s.factor.Factor(0)
	s.factor.Solve(rhs)
	data := s.RawMatrix().Data
	for n, at := range s.gaps {
		data[at] = rhs[n]
	}
}

// zeros returns a zero for each gap, in memory that the next call uses again.
func (s *Smoothed) zeros() []float64 {
	s.work = append(s.work[:0], make([]float64, len(s.gaps))...)
	return s.work
}

// stack returns a view of z in which each row is Order+1 consecutive steps.
func stack(z *mat.Dense) *mat.Dense {
	steps, k := z.Dims()
	return linalg.Sliding(z.RawMatrix().Data, steps-Order, (Order+1)*k, k)
}

// innovationSizes returns eᵀN⁻¹e for each row of a stacked series.
func (m Model) innovationSizes(stacked *mat.Dense) []float64 {
	steps, width := stacked.Dims()
	sizes := make([]float64, steps)
	linalg.InSlabs(steps, m.Whiten.Cols, func(from int, white *mat.Dense) {
		count, _ := white.Dims()
		white.Zero()
		linalg.AddMulPacked(white, linalg.View(stacked, from, from+count, 0, width), m.Whiten)
		for t := range count {
			sizes[from+t] = linalg.Dot(white.RawRowView(t), white.RawRowView(t))
		}
	})
	return sizes
}

// Variance returns the conditional variance of the first sensor at step t. It is not safe for concurrent use.
func (s *Smoothed) Variance(t int) float64 {
	_, k := s.Dims()
	n := s.starts[t]
	if n == len(s.gaps) || s.gaps[n] != t*k {
		return 0
	}
	// This is L⁻¹eₙ, which is zero before n.
	x := s.zeros()
	x[n] = 1
	for i := n; i < len(x); i++ {
		row := s.factor[i]
		last := len(row) - 1
		x[i] = (x[i] - linalg.Dot(row[:last], x[i-last:])) / row[last]
	}
	return linalg.Dot(x[n:], x[n:])
}
