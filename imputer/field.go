package imputer

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"ekmcd/internal/space"
)

// A Field estimates the sensors that have no model: by "regression" if the survey knows the sensor, by
// "kriging" if it does not, and by "idw" if there is no survey. Under a method that fits no models it
// estimates by that method, from the other sensors alone; where "gasm" cannot, "idw" stands in, and
// where "shared-knn" cannot, "kriging".
type Field struct {
	network Network
	survey  *Survey
	recent  History
	sites   *space.Index          // of all the sensors; nil until it is needed
	lasting bool                  // whether that is the survey's, whose kriging weights then serve too
	indexes map[int]*space.Subset // of the sensors that reported, by row
	errors  errorSample           // room for a check's

	roadIndexes map[int]*space.Index // likewise, along their roads
	scales      *scaler
}

// NewField returns the field of the recent steps. The survey may be nil.
func NewField(n Network, s *Survey, recent History) *Field {
	return &Field{network: n, survey: s, recent: recent, indexes: map[int]*space.Subset{}, roadIndexes: map[int]*space.Index{}}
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
			if f.network.Method.modelled() {
				f.carry(&g, sensor, step)
			}
			if c := f.regression(sensor); c != nil && g.method == "regression" {
				f.errors = slices.Grow(f.errors[:0], len(c.Errors))[:len(c.Errors)]
				for i, e := range c.Errors {
					f.errors[i] = float64(e)
				}
				g.errors = f.errors
			}
			return g.estimate(level, math.Abs(float64(step-f.recent.Steps[at]))), true
		}
	}
	return Estimate{}, false
}

// guess estimates a sensor from the others in a row, or from itself if it is alone there.
func (f *Field) guess(sensor, at int) (guess, bool) {
	row := f.recent.Rows[at]
	if g := f.gasm(); g != nil {
		if found, ok := f.alongRoad(g, sensor, at); ok {
			return found, true
		}
	}
	if k := f.shared(); k != nil {
		if found, ok := f.byShared(k, sensor, at); ok {
			return found, true
		}
	}
	if c := f.regression(sensor); c != nil {
		values := c.values(row)
		var v view
		c.look(&v, values[:])
		return guess{v.expected, v.deviation, &scale{Mean: c.Means[0], Deviation: c.Deviations[0]}, nil, "regression"}, true
	}
	near := f.nearest(sensor, at)
	if len(near) == 0 {
		if near = []int{sensor}; !known(cell(row, sensor)) {
			return guess{}, false
		}
	}
	k, method := f.kriging()
	values := make([]float64, len(near))
	for n, j := range near {
		values[n] = cell(row, j)
	}
	z, scatter := k.estimate(f.weights(k, sensor, near), values)
	return guess{z, scatter + k.Floor, &k.Rules[0].Scale, k.Errors, method}, true
}

func (f *Field) kriging() (k *kriging, method string) {
	switch name := f.network.Method.Name; {
	case f.survey == nil:
	case name == "idw" || name == "gasm":
		return cmp.Or(f.survey.s.IDW, &plainIDW), "idw"
	case len(f.survey.s.Kriging.Errors) > 0:
		return &f.survey.s.Kriging, "kriging"
	}
	return &plainIDW, "idw"
}

// These return nil unless the method calls for what the survey has: it may have been made for another.

func (f *Field) regression(sensor int) *check {
	if c := &f.survey.dossier(sensor).Check; c.Size > 0 && f.network.Method.modelled() {
		return c
	}
	return nil
}

func (f *Field) gasm() *gasm {
	if f.survey == nil || f.network.Method.Name != "gasm" {
		return nil
	}
	return f.survey.s.GASM
}

func (f *Field) shared() *sharedKNN {
	if f.survey == nil || f.network.Method.Name != "shared-knn" {
		return nil
	}
	return f.survey.s.Shared
}

// Inputs returns the sensors that one would be estimated from at the newest step, and the share of each.
func (f *Field) Inputs(sensor int) (sensors []int, shares []float64) {
	switch c, newest := f.regression(sensor), len(f.recent.Rows)-1; {
	case c != nil:
		for j, input := range c.neighbours() {
			sensors, shares = append(sensors, int(input)), append(shares, c.Precision.at(0, 1+j))
		}
	case newest < 0:
	case f.gasm() != nil && len(f.nearestOnRoad(sensor, newest)) > 0:
		sensors = f.nearestOnRoad(sensor, newest)
		shares = f.gasm().shares(&f.network, sensor, sensors)
	case f.shared() != nil:
		sensors = f.nearest(sensor, newest)
		shares = f.shared().shares(len(sensors))
		sensors = sensors[:len(shares)]
	default:
		k, _ := f.kriging()
		sensors = f.nearest(sensor, newest)
		shares = k.Rules[0].Variogram.weights(f.network.Sites[sensor], pick(f.network.Sites, sensors))
	}
	for j, share := range shares {
		shares[j] = math.Abs(share)
	}
	sumToOne(shares)
	return sensors, shares
}

// The memories of guesses are not fitted. Most of a spatial guess's miss is the site's own level, which lasts.
var linearMemory, spatialMemory = fading(0), fading(0.6)

func fading(lasting float64) memory {
	m := make(memory, 2*Reach+1)
	for h := range m {
		m[h] = lasting + (1-lasting)*math.Pow(0.9, float64(h))
	}
	return m
}

// carry corrects g by what the same guess missed at the sensor's nearest reading on each side.
func (f *Field) carry(g *guess, sensor int, step int64) {
	lags, misses := make([]int, 0, 2), make([]float64, 0, 2)
	after, _ := slices.BinarySearch(f.recent.Steps, step)
	for direction, at := range [2]int{after - 1, after} {
		for ; at >= 0 && at < len(f.recent.Steps); at += 2*direction - 1 {
			lag := int(f.recent.Steps[at] - step)
			if max(lag, -lag) > Reach {
				break
			}
			if v := cell(f.recent.Rows[at], sensor); known(v) {
				then, _ := f.guess(sensor, at)
				lags, misses = append(lags, lag), append(misses, g.scale.to(v)-then.z)
				break
			}
		}
	}
	m := spatialMemory
	if g.method == "regression" {
		m = linearMemory
	}
	miss, unexplained := m.carry(0, lags, misses)
	g.z, g.width = g.z+miss, g.width*math.Sqrt(0.5+0.5*unexplained)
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
	return Estimate{Value: g.scale.from(g.z), Lower: g.scale.from(g.z + low*g.width), Upper: g.scale.from(g.z + high*g.width), Method: g.method}
}
