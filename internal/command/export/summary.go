package export

import (
	"math"

	"ekmcd/imputer"
	"ekmcd/internal/engine"
	"ekmcd/internal/stats"
	"ekmcd/internal/stored"
	"ekmcd/window"
)

// A Statistic is one figure of a period. It has three columns: its value and its bounds.
type Statistic string

// The statistics.
const (
	Mean Statistic = "mean"
	Sum  Statistic = "sum"
	Min  Statistic = "min"
	Max  Statistic = "max"
	Gain Statistic = "gain"
)

// statisticsOf returns those that mean something for a kind.
func statisticsOf(kind imputer.Kind) []Statistic {
	switch kind {
	case imputer.Counter:
		return []Statistic{Gain}
	case imputer.Direction:
		return []Statistic{Mean}
	default:
		return []Statistic{Mean, Sum, Min, Max}
	}
}

func defaultStatistics(s engine.Settings) []Statistic {
	switch {
	case s.Kind == imputer.Counter, s.Kind == imputer.Direction:
		return statisticsOf(s.Kind)
	case s.Aggregate == window.Sum:
		return []Statistic{Sum, Max}
	}
	return []Statistic{Mean, Min, Max}
}

// A summary is what is kept of one sensor's points in one period.
type summary struct {
	hadPoints bool // in any period
	last      stored.Point

	// These count steps. A counter's step is neither measured nor estimated if its gain is unknown.
	points, known                int64
	estimated, excluded, suspect float64

	values    values
	direction direction
	counter   counter
}

// add takes the point of a step, in a period that starts at the step first.
func (s *summary) add(kind imputer.Kind, step, first int64, p stored.Point) {
	s.hadPoints, s.last = true, p
	s.points++
	s.excluded += stats.Indicator(p.Excluded)
	s.suspect += stats.Indicator(p.Suspect)
	switch kind {
	case imputer.Counter:
		if !s.counter.add(step, first, p) {
			return
		}
	case imputer.Direction:
		s.direction.add(step, p)
	default:
		s.values.add(step, p, kind == imputer.Amount)
	}
	s.known++
	s.estimated += p.EstimatedShare
}

// clear starts the next period.
func (s *summary) clear() {
	*s = summary{hadPoints: s.hadPoints, counter: counter{totals: s.counter.totals}}
}

func (s *summary) statistic(kind imputer.Kind, which Statistic) interval {
	switch {
	case s.known == 0:
		return unknown
	case kind == imputer.Counter:
		return s.counter.gain()
	case kind == imputer.Direction:
		return s.direction.mean()
	case which == Min:
		return s.values.least
	case which == Max:
		return s.values.greatest
	}
	sum, n := s.values.total(), float64(s.known)
	if which == Sum {
		return sum
	}
	return interval{sum.value / n, sum.lower / n, sum.upper / n}
}

// values summarise a quantity that lies on a line.
type values struct {
	started         bool
	sum, magnitude  float64  // of the values, and of their absolute values
	below, above    errorSum // apart, since an interval need not be symmetric
	least, greatest interval
	// perhapsNone sums the estimates of an amount whose intervals reach 0. In a dry spell they are all too
	// high together, so they add nothing to the lower bound.
	perhapsNone float64
}

func (v *values) add(step int64, p stored.Point, amount bool) {
	own := interval{p.Value, min(p.Lower, p.Value), max(p.Upper, p.Value)}
	if !v.started {
		v.started, v.least, v.greatest = true, own, own
	}
	v.sum, v.magnitude = v.sum+p.Value, v.magnitude+math.Abs(p.Value)
	if own.lower < own.upper {
		v.above.add(step, own.upper-own.value)
		if amount && own.lower == 0 {
			v.perhapsNone += own.value
		} else {
			v.below.add(step, own.value-own.lower)
		}
	}
	v.least = interval{min(v.least.value, own.value), min(v.least.lower, own.lower), min(v.least.upper, own.upper)}
	v.greatest = interval{max(v.greatest.value, own.value), max(v.greatest.lower, own.lower), max(v.greatest.upper, own.upper)}
}

func (v *values) total() interval {
	sum := withoutNoise(v.sum, v.magnitude)
	return interval{sum, withoutNoise(sum-v.perhapsNone-v.below.size(), v.magnitude), withoutNoise(sum+v.above.size(), v.magnitude)}
}

// withoutNoise returns 0 for what rounding has left of a sum of numbers that cancel out.
func withoutNoise(sum, magnitude float64) float64 {
	const noise = 1e-13 // a few hundred roundings
	if math.Abs(sum) < noise*magnitude {
		return 0
	}
	return sum
}
