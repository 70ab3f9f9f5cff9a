package imputer

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ekmcd/internal/linalg"
)

const sharedNeighbours = 8

// A sharedKNN is z = W·x with one W for all sensors, where x is the ±Lag windows of a sensor's K nearest
// reporting neighbours, the nearest first. Each sensor's z is on its own scale, since W cannot know
// their levels; a site without a history takes its scale from those around it.
type sharedKNN struct {
	K, Lag int
	W      []float64
	Scales []scale // of each sensor; zero if it has too little history
	// Own is for a sensor that has a scale, and Borrowed for one that has not.
	Own, Borrowed calibration
}

// fitShared fits W on the earlier three quarters of h to find its errors on the rest, and then on all
// of h. It returns nil if there is too little to do that.
func (s *Survey) fitShared(h stretch) *sharedKNN {
	cut := 3 * len(h.Rows) / 4
	early := s.fitW(stretch{History{h.Steps[:cut], h.Rows[:cut]}, s})
	if early == nil {
		return nil
	}
	scales := newScaler(s, early.Scales)
	spots := h.spots(s.index, func(int) bool { return true }, cut, early.K, 3000)
	calibrated := func(scaleOf func(sensor int) *scale) calibration {
		errors, scatters := make([]float64, len(spots)), make([]float64, len(spots))
		for i, at := range spots {
			z, scatter := early.estimate(h, at, scales)
			errors[i], scatters[i] = scaleOf(at.sensor).to(h.value(at.row, at.sensor))-z, scatter
		}
		return calibrate(errors, scatters)
	}
	k := s.fitW(h)
	if k == nil || len(spots) == 0 {
		return nil
	}
	k.Own, k.Borrowed = calibrated(scales.of), calibrated(scales.borrow)
	return k
}

// fitW is a ridge regression on a bounded sample of h, with the penalty that validates best over time.
func (s *Survey) fitW(h stretch) *sharedKNN {
	k := &sharedKNN{Lag: s.network.Lag, Scales: ownScales(h)}
	scales := newScaler(s, k.Scales)
	spots := h.spots(s.index, scales.has, 0, sharedNeighbours, 8000)
	if len(spots) < MinSurvey {
		return nil
	}
	for _, at := range spots {
		k.K = max(k.K, len(at.near))
	}
	x, weights := mat.NewDense(len(spots), 1+k.K*(2*k.Lag+1), nil), make([]float64, len(spots))
	for i, at := range spots {
		row := x.RawRowView(i)
		row[0] = scales.z(h, at.row, at.sensor)
		copy(row[1:], k.windows(h, at, scales))
		weights[i] = 1 / max(1, floats.Norm(row, math.Inf(1))/3) // so that a few spikes do not decide W
	}
	folds := newFolds(x, weights)
	penalties := []float64{1e-4, 1e-3, 1e-2, 1e-1, 1}
	floats.Scale(floats.Sum(weights), penalties)
	losses := make([]float64, len(penalties))
	for p, penalty := range penalties {
		for _, f := range folds {
			losses[p] += squaredError(f.own, ridge(f.rest, penalty))
		}
	}
	k.W = ridge(folds.whole(), penalties[floats.MinIdx(losses)])
	return k
}

// windows returns x. A step that is missing or still to come repeats the one before it, counting out
// from the middle, and a missing neighbour is the mean of the others.
func (k *sharedKNN) windows(h stretch, at spot, scales *scaler) []float64 {
	width := 2*k.Lag + 1
	x, near := make([]float64, k.K*width), at.near[:min(len(at.near), k.K)]
	for n, j := range near {
		window := x[n*width:][:width]
		window[k.Lag] = scales.z(h, at.row, j)
		for _, side := range [2]int{-1, 1} {
			for lag := side; lag*side <= k.Lag; lag += side {
				window[k.Lag+lag] = window[k.Lag+lag-side]
				if t, ok := slices.BinarySearch(h.Steps, h.Steps[at.row]+int64(lag)); ok && known(h.value(t, j)) {
					window[k.Lag+lag] = scales.z(h, t, j)
				}
			}
		}
		for missing := len(near); missing < k.K; missing++ {
			floats.AddScaled(x[missing*width:][:width], 1/float64(len(near)), window)
		}
	}
	return x
}

// estimate returns z at a spot, and the scatter of its neighbours about that.
func (k *sharedKNN) estimate(h stretch, at spot, scales *scaler) (z, scatter float64) {
	x := k.windows(h, at, scales)
	z = linalg.Dot(k.W, x)
	for n := range k.K {
		scatter += math.Abs(x[n*(2*k.Lag+1)+k.Lag]-z) / float64(k.K)
	}
	return z, scatter
}

// shares returns how much W makes of each of so many neighbours, over its whole window.
func (k *sharedKNN) shares(neighbours int) []float64 {
	shares, width := make([]float64, min(neighbours, k.K)), 2*k.Lag+1
	for n := range shares {
		shares[n] = floats.Sum(k.W[n*width:][:width])
	}
	return shares
}

// byShared estimates a sensor by W, or returns false if no other reported in the row.
func (f *Field) byShared(k *sharedKNN, sensor, at int) (guess, bool) {
	near := f.nearest(sensor, at)
	if len(near) == 0 {
		return guess{}, false
	}
	if f.scales == nil {
		f.scales = newScaler(f.survey, k.Scales)
	}
	c := k.Borrowed
	if f.scales.has(sensor) {
		c = k.Own
	}
	z, scatter := k.estimate(stretch{History: f.recent}, spot{sensor, at, near}, f.scales)
	return guess{z, scatter + c.Floor, f.scales.of(sensor), c.Errors, "shared-knn"}, true
}
