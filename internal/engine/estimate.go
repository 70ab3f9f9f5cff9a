package engine

import (
	"math"
	"slices"

	"ekmcd/imputer"
	"ekmcd/storage"
)

// A revision is a run of steps whose estimates of one sensor are to be made again.
type revision struct {
	Sensor      int
	First, Last int64
	Due         int64
}

// An estimator makes the estimates of one step's close.
type estimator struct {
	*Engine
	recent imputer.History
	field  *imputer.Field
}

func (e *Engine) estimator() estimator {
	steps, rows := e.recent.Snapshot()
	recent := imputer.History{Steps: steps, Rows: rows}
	return estimator{e, recent, imputer.NewField(e.network, e.survey(), recent)}
}

// estimate writes the live estimates for the step L before the newest, and the revisions that are due.
func (e *Engine) estimate() {
	x := e.estimator()

	// That is one step, unless the lag has been changed or event time has leapt.
	first := max(e.Live+1, e.Now-MaxLag-1)
	e.Live = max(e.Live, e.Now-int64(e.Lag))
	for i := range e.Sensors {
		x.fill(i, first, e.Live)
	}
	e.Unsettled = slices.DeleteFunc(e.Unsettled, func(r revision) bool {
		if r.Due <= e.Now && e.settings.Rewrite {
			x.fill(r.Sensor, max(r.First, e.Now-int64(e.settings.Horizon)), min(r.Last, e.Live))
		}
		return r.Due <= e.Now
	})
}

// fill estimates each run of steps from first to last at which a sensor is dark.
func (x estimator) fill(i int, first, last int64) {
	for first <= last {
		end := first
		for end <= last && x.dark(i, end) && !x.givenUp(i, end) {
			end++
		}
		if end > first {
			x.fillRun(i, first, end-1)
		}
		first = end + 1
	}
}

func (x estimator) fillRun(i int, first, last int64) {
	var modelled []imputer.Estimate
	if f := x.Sensors[i].Model; f != nil {
		modelled = f.model.Estimate(x.recent, first, last, x.settings.Level)
	}
	for step := first; step <= last; step++ {
		if modelled != nil && finite(modelled[step-first]) {
			x.writeEstimate(i, step, modelled[step-first])
		} else if v, ok := x.field.Estimate(i, step, x.settings.Level); ok && finite(v) {
			x.writeEstimate(i, step, v)
		}
	}
}

func finite(v imputer.Estimate) bool {
	return math.Abs(v.Value)+math.Abs(v.Lower)+math.Abs(v.Upper) <= math.MaxFloat64
}

func (e *Engine) writeEstimate(i int, step int64, v imputer.Estimate) {
	bound := e.settings.bound
	e.counts.Estimated++
	e.write(storage.Point{
		Sensor: e.Sensors[i].ID, Time: e.Grid.Start(step), Imputed: true, Method: v.Method,
		Value: bound(v.Value), Lower: bound(v.Lower), Upper: bound(v.Upper), Expected: bound(v.Value),
	}, false)
}

// givenUp reports whether a sensor that is dark at a step has been so for longer than MaxGap.
func (e *Engine) givenUp(i int, step int64) bool {
	s := &e.Sensors[i]
	if e.settings.MaxGap == 0 || s.Hidden || !s.Reported {
		return false
	}
	since := s.DarkSince
	for _, r := range e.Unsettled { // gaps that have just ended
		if r.Sensor == i && r.First <= step && step <= r.Last {
			since = min(since, r.First)
		}
	}
	return step-since >= int64(e.Grid.Steps(e.settings.MaxGap))
}

// settleAfter is how many steps after a gap's end it is settled: the sensor's first few readings
// then have their own windows.
func (e *Engine) settleAfter() int64 { return int64(e.Lag) + 3 }

// unsettle has the estimates of a gap that has ended made again, from both of its ends.
func (e *Engine) unsettle(i int, first, last int64) {
	if first <= last {
		e.Unsettled = append(e.Unsettled, revision{i, first, last, e.Now + e.settleAfter()})
	}
}
