package incomplete

import (
	"iter"
	"math"
	"slices"
	"time"

	"ekmcd/imputer"
	"ekmcd/internal/angle"
	"ekmcd/window"
)

// The methods of the points of an incomplete step.
const (
	Method    = "completed"  // in the series
	RawMethod = "incomplete" // beside it: the aggregate of the readings that are there
)

// maxComparisons is how many earlier steps an interval is made from. It is enough for a level of 0.98.
const maxComparisons = 64

// correlation is allowed for between the errors of a step's own readings and of its estimate, since both grow when
// the quantity changes fast. It is halfway between none and the worst case. An amount needs none: both its intervals
// already grow with its size.
const correlation = 0.5

// A Part is a step that lacks some readings.
type Part struct {
	Step
	Missing   int
	Cadence   time.Duration
	Aggregate window.Aggregate // any but Last
	Amount    bool             // readings are never negative, and vary more the larger they are
	Level     float64          // the share of true values that the interval should hold
	Earlier   iter.Seq[Step]   // the sensor's steps that are whole or mostly so, the newest first
}

// Share returns the share of the step's readings that are missing.
func (p Part) Share() float64 { return float64(p.Missing) / float64(len(p.Values)+p.Missing) }

// Alone completes the step from the sensor's own readings.
func (p Part) Alone() imputer.Estimate {
	width, _ := p.halfWidth()
	return p.around(0, width, width)
}

// With completes the step with the help of an estimate of all of it, which was made without its readings.
func (p Part) With(whole imputer.Estimate) imputer.Estimate {
	below, above := whole.Value-whole.Lower, whole.Upper-whole.Value
	if p.Aggregate == window.CircularMean {
		below, above = angle.Normal(below), angle.Normal(above)
	}
	own, compared := p.halfWidth()
	other := (below + above) / 2
	weight := p.Share() // of the estimate. So an amount gains the missing share of it, and totals have no bias.
	if !compared {
		own = max(own, other)
	} else if !p.Amount && own+other > 0 {
		weight = own * own / (own*own + other*other)
	}
	blend := func(width float64) float64 {
		a, b := (1-weight)*own, weight*width
		if p.Amount {
			return math.Hypot(a, b)
		}
		return math.Sqrt(a*a + b*b + 2*correlation*a*b)
	}
	return p.around(weight*p.difference(whole.Value, p.extrapolated()), blend(below), blend(above))
}

func (p Part) extrapolated() float64 {
	return Extrapolate(p.Aggregate, p.Aggregate.Of(p.Values), len(p.Values), p.Missing)
}

// around returns the extrapolated value plus a shift, with an interval of the given widths.
// Neither contradicts the readings that are there.
func (p Part) around(shift, below, above float64) imputer.Estimate {
	v := p.extrapolated() + shift
	if p.Aggregate == window.CircularMean {
		const widest = angle.Circle/2 - 0.01 // so that the ends of the arc do not meet
		return imputer.Estimate{Value: angle.Normal(v), Lower: angle.Normal(v - min(below, widest)), Upper: angle.Normal(v + min(above, widest)), Method: Method}
	}
	least, greatest := p.Range()
	clip := func(v float64) float64 { return min(max(v, least), greatest) }
	return imputer.Estimate{Value: clip(v), Lower: clip(v - below), Upper: clip(clip(v) + above), Method: Method}
}

// Range returns the least and the greatest value that the whole step can have.
func (p Part) Range() (least, greatest float64) {
	least, greatest = math.Inf(-1), math.Inf(1)
	switch v := p.Aggregate.Of(p.Values); {
	case p.Aggregate == window.Min:
		greatest = v
		if p.Amount {
			least = 0
		}
	case p.Aggregate == window.Max, p.Aggregate == window.Sum && p.Amount:
		least = v
	case p.Amount:
		least = v * (1 - p.Share())
	}
	return least, greatest
}

func (p Part) difference(a, b float64) float64 {
	if p.Aggregate == window.CircularMean {
		return angle.Turn(b, a)
	}
	return a - b
}

// activity is a measure of some readings that grows with the error of extrapolating them.
func (p Part) activity(values []float64) float64 {
	var least, greatest float64
	for _, v := range values {
		d := p.difference(v, values[0])
		least, greatest = min(least, d), max(greatest, d)
	}
	if p.Amount {
		return greatest - least + window.Mean.Of(values)
	}
	return greatest - least
}

// halfWidth returns how far the whole step's value may be from the extrapolated one. It is a conformal quantile
// of the errors at earlier steps, each scaled by its activity. With too few of those, it is a cautious guess.
func (p Part) halfWidth() (width float64, compared bool) {
	activity := p.activity(p.Values)
	errs, activities := p.comparisons(activity > 0)
	rank := int(math.Ceil(float64(len(errs)+1) * p.Level))
	if rank > len(errs) {
		// The mean of the missing readings is taken to be within twice the activity of that of the others.
		switch p.Aggregate {
		case window.Sum:
			return 2 * activity * float64(p.Missing), false
		case window.Min, window.Max:
			return 2 * activity, false
		}
		return 2 * activity * p.Share(), false
	}
	// Half the usual activity is added to each, since a few readings can agree by chance.
	floor := window.Mean.Of(activities) / 2
	if activity == 0 {
		floor = 1
	}
	for n := range errs {
		errs[n] /= activities[n] + floor
	}
	slices.Sort(errs)
	return errs[rank-1] * (activity + floor), true
}

// comparisons leaves out of earlier steps the readings that are missing from this one, and returns the absolute errors that
// this causes, and the activities. It takes only steps that then are active or not as this one is, such as the wet ones.
func (p Part) comparisons(active bool) (errs, activities []float64) {
	present := map[time.Duration]bool{}
	phase := p.Times[0].Sub(p.Start) % p.Cadence
	slot := func(s Step, t time.Time) time.Duration { return (t.Sub(s.Start) - phase).Round(p.Cadence) }
	for _, t := range p.Times {
		present[slot(p.Step, t)] = true
	}
	var kept []float64
	for s := range p.Earlier {
		kept = kept[:0]
		for n, t := range s.Times {
			if present[slot(s, t)] {
				kept = append(kept, s.Values[n])
			}
		}
		if len(kept) == 0 || len(kept) == len(s.Values) || p.activity(kept) > 0 != active {
			continue
		}
		guess := Extrapolate(p.Aggregate, p.Aggregate.Of(kept), len(kept), len(s.Values)-len(kept))
		errs, activities = append(errs, math.Abs(p.difference(p.Aggregate.Of(s.Values), guess))), append(activities, p.activity(kept))
		if len(errs) == maxComparisons {
			break
		}
	}
	return errs, activities
}
