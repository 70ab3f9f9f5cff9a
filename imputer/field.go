package imputer

import (
	"ekmcd/imputer/internal/series"
	"ekmcd/imputer/internal/spatial"
)

// A Field estimates the sensors that have no model: by "regression" if the survey knows the sensor, by
// "kriging" if it does not, and by "idw" if there is no survey and no attribute. Under a method that fits no models it
// estimates by that method, from the other sensors alone; where "gasm" cannot, "idw" stands in, and
// where "shared-knn" cannot, "kriging".
type Field struct {
	field spatial.Field
	parts func() [2]*Field // in place of field, for a direction
}

// NewField returns the field of the recent steps. The survey may be nil.
func NewField(n Network, s *Survey, recent History) *Field {
	if n.Kind == Direction {
		return &Field{parts: directionFields(n, s, recent)}
	}
	f := spatial.Field{Network: n.spatial(), Recent: series.History(recent), UseOwn: n.Method.modeller() != nil}
	if s != nil {
		f.Survey, f.Estimators = s.survey, n.Method.row().Method.Estimators(s.survey)
	} else if len(n.Attributes) > 0 && n.Method.Name != "idw" && !f.IsAmount() {
		f.Estimators = []spatial.Estimator{spatial.AssumeDrift(f.Network)}
	}
	return &Field{field: f}
}

// Estimate returns an estimate of a sensor that is dark at a step, or false if no sensor has reported yet.
func (f *Field) Estimate(sensor int, step int64, level float64) (e Estimate, ok bool) {
	if f.parts != nil {
		sine, ok := f.parts()[0].Estimate(sensor, step, level)
		cosine, _ := f.parts()[1].Estimate(sensor, step, level)
		return joinParts(sine, cosine, level), ok
	}
	e.Value, e.Lower, e.Upper, e.Method = f.field.Estimate(sensor, step, level)
	return e, e.Method != ""
}

// Inputs returns the sensors that one would be estimated from at the newest step, and the share of each.
func (f *Field) Inputs(sensor int) (sensors []int, shares []float64) {
	if f.parts != nil {
		return joinInputs(f.parts(), func(part *Field) ([]int, []float64) { return part.Inputs(sensor) })
	}
	return f.field.Inputs(sensor)
}

// IDW returns the mean of the values at the 12 nearest sites, weighted by inverse squared distance.
// It skips values that are NaN, and returns NaN if all are.
func IDW(at Position, sites []Position, values []float64) float64 {
	return spatial.IDW(at, sites, values)
}
