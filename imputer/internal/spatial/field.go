package spatial

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"ekmcd/imputer/internal/calibrate"
	"ekmcd/imputer/internal/series"
	"ekmcd/imputer/internal/temporal"
	"ekmcd/internal/space"
	"ekmcd/internal/stats"
)

const (
	// How an error carries over to the steps beside it is assumed, not fitted: so much of it remains after a step.
	errorDecay = 0.9
	siteShare  = 0.6 // of the error of an estimate by position is the site's own level, which lasts
	// The share of the variance that the sensor's own readings can take away; not all, since the decay is assumed.
	explainable = 0.5

	uncalibratedWidening = 1.5                     // of a normal interval, since the scatter of a few neighbours understates the error
	minRelativeWidth     = 0.01                    // of an uncalibrated interval, for neighbours that read the same
	slowHistory          = 4 * temporal.MaxCadence // steps that show the rhythm of even the slowest sensor
	staleSteps           = 8                       // in which old readings lose most of their use
)

var siteErrors, passingErrors = decaying(siteShare), decaying(0)

func decaying(lasting float64) calibrate.Autocorrelation {
	return calibrate.NewAutocorrelation(func(lag float64) float64 { return lasting + (1-lasting)*math.Pow(errorDecay, lag) })
}

// An Estimator estimates a sensor from the others. Both methods report false to leave it to the next estimator.
type Estimator interface {
	// Estimate takes a row of the field's recent steps. It must not use the sensor's own value there, if it has any other.
	Estimate(f *Field, sensor, row int) (Estimate, bool)
	// Inputs returns the sensors that Estimate would use, and their weights. The row is −1 if there is none yet.
	Inputs(f *Field, sensor, row int) (inputs []int, weights []float64, ok bool)
}

// An Estimate is of z, on some scale. If Z is the value itself, Scale must be [series.Unscaled].
type Estimate struct {
	Method    string
	Scale     series.Scale
	Z, Width  float64 // the width is the expected size of the error
	Errors    Errors  // in widths; nil if they are not known
	KnowsSite bool    // whether it has learnt the site's own level, so that its errors do not last
	// KeepsLevel says that it does not fade to the scale's mean with age, which may be far from anything that the site reads.
	KeepsLevel bool
}

// Errors give the bounds of an interval, as [calibrate.Errors] do.
type Errors interface {
	Bounds(level float64) (low, high float64)
}

// A Field makes the estimates from some recent steps. It is not safe for concurrent use.
type Field struct {
	Network
	Survey     *Survey // may be nil
	Recent     series.History
	Estimators []Estimator // the best first; plain IDW comes after them all
	UseOwn     bool        // whether estimates are corrected by the sensor's own nearest readings

	sites     *space.Index          // of all the sensors; nil until it is needed
	sameSites bool                  // whether they are the survey's, whose kriging weights then serve too
	reporting map[int]*space.Subset // by row
	solved    cachedSolution
}

// Estimate returns the value and interval of a sensor that is dark at a step, or an empty method if no sensor has reported yet.
func (f *Field) Estimate(sensor int, step int64, level float64) (value, lower, upper float64, method string) {
	value, lower, upper, method = f.unbounded(sensor, step, level)
	if f.IsAmount() {
		return max(value, 0), max(lower, 0), max(upper, 0), method
	}
	return value, lower, upper, method
}

func (f *Field) unbounded(sensor int, step int64, level float64) (value, lower, upper float64, method string) {
	if p, ok := f.interpolate(sensor, step, level); ok {
		return p.Value, p.Lower, p.Upper, temporal.Method
	}
	row, found := slices.BinarySearch(f.Recent.Steps, step)
	if !found {
		row = max(row-1, 0)
	}
	for ; row >= 0 && row < len(f.Recent.Steps); row-- {
		if e, ok := f.estimate(sensor, row); ok {
			if f.UseOwn && !f.hasZeros(sensor, step) {
				f.correct(&e, sensor, step)
			}
			low, high := e.age(level, math.Abs(float64(step-f.Recent.Steps[row])))
			return e.Scale.From(e.Z), e.Scale.From(low), e.Scale.From(high), e.Method
		}
	}
	return 0, 0, 0, ""
}

