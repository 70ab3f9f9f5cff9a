// Package temporal estimates a sensor that reports only every few steps, as battery devices do, from its own
// readings on either side. No model can be validated on the steps between, since they never have a reading.
package temporal

import (
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"ekmcd/imputer/internal/series"
	"ekmcd/internal/stats"
)

// Method is the name that its estimates have.
const Method = "interpolation"

const (
	// MaxCadence is the most steps between readings that is taken for a sensor's habit, and not for gaps.
	MaxCadence = series.Reach / 2

	sample      = 100 // of the latest readings, which is enough to learn from
	minReadings = 4   // so that there are differences over one spacing and over two
	denseShare  = 0.1 // a sensor is not slow if so many of its readings follow one another directly
	widening    = 1.2 // of a normal interval, since its variance is extrapolated to shorter spacings than were seen
)

// An Interpolator takes the series for a random walk with noise: a difference over h steps has the variance 2·noise + walk·h.
// A smooth series changes less between its readings than that, so its intervals are too wide rather than too narrow.
type Interpolator struct {
	Cadence     int // the usual steps from one reading to the next
	noise, walk float64
	Floor       float64 // 0 if no reading was negative, and otherwise −∞
}

// Learn takes a sensor's readings, the latest first, and stops as soon as it can. It returns false unless the sensor is slow.
func Learn(readings iter.Seq2[int64, float64]) (Interpolator, bool) {
	var spacings, values []float64
	var later int64
	dense := 0.0
	for step, v := range readings {
		if len(values) > 0 {
			spacings = append(spacings, float64(later-step))
			if later-step == 1 {
				dense++
			}
		}
		later, values = step, append(values, v)
		if len(values) == sample || dense > denseShare*sample {
			break
		}
	}
	cadence := math.Round(stats.Median(spacings))
	if len(values) < minReadings || dense > denseShare*float64(len(spacings)) || cadence > MaxCadence {
		return Interpolator{}, false
	}
	var squares [2]stats.Mean // of the differences over one spacing and over two, without the gaps
	for i := range spacings {
		for n := 0; n < 2 && i+n < len(spacings) && spacings[i+n] < 2*cadence; n++ {
			d := values[i] - values[i+n+1]
			squares[n].Add(d*d, 1)
		}
	}
	one := squares[0].Value()
	growth := min(max(squares[1].Value()-one, 0), one)
	p := Interpolator{int(cadence), (one - growth) / 2, growth / cadence, math.Inf(-1)}
	if slices.Min(values) >= 0 {
		p.Floor = 0
	}
	return p, true
}

// A Point is a value with its interval. That of a reading has no width.
type Point struct{ Value, Lower, Upper float64 }

// Estimate interpolates between the nearest points on each side of a step, within a cadence and a half.
// at returns the point at a step, if there is one. With a point on one side only, that is held.
func (p Interpolator) Estimate(step int64, level float64, at func(step int64) (Point, bool)) (e Point, ok bool) {
	var points []Point
	var distances []float64
	for _, side := range []int64{-1, 1} {
		for d := int64(1); 2*d <= 3*int64(p.Cadence); d++ {
			if point, found := at(step + side*d); found {
				points, distances = append(points, point), append(distances, float64(d))
				break
			}
		}
	}
	if len(points) == 0 {
		return e, false
	}
	weights, variance := []float64{1}, 2*p.noise+p.walk*distances[0]
	if len(points) == 2 {
		w := distances[1] / (distances[0] + distances[1])
		weights, variance = []float64{w, 1 - w}, p.noise*(1+w*w+(1-w)*(1-w))+p.walk*distances[0]*w
	}
	var below, above float64
	for i, point := range points {
		e.Value += weights[i] * point.Value
		below, above = below+weights[i]*(point.Value-point.Lower), above+weights[i]*(point.Upper-point.Value)
	}
	width := widening * distuv.UnitNormal.Quantile((1+level)/2) * math.Sqrt(variance)
	e.Lower, e.Upper = max(e.Value-math.Hypot(below, width), min(p.Floor, e.Value)), e.Value+math.Hypot(above, width)
	return e, true
}

// Reading returns a sensor's reading at a step as a point.
func Reading(h series.History, sensor int, step int64) (Point, bool) {
	t, found := slices.BinarySearch(h.Steps, step)
	if !found || !h.Has(t, sensor) {
		return Point{}, false
	}
	v := series.Value(h.Rows[t], sensor)
	return Point{v, v, v}, true
}
