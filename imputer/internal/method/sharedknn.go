package method

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ekmcd/imputer/internal/calibrate"
	"ekmcd/imputer/internal/fault"
	"ekmcd/imputer/internal/regress"
	"ekmcd/imputer/internal/series"
	"ekmcd/imputer/internal/spatial"
	"ekmcd/internal/linalg"
	"ekmcd/internal/space"
	"ekmcd/internal/stats"
)

const (
	sharedNeighbours = 8    // W knows them only by rank, which says little further out
	sharedCases      = 8000 // that W is fitted on: many for each of its weights
	spikeZ           = 3    // a case with a larger z counts less, so that a few spikes do not decide W
	levelRounds      = 3    // of fitting the sensors' means and the steps' means in turn; they change little after that
	deviationDivisor = 20   // a deviation is at least the median over this, or a constant sensor's first change would be enormous
)

// sharedPenalties are tried, per case: from almost none to as much as the cases weigh.
var sharedPenalties = []float64{1e-4, 1e-3, 1e-2, 1e-1, 1}

// sharedKNNMethod has one regression for all sensors. Kriging serves where it cannot.
type sharedKNNMethod struct{}

// Learn fits W on the earlier three quarters of h to find its errors on the rest, and then on all of h.
func (sharedKNNMethod) Learn(s *spatial.Survey, h series.Screened) {
	cut, earlier := 3*len(h.Rows)/4, h
	earlier.Steps, earlier.Rows = h.Steps[:cut], h.Rows[:cut]
	early, k := fitSharedKNN(s, earlier), fitSharedKNN(s, h)
	if early == nil || k == nil {
		return
	}
	cases, e := spatial.Cases(h, s.Index, s.WithHistory(), cut, early.K, spatial.CaseCount), early.estimator()
	calibrated := func(scaleOf func(*spatial.Survey, int) *series.Scale) calibrate.ByScatter {
		errors, scatters := make([]float64, len(cases)), make([]float64, len(cases))
		for i, at := range cases {
			z, scatter := e.z(s, h, at)
			errors[i], scatters[i] = scaleOf(s, at.Sensor).To(h.Value(at.Row, at.Sensor))-z, scatter
		}
		return calibrate.FitScatter(errors, scatters)
	}
	if len(cases) > 0 {
		k.Own, k.Borrowed, s.Fitted = calibrated(e.scale), calibrated(e.borrowedScale), k
	}
}

func (sharedKNNMethod) Estimators(s *spatial.Survey) []spatial.Estimator {
	if k, ok := s.Fitted.(*SharedKNN); ok {
		return []spatial.Estimator{k.Estimator(), &s.Kriging}
	}
	return []spatial.Estimator{&s.Kriging}
}

// SharedKNN is z = W·x with one W for all sensors, where x is the ±Lag windows of a sensor's K nearest
// reporting neighbours, the nearest first. Each sensor's z is on its own scale, since W cannot know
// their levels; a site without a history takes its scale from those around it.
type SharedKNN struct {
	K, Lag int
	W      []float64
	Scales []series.Scale // of each sensor; zero if it has too little history
	// Own is for a sensor that has a scale, and Borrowed for one that has not.
	Own, Borrowed calibrate.ByScatter
}

func (k *SharedKNN) hasScale(sensor int) bool {
	return sensor < len(k.Scales) && k.Scales[sensor].Deviation > 0
}

// fitSharedKNN is a ridge regression on a sample of h, with the penalty that validates best over time. It returns nil if h is too short.
func fitSharedKNN(s *spatial.Survey, h series.Screened) *SharedKNN {
	k := &SharedKNN{Lag: s.Lag, Scales: ownScales(h, len(s.Profiles))}
	cases := spatial.Cases(h, s.Index, slices.DeleteFunc(s.WithHistory(), func(j int) bool { return !k.hasScale(j) }), 0, sharedNeighbours, sharedCases)
	if len(cases) < fault.MinReadings {
		return nil
	}
	for _, at := range cases {
		k.K = max(k.K, len(at.Near))
	}
	e, x, weights := k.estimator(), mat.NewDense(len(cases), 1+k.K*(2*k.Lag+1), nil), make([]float64, len(cases))
	for i, at := range cases {
		row := x.RawRowView(i)
		row[0] = e.scale(s, at.Sensor).Bounded(h.Value(at.Row, at.Sensor))
		copy(row[1:], e.windows(s, h, at))
		weights[i] = 1 / max(1, floats.Norm(row, math.Inf(1))/spikeZ)
	}
	folds, total := regress.NewFolds(x, weights), floats.Sum(weights)
	losses := make([]float64, len(sharedPenalties))
	for p, penalty := range sharedPenalties {
		losses[p] = folds.SquaredError(total * penalty)
	}
	k.W = regress.Ridge(folds.Whole(), total*sharedPenalties[floats.MinIdx(losses)])
	return k
}

