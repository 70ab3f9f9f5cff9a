package spatial

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"ekmcd/imputer/internal/calibrate"
	"ekmcd/imputer/internal/series"
	"ekmcd/internal/kriging"
	"ekmcd/internal/linalg"
	"ekmcd/internal/space"
	"ekmcd/internal/stats"
)

// A trimmed mean takes the middle 40% of the weight. It is nearly as robust as the median, and does not jump.
const trimBelow, trimAbove = 0.3, 0.7

// IDW returns the mean of the known values at the nearest sites, weighted by inverse squared distance, or NaN.
func IDW(at space.Point, sites []space.Point, values []float64) float64 {
	closeness := make([]float64, len(sites))
	for i, site := range sites {
		closeness[i] = -at.Distance(site)
	}
	near := slices.DeleteFunc(stats.Descending(closeness), func(i int) bool { return !stats.Known(values[i]) })
	if len(near) == 0 {
		return math.NaN()
	}
	near = near[:min(len(near), Neighbours)]
	return floats.Dot(kriging.Variogram{}.Weights(at, stats.Pick(sites, near)), stats.Pick(values, near))
}

// A Rule is one way to estimate a site from its neighbours' values.
type Rule struct {
	Variogram kriging.Variogram
	Scale     series.Scale // one for all sensors
	Trimmed   bool         // whether the weights make a trimmed mean
}

// combine returns the rule's estimate from its weights and the neighbours' z. A trimmed mean needs their order.
func (r *Rule) combine(weights, z []float64, order []int) float64 {
	if !r.Trimmed {
		return r.Scale.From(linalg.Dot(weights, z))
	}
	var total, below float64
	for _, w := range weights {
		total += max(w, 0)
	}
	var middle stats.Mean
	for _, i := range order {
		above := below + max(weights[i], 0)/total
		if above > trimBelow {
			middle.Add(z[i], max(min(above, trimAbove)-max(below, trimBelow), 0))
		}
		if above >= trimAbove {
			break
		}
		below = above
	}
	return r.Scale.From(middle.Value())
}

// Kriging estimates a site from its position alone, by the mean of a few rules. It is an [Estimator].
type Kriging struct {
	Method string // "kriging" or "idw"
	Rules  []Rule // the best first; intervals are made on its scale
	calibrate.ByScatter
}

// PlainIDW needs no history.
var PlainIDW = Kriging{Method: "idw", Rules: []Rule{{Scale: series.Unscaled}}}

// Estimate uses the nearest sensors that reported, or the sensor itself if it is alone in the row.
func (k *Kriging) Estimate(f *Field, sensor, row int) (Estimate, bool) {
	near := f.Nearest(sensor, row)
	if len(near) == 0 {
		if !f.Recent.Has(row, sensor) {
			return Estimate{}, false
		}
		near = []int{sensor}
	}
	values := make([]float64, len(near))
	for n, j := range near {
		values[n] = series.Value(f.Recent.Rows[row], j)
	}
	z, scatter := k.combine(k.cachedWeights(f, sensor, near), values)
	e := Estimate{Method: k.Method, Scale: k.Rules[0].Scale, Z: z, Width: scatter + k.Floor}
	if len(k.Errors) > 0 {
		e.Errors = &k.Errors
	}
	return e, true
}

// Inputs gives the weights of the best rule.
func (k *Kriging) Inputs(f *Field, sensor, row int) ([]int, []float64, bool) {
	near := f.Nearest(sensor, row)
	return near, k.Rules[0].Variogram.Weights(f.Sites[sensor], stats.Pick(f.Sites, near)), len(near) > 0
}

// Value returns the estimate at a place from the values at some sites.
func (k *Kriging) Value(at space.Point, sites []space.Point, values []float64) float64 {
	z, _ := k.combine(k.weights(at, sites), values)
	return k.Rules[0].Scale.From(z)
}

// weights returns those of each rule.
func (k *Kriging) weights(at space.Point, sites []space.Point) [][]float64 {
	variograms := make([]kriging.Variogram, len(k.Rules))
	for r := range k.Rules {
		variograms[r] = k.Rules[r].Variogram
	}
	return kriging.WeightsOf(variograms, at, sites)
}

// combine returns z at a site, and the scatter of its neighbours about that. Equal rules in a row are worked out once.
func (k *Kriging) combine(weights [][]float64, values []float64) (z, scatter float64) {
	var value, distance stats.Mean
	var order []int
	var last float64
	scaled := make([]float64, len(values))
	for r := len(k.Rules) - 1; r >= 0; r-- {
		rule, first := &k.Rules[r], r == len(k.Rules)-1
		if first || rule.Scale != k.Rules[r+1].Scale {
			for i, v := range values {
				scaled[i] = rule.Scale.To(v)
			}
		}
		if rule.Trimmed && order == nil {
			order = stats.Descending(values)
		}
		if first || *rule != k.Rules[r+1] {
			last = rule.combine(weights[r], scaled, order)
		}
		value.Add(last, 1)
	}
	z = k.Rules[0].Scale.To(value.Value())
	for i, v := range scaled {
		distance.Add(math.Abs(v-z), math.Abs(weights[0][i])+1/float64(len(values)))
	}
	return z, distance.Value()
}

// cachedWeights are those of a sensor's inputs, which seldom change from one step to the next. A sensor has
// two such: an estimate needs the weights at its own step, and those at the sensor's last reading.
type cachedWeights struct {
	kriging *Kriging
	inputs  []int
	weights [][]float64
}

// cachedWeights returns those of each rule, which are not to be changed.
func (k *Kriging) cachedWeights(f *Field, sensor int, inputs []int) [][]float64 {
	var cached [2]cachedWeights
	if f.sameSites {
		cached = *cmp.Or(f.Survey.weights[sensor].Load(), &cached)
	}
	for _, c := range cached {
		if c.kriging == k && slices.Equal(c.inputs, inputs) {
			return c.weights
		}
	}
	weights := k.weights(f.Sites[sensor], stats.Pick(f.Sites, inputs))
	if f.sameSites {
		f.Survey.weights[sensor].Store(&[2]cachedWeights{{k, inputs, weights}, cached[0]})
	}
	return weights
}
