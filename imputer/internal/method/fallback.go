package method

import (
	"ekmcd/imputer/internal/series"
	"ekmcd/imputer/internal/spatial"
)

// withFallback is embedded by every [Modeller]. It estimates a sensor that has no model yet: by
// regression if the survey knows the sensor, and otherwise by kriging.
type withFallback struct{ learnsNothing }

func (withFallback) Estimators(s *spatial.Survey) []spatial.Estimator {
	return append([]spatial.Estimator{regression{}, byGain{s.ByPosition()}}, s.ByPosition()...)
}

// regression estimates a sensor from its neighbours at the same step, by the check that finds its faults.
type regression struct{}

func (regression) Estimate(f *spatial.Field, sensor, row int) (spatial.Estimate, bool) {
	c := &f.Survey.Profile(sensor).Check
	if c.Size == 0 || c.OftenZero() {
		return spatial.Estimate{}, false
	}
	z, deviation := c.Expect(f.Recent.Rows[row])
	scale := series.Scale{Mean: c.Means[0], Deviation: c.Deviations[0]}
	return spatial.Estimate{Method: "regression", Scale: scale, Z: z, Width: deviation, Errors: &c.Errors, KnowsSite: true}, true
}

func (regression) Inputs(f *spatial.Field, sensor, _ int) (inputs []int, weights []float64, ok bool) {
	c := &f.Survey.Profile(sensor).Check
	if c.OftenZero() {
		return nil, nil, false
	}
	for j := 1; j < c.Size; j++ {
		inputs, weights = append(inputs, int(c.Sensors[j])), append(weights, c.Precision.At(0, j))
	}
	return inputs, weights, c.Size > 0
}