// interpolate estimates a sensor that reports only every few steps from its own readings, if they may be used.
func (f *Field) interpolate(sensor int, step int64, level float64) (temporal.Point, bool) {
	if !f.UseOwn {
		return temporal.Point{}, false
	}
	near := f.Recent.Between(step-slowHistory, step+series.Reach)
	interpolator, slow := temporal.Learn(func(yield func(int64, float64) bool) {
		for t, step := range slices.Backward(near.Steps) {
			if v := series.Value(near.Rows[t], sensor); stats.Known(v) && !yield(step, v) {
				return
			}
		}
	})
	if !slow {
		return temporal.Point{}, false
	}
	return interpolator.Estimate(step, level, func(step int64) (temporal.Point, bool) { return temporal.Reading(near, sensor, step) })
}

func (f *Field) estimate(sensor, row int) (Estimate, bool) {
	for _, estimator := range f.Estimators {
		if e, ok := estimator.Estimate(f, sensor, row); ok {
			e.Scale = cmp.Or(e.Scale, series.Unscaled)
			return e, true
		}
	}
	return PlainIDW.Estimate(f, sensor, row)
}

// Inputs returns the sensors that one would be estimated from at the newest step, and the share of each.
func (f *Field) Inputs(sensor int) (inputs []int, shares []float64) {
	for _, estimator := range append(slices.Clip(f.Estimators), &PlainIDW) {
		if inputs, shares, ok := estimator.Inputs(f, sensor, len(f.Recent.Rows)-1); ok {
			for j, share := range shares {
				shares[j] = math.Abs(share)
			}
			stats.SumToOne(shares)
			return inputs, shares
		}
	}
	return nil, nil
}

// Nearest returns the sensors nearest to one that reported in a row, the nearest first.
func (f *Field) Nearest(sensor, row int) []int { return f.nearest(sensor, row, Neighbours) }

func (f *Field) nearest(sensor, row, count int) []int {
	if row < 0 {
		return nil
	}
	if f.sites == nil {
		f.reporting, f.sameSites = map[int]*space.Subset{}, f.Survey != nil && slices.Equal(f.Survey.Sites, f.Sites)
		if f.sameSites {
			f.sites = f.Survey.allSites()
		} else {
			f.sites = space.NewIndex(f.Sites, func(int) bool { return true })
		}
	}
	if f.reporting[row] == nil {
		f.reporting[row] = f.sites.Among(func(j int) bool { return f.Recent.Has(row, j) })
	}
	return f.reporting[row].Nearest(sensor, count)
}

// correct adds to e what remains of the same estimator's error at the sensor's nearest reading on each side.
func (f *Field) correct(e *Estimate, sensor int, step int64) {
	lags, errors := make([]int, 0, 2), make([]float64, 0, 2)
	after, _ := slices.BinarySearch(f.Recent.Steps, step)
	for side, row := range [2]int{after - 1, after} {
		for ; row >= 0 && row < len(f.Recent.Steps); row += 2*side - 1 {
			lag := int(f.Recent.Steps[row] - step)
			if max(lag, -lag) > series.Reach {
				break
			}
			if v := series.Value(f.Recent.Rows[row], sensor); stats.Known(v) {
				then, _ := f.estimate(sensor, row)
				lags, errors = append(lags, lag), append(errors, e.Scale.To(v)-then.Z)
				break
			}
		}
	}
	autocorrelation := siteErrors
	if e.KnowsSite {
		autocorrelation = passingErrors
	}
	correction, unexplained := autocorrelation.Interpolate(0, lags, errors)
	e.Z, e.Width = e.Z+correction, e.Width*math.Sqrt(1-explainable+explainable*unexplained)
}

// age takes how many steps old the readings are that e was made from, and returns the bounds of its interval as z.
// With age the interval widens, and at last the estimate fades to the mean.
func (e *Estimate) age(level, age float64) (low, high float64) {
	if e.Errors == nil {
		high = uncalibratedWidening * distuv.UnitNormal.Quantile((1+level)/2)
		low, e.Width = -high, max(e.Width, minRelativeWidth*math.Abs(e.Z))*math.Sqrt(1+min(age, series.Reach))
	} else {
		low, high = e.Errors.Bounds(level)
		if !e.KeepsLevel {
			e.Z *= 1 - series.Fade(age)
		}
		e.Width += max(1-e.Width, 0) * (1 - math.Exp(-age/staleSteps)) // towards all that z ever varies
	}
	return e.Z + low*e.Width, e.Z + high*e.Width
}
