package engine

import (
	"math"
	"runtime"
	"slices"

	"ekmcd/imputer"
	"ekmcd/internal/audit"
	"ekmcd/internal/parallel"
	"ekmcd/window"
)

const (
	// A file's runs are held back until there are so many, since one step of a small network is too little to share out.
	minRunsPerBatch = 256
	// A batch ends at about so many points. When a whole network returns from an outage, all its revisable steps are due at once.
	maxPointsPerBatch = 1 << 14
	// Fewer runs than this take less time than waking a processor for them.
	minRunsPerWorker = 8
)

// A snapshot is what the estimates of one step's close are made from. It never changes.
type snapshot struct {
	recent imputer.History
	field  *imputer.Field // the fallback, for a sensor without a model
}

func snapshotOf(from *window.History) (h imputer.History) {
	h.Steps, h.Rows = from.Snapshot()
	return h
}

func (e *Engine) snapshot() *snapshot {
	recent := e.recentSnapshot()
	return &snapshot{recent, imputer.NewField(e.network, e.currentSurvey(), recent)}
}

// A run is a range of steps at which a sensor is to be estimated.
type run struct {
	sensor      int
	first, last int64
	early       int   // by how many steps
	ahead       int64 // for a counter, how many steps after last its next reading is; 0 without one
	from        *snapshot
	model       *imputer.Model // nil without one
	level       float64        // of its intervals, as the audit has corrected it
	live        *liveStep      // nil unless the audit takes note of one of its steps
	modelled    []imputer.Estimate
	err         error // the model's panic
}

// planEstimates adds the runs for the step L before the newest, and the early ones for the H steps after that.
func (e *Engine) planEstimates(from *snapshot) {
	// That is one step, unless the lag has been changed or event time has jumped.
	first := max(e.estimated+1, e.now-MaxLag-1)
	if e.settings.Rewrite { // which replaces the early ones
		first = min(first, e.newestComplete())
	}
	e.estimated = max(e.estimated, e.now-e.delay())
	planned := len(e.runs)
	for i := range e.sensors {
		e.addRuns(from, i, first, e.estimated)
	}
	e.markLive(e.runs[planned:], e.estimated)
}

// newestComplete returns the newest step whose ±L window has closed.
func (e *Engine) newestComplete() int64 { return e.now - int64(e.settings.Lag) }

// addRuns adds each run of steps from first to last at which a sensor is wanted. An early step is a run of its own.
func (e *Engine) addRuns(from *snapshot, i int, first, last int64) {
	if e.isCounter() {
		e.addCounterRuns(from, i, first, last)
		return
	}
	for first <= last {
		end := first
		for end <= last && e.wanted(i, end) && (end == first || end <= e.newestComplete()) {
			end++
		}
		if end > first {
			e.addRun(run{sensor: i, first: first, last: end - 1, early: int(first - e.newestComplete()), from: from})
		}
		first = max(end, first+1)
	}
}

// addRun gives a run its sensor's model, and the level that suits the middle of it.
func (e *Engine) addRun(r run) {
	r.model, r.level = e.sensors[r.sensor].model(), e.levelAt(r.sensor, (r.first+r.last)/2)
	e.runs = append(e.runs, r)
	if r.model != nil {
		e.audit.budget.Earn(audit.EstimateCost)
	}
}

// runsCanWait reports whether a file's runs are held back for those of the next steps.
// A run without a model cannot wait, because it changes the state if it fails. Nor can a counter's, which always does.
func (e *Engine) runsCanWait() bool {
	return e.settings.Parallel && !e.isCounter() && len(e.runs) < minRunsPerBatch && !slices.ContainsFunc(e.runs, func(r run) bool { return r.model == nil })
}

// estimateBatch makes the first runs into points. Their models run in parallel: each reads only its snapshot.
func (e *Engine) estimateBatch() {
	n := 0
	for points := int64(0); n < len(e.runs) && points < maxPointsPerBatch; n++ {
		points += e.runs[n].last - e.runs[n].first + 1
	}
	parallel.For(n, min(runtime.GOMAXPROCS(0), n/minRunsPerWorker), func(job int) {
		r := &e.runs[job]
		r.err = contain(r.applyModel)
	})
	for _, r := range e.runs[:n] {
		e.writeRun(r)
	}
	e.runs = slices.Delete(e.runs, 0, n)
}

func (r *run) applyModel() {
	switch {
	case r.model == nil:
	case r.early > 0:
		r.modelled = []imputer.Estimate{r.model.Early(r.from.recent, r.first, r.early, r.level)}
	default:
		r.modelled = r.model.Estimate(r.from.recent, r.first, r.last+r.ahead, r.level)
	}
}

// writeRun writes the model's estimates, or else the fallback's.
func (e *Engine) writeRun(r run) {
	e.fail(r.sensor, "an estimate", r.err)
	e.scoreHidden(r)
	if e.isCounter() {
		e.writeCounterRun(r)
		return
	}
	for step := r.first; step <= r.last; step++ {
		switch v, ok := e.estimateAt(r, step); {
		case e.hasFewReadings(r.sensor, step):
			e.writeIncomplete(r.sensor, step, v, ok)
		case ok:
			e.noteWidth(r, step, v)
			e.writeEstimate(r.sensor, step, v)
		default:
			e.leaveEmpty(r, step)
		}
	}
}

func (e *Engine) estimateAt(r run, step int64) (imputer.Estimate, bool) {
	if r.modelled != nil && finite(r.modelled[step-r.first]) {
		return r.modelled[step-r.first], true
	}
	return e.fallback(r.from.field, r.sensor, step, r.level)
}

// leaveEmpty notes that a step of a run could not be estimated.
func (e *Engine) leaveEmpty(r run, step int64) {
	if !e.settings.Rewrite {
		e.skipped.Set(step, r.sensor, 1)
	} else if len(r.from.recent.Steps) == 0 { // try again until some sensor has reported
		e.lateInputs[step] = len(e.sensors)
	}
}

// fallback returns a sensor's estimate without a model.
func (e *Engine) fallback(field *imputer.Field, i int, step int64, level float64) (v imputer.Estimate, ok bool) {
	e.fail(i, "an estimate", contain(func() { v, ok = field.Estimate(i, step, level) }))
	return v, ok && finite(v)
}

func finite(v imputer.Estimate) bool {
	return math.Abs(v.Value)+math.Abs(v.Lower)+math.Abs(v.Upper) <= math.MaxFloat64
}