// ownScales returns each sensor's mean and deviation. Its mean is that of the network plus its usual
// difference from that, so a sensor that reported only in summer does not get too high a mean.
func ownScales(h series.Screened, sensors int) []series.Scale {
	values := make([]float64, len(h.Rows))
	column := func(sensor int) []float64 {
		for t := range values {
			values[t] = h.Value(t, sensor)
		}
		return values
	}
	means, common := make([]float64, sensors), make([]stats.Mean, len(h.Rows)) // common is by how much each step is above the usual
	for range levelRounds {
		next := make([]stats.Mean, len(h.Rows))
		for sensor := range means {
			var m stats.Mean
			for t, v := range column(sensor) {
				if stats.Known(v) {
					m.Add(v-common[t].Value(), 1)
				}
			}
			means[sensor] = m.Value()
			for t, v := range values {
				if stats.Known(v) {
					next[t].Add(v-means[sensor], 1)
				}
			}
		}
		common = next
	}

	scales := make([]series.Scale, sensors)
	var deviations []float64
	for sensor := range scales {
		if _, deviation := stats.Moments(column(sensor)); stats.MeanOfKnown(values).Weight >= fault.MinReadings/2 {
			scales[sensor], deviations = series.Scale{Mean: means[sensor], Deviation: deviation}, append(deviations, deviation)
		}
	}
	least := stats.Median(deviations) / deviationDivisor
	for sensor, s := range scales {
		if s.Deviation > 0 {
			scales[sensor].Deviation = max(s.Deviation, least)
		}
	}
	return scales
}

// Estimator implements [spatial.Fitted].
func (k *SharedKNN) Estimator() spatial.Estimator { return k.estimator() }

func (k *SharedKNN) estimator() *sharedEstimator {
	return &sharedEstimator{SharedKNN: k, borrowed: map[int]*series.Scale{}}
}

// A sharedEstimator keeps the scales that it has worked out.
type sharedEstimator struct {
	*SharedKNN
	index    *space.Index // of the sensors that have a scale; nil until it is needed
	borrowed map[int]*series.Scale
	sites    []space.Point // the field's, which may have more than the survey
}

func (e *sharedEstimator) scale(s *spatial.Survey, sensor int) *series.Scale {
	if e.hasScale(sensor) {
		return &e.Scales[sensor]
	}
	return e.borrowedScale(s, sensor)
}

// borrowedScale kriges a site's mean from those of the others. Its deviation, which must stay positive, is by IDW.
func (e *sharedEstimator) borrowedScale(s *spatial.Survey, sensor int) *series.Scale {
	if e.borrowed[sensor] != nil {
		return e.borrowed[sensor]
	}
	if e.sites == nil {
		e.sites = s.Sites
	}
	if e.index == nil {
		e.index = space.NewIndex(e.sites, e.hasScale)
	}
	near := e.index.Nearest(sensor, spatial.Neighbours)
	if len(near) == 0 {
		return &e.Scales[sensor] // it is the only one that has any
	}
	means, deviations := make([]float64, len(near)), make([]float64, len(near))
	for n, j := range near {
		means[n], deviations[n] = e.Scales[j].Mean, e.Scales[j].Deviation
	}
	at, sites := e.sites[sensor], stats.Pick(e.sites, near)
	e.borrowed[sensor] = &series.Scale{Mean: s.Kriging.Value(at, sites, means), Deviation: spatial.IDW(at, sites, deviations)}
	return e.borrowed[sensor]
}

// windows returns x. A step that is missing or still to come repeats the one before it, counting out
// from the middle, and a missing neighbour is the mean of the others.
func (e *sharedEstimator) windows(s *spatial.Survey, h series.Screened, at spatial.Case) []float64 {
	width := 2*e.Lag + 1
	x, near := make([]float64, e.K*width), at.Near[:min(len(at.Near), e.K)]
	for n, j := range near {
		window, scale := x[n*width:][:width], e.scale(s, j)
		window[e.Lag] = scale.Bounded(h.Value(at.Row, j))
		for _, side := range [2]int{-1, 1} {
			for lag := side; lag*side <= e.Lag; lag += side {
				window[e.Lag+lag] = window[e.Lag+lag-side]
				if t, ok := slices.BinarySearch(h.Steps, h.Steps[at.Row]+int64(lag)); ok && stats.Known(h.Value(t, j)) {
					window[e.Lag+lag] = scale.Bounded(h.Value(t, j))
				}
			}
		}
		for missing := len(near); missing < e.K; missing++ {
			floats.AddScaled(x[missing*width:][:width], 1/float64(len(near)), window)
		}
	}
	return x
}

// z returns the estimate for a case, and the scatter of its neighbours about that.
func (e *sharedEstimator) z(s *spatial.Survey, h series.Screened, at spatial.Case) (z, scatter float64) {
	x := e.windows(s, h, at)
	z = linalg.Dot(e.W, x)
	for n := range e.K {
		scatter += math.Abs(x[n*(2*e.Lag+1)+e.Lag]-z) / float64(e.K)
	}
	return z, scatter
}

func (e *sharedEstimator) Estimate(f *spatial.Field, sensor, row int) (spatial.Estimate, bool) {
	near := f.Nearest(sensor, row)
	if len(near) == 0 {
		return spatial.Estimate{}, false
	}
	e.sites = f.Sites
	c := &e.Borrowed
	if e.hasScale(sensor) {
		c = &e.Own
	}
	z, scatter := e.z(f.Survey, series.Screened{History: f.Recent}, spatial.Case{Sensor: sensor, Row: row, Near: near})
	return spatial.Estimate{Method: "shared-knn", Scale: *e.scale(f.Survey, sensor), Z: z, Width: scatter + c.Floor, Errors: &c.Errors}, true
}

// Inputs weighs each neighbour by the sum of W over its window.
func (e *sharedEstimator) Inputs(f *spatial.Field, sensor, row int) (near []int, weights []float64, ok bool) {
	near, width := f.Nearest(sensor, row), 2*e.Lag+1
	near = near[:min(len(near), e.K)]
	for n := range near {
		weights = append(weights, floats.Sum(e.W[n*width:][:width]))
	}
	return near, weights, len(near) > 0
}
