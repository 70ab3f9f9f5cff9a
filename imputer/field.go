package imputer

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"ekmcd/imputer/internal/space"
)

// A Field estimates the sensors that have no model: by "linear" regression if the survey knows the
// sensor, by "kriging" if it does not, and by "idw" if there is no survey.
type Field struct {
	network Network
	survey  *Survey
	recent  History
	indexes map[int]*space.Index // of the sensors that reported, by row
}

// NewField returns the field of the recent steps. The survey may be nil.
func NewField(n Network, s *Survey, recent History) *Field {
	return &Field{n, s, recent, map[int]*space.Index{}}
}

// A guess is an estimate of z in the making.
type guess struct {
	z, width float64
	scale    *scale
	errors   errorSample // in widths; nil if they are not known
	method   string
}

// Estimate returns an estimate of a sensor that is dark at a step, or false if no sensor has reported yet.
func (f *Field) Estimate(sensor int, step int64, level float64) (Estimate, bool) {
	at, found := slices.BinarySearch(f.recent.Steps, step)
	if !found {
		at = max(at-1, 0)
	}
	for ; at >= 0 && at < len(f.recent.Steps); at-- {
		if g, ok := f.guess(sensor, at); ok {
			f.carry(&g, sensor, at, step)
			return g.estimate(level, math.Abs(float64(step-f.recent.Steps[at]))), true
		}
	}
	return Estimate{}, false
}

// guess estimates a sensor from the others in a row, or from itself if it is alone there.
func (f *Field) guess(sensor, at int) (guess, bool) {
	row := f.recent.Rows[at]
	if c := f.survey.dossier(sensor).Check; c != nil {
		values := c.values(row)
		v := c.view(values[:])
		return guess{v.expected, v.deviation, &c.Scales[0], c.Errors, "linear"}, true
	}
	if f.indexes[at] == nil {
		f.indexes[at] = space.NewIndex(f.network.Sites, func(j int) bool { return known(cell(row, j)) })
	}
	near := f.indexes[at].Nearest(sensor, spatialNeighbours)
	if len(near) == 0 {
		if near = []int{sensor}; !known(cell(row, sensor)) {
			return guess{}, false
		}
	}
	k, method := &kriging{Scale: scale{Deviation: 1}}, "idw"
	if f.survey != nil && len(f.survey.s.Kriging.Errors) > 0 {
		k, method = &f.survey.s.Kriging, "kriging"
	}
	z := make([]float64, len(near))
	for n, j := range near {
		z[n] = k.Scale.to(cell(row, j))
	}
	centre, scatter := krige(k.Variogram.weights(f.network.Sites[sensor], pick(f.network.Sites, near)), z)
	return guess{centre, scatter + k.Floor, &k.Scale, k.Errors, method}, true
}

// carry corrects g by what the same guess missed at the sensor's last reading, if that is within reach.
func (f *Field) carry(g *guess, sensor, at int, step int64) {
	for ; at >= 0 && step-f.recent.Steps[at] <= Reach; at-- {
		if v := cell(f.recent.Rows[at], sensor); known(v) {
			then, _ := f.guess(sensor, at)
			share := math.Pow(0.85, math.Abs(float64(step-f.recent.Steps[at])))
			if g.method != "linear" { // most of the miss is the site's own level, which lasts
				share = 0.6 + 0.4*share
			}
			g.z += share * (g.scale.to(v) - then.z)
			return
		}
	}
}

// estimate widens the interval by the age of the readings that g was made from.
func (g guess) estimate(level, age float64) Estimate {
	low, high := g.errors.bounds(level)
	if g.errors == nil {
		high = 1.5 * distuv.UnitNormal.Quantile((1+level)/2)
		low = -high
		g.width = max(g.width, 0.01*math.Abs(g.z)) * math.Sqrt(1+min(age, Reach))
	} else if g.width < 1 {
		g.width += (1 - g.width) * (1 - math.Exp(-age/8)) // towards all that z ever varies
	}
	return Estimate{g.scale.from(g.z), g.scale.from(g.z + low*g.width), g.scale.from(g.z + high*g.width), g.method}
}
