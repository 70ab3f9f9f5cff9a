package engine

import (
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"ekmcd/imputer"
	"ekmcd/storage"
)

// An estimator makes the estimates of one step's close.
type estimator struct {
	*Engine
	recent imputer.History
	field  *imputer.Field
}

// A run is of steps at which a sensor is to be estimated.
type run struct {
	sensor      int
	first, last int64
	early       int // by how many steps
	of          *estimator
	model       *imputer.Model // nil without one
	modelled    []imputer.Estimate
}

func (e *Engine) estimator() *estimator {
	steps, rows := e.recent.Snapshot()
	recent := imputer.History{Steps: steps, Rows: rows}
	return &estimator{Engine: e, recent: recent, field: imputer.NewField(e.network, e.survey(), recent)}
}

// plan notes the runs of the live estimates for the step L before the newest, of the early ones
// for the H steps after that, and of the revisions that are due.
func (e *Engine) plan() {
	x := e.estimator()

	// That is one step, unless the lag has been changed or event time has leapt.
	first := max(e.Live+1, e.Now-MaxLag-1)
	if e.settings.Rewrite { // which replaces the early ones
		first = min(first, e.whole())
	}
	e.Live = max(e.Live, e.Now-e.delay())
	for i := range e.Sensors {
		x.fill(i, first, e.Live)
	}
	if e.settings.Rewrite {
		x.settle()
		x.redoBackfilled()
	}
}

// runsCanWait reports whether a file's runs are held back for those of the next steps, since one step of a
// small network is too little to share out. What has no model cannot wait: its failure changes the state.
func (e *Engine) runsCanWait() bool {
	const enough = 256
	return e.settings.Parallel && len(e.runs) < enough && !slices.ContainsFunc(e.runs, func(r run) bool { return r.model == nil })
}

// writeSomeRuns makes the first runs into points. It stops at about mostPoints, since the end of a
// blackout revises the whole horizon of every sensor at once.
func (e *Engine) writeSomeRuns() {
	const mostPoints = 1 << 14
	n := 0
	for points := int64(0); n < len(e.runs) && points < mostPoints; n++ {
		points += e.runs[n].last - e.runs[n].first + 1
	}
	askModels(e.runs[:n], e.settings.Level)
	for _, r := range e.runs[:n] {
		r.of.writeRun(r)
	}
	e.runs = slices.Delete(e.runs, 0, n)
}

// whole returns the newest step whose window is.
func (e *Engine) whole() int64 { return e.Now - int64(e.Lag) }

// fill notes each run of steps from first to last at which a sensor is wanted. An early step is a run of its own.
func (x *estimator) fill(i int, first, last int64) {
	for first <= last {
		end := first
		for end <= last && x.wanted(i, end) && (end == first || end <= x.whole()) {
			end++
		}
		if end > first {
			r := run{sensor: i, first: first, last: end - 1, early: int(first - x.whole()), of: x}
			if f := x.Sensors[i].Model; f != nil {
				r.model = f.model
			}
			x.runs = append(x.runs, r)
		}
		first = max(end, first+1)
	}
}

// askModels spreads the runs over the processors. Each is a pure function of the recent steps.
func askModels(runs []run, level float64) {
	const runsPerCore = 8 // fewer take less time than waking one
	var next atomic.Int64
	work := func() {
		for n := next.Add(1) - 1; n < int64(len(runs)); n = next.Add(1) - 1 {
			runs[n].ask(level)
		}
	}
	var others sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(runs)/runsPerCore) - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
}

func (r *run) ask(level float64) {
	switch {
	case r.model == nil:
	case r.early > 0:
		r.modelled = []imputer.Estimate{r.model.Early(r.of.recent, r.first, r.early, level)}
	default:
		r.modelled = r.model.Estimate(r.of.recent, r.first, r.last, level)
	}
}

func (x *estimator) writeRun(r run) {
	for i, step := r.sensor, r.first; step <= r.last; step++ {
		if r.modelled != nil && finite(r.modelled[step-r.first]) {
			x.writeEstimate(i, step, r.modelled[step-r.first])
		} else if v, ok := x.field.Estimate(i, step, x.settings.Level); ok && finite(v) {
			x.writeEstimate(i, step, v)
		} else if !x.settings.Rewrite {
			x.blank.Set(step, i, 1)
		} else if len(x.recent.Steps) == 0 { // try again until some sensor has reported
			x.Backfilled[step] = len(x.Sensors)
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
		Sensor: e.Sensors[i].ID, Time: e.Grid.Start(step), Imputed: true, Method: v.Method, Levels: v.Levels,
		Value: bound(v.Value), Lower: bound(v.Lower), Upper: bound(v.Upper), Expected: bound(v.Value),
	}, false)
}

// giveUp leaves the newest step blank for the sensors that have been dark for longer than MaxGap.
func (e *Engine) giveUp() {
	if e.settings.MaxGap == 0 {
		return
	}
	for i := range e.Sensors {
		if s := &e.Sensors[i]; s.Reported && !s.Hidden && e.Now-s.DarkSince >= e.maxGap() && e.dark(i, e.Now) {
			e.blank.Set(e.Now, i, 1)
		}
	}
}

func (e *Engine) maxGap() int64 { return int64(e.Grid.Steps(e.settings.MaxGap)) }
