package engine

import (
	"context"
	"errors"
	"math"
	"slices"

	"ekmcd/imputer"
	"ekmcd/internal/meter"
	"ekmcd/internal/sensor"
	"ekmcd/storage"
	"ekmcd/window"
)

const (
	// A stored gap is estimated in pieces, for each of which every sensor's points are read.
	maxCellsPerPiece = 500_000
	maxStepsPerPiece = 1000

	// noMethod is the method of an excluded step that nothing can be estimated from.
	noMethod = "none"
)

// estimateGaps writes new estimates for each of a sensor's stored gaps that lies in or beside a span.
func (r *rewriter) estimateGaps(ctx context.Context, i int, steps []storedStep, span sensor.Span) error {
	e := r.engine
	if !slices.ContainsFunc(steps, func(s storedStep) bool { return s.reading != nil }) {
		for _, s := range steps { // as for a hidden or virtual sensor: no estimate has come from a reading
			if !s.agrees() {
				s.point.Excluded = s.excluded
				e.points = append(e.points, *s.point)
			}
		}
		return nil
	}
	for from := 0; from < len(steps); from++ {
		if steps[from].believed() {
			continue
		}
		to := from + 1
		for to < len(steps) && !steps[to].believed() && steps[to].step == steps[to-1].step+1 {
			to++
		}
		if steps[from].step <= span.Last+1 && span.First-1 <= steps[to-1].step {
			err := r.estimateGap(ctx, i, steps, from, to)
			if err != nil {
				return err
			}
		}
		from = to - 1
	}
	return nil
}

// estimateGap writes the estimates of steps[from:to], which follow each other.
func (r *rewriter) estimateGap(ctx context.Context, i int, steps []storedStep, from, to int) error {
	e := r.engine
	first, last := steps[from].step, steps[to-1].step
	var before *storedStep // the last reading
	for n := from - 1; n >= 0 && before == nil; n-- {
		if steps[n].believed() {
			before = &steps[n]
		}
	}
	next, through := math.NaN(), last
	if e.isCounter() && to < len(steps) && steps[to].step == last+1 {
		next, through = steps[to].reading.Value, last+1
	}
	estimates, err := r.estimates(ctx, i, steps, first, through)
	if err != nil {
		return err
	}
	if e.isCounter() {
		estimates = e.storedTotals(i, before, meter.Gap{First: first, Last: last, Gains: estimates, Next: next})
	}

	standing, unestimated := before != nil && !before.reading.Suspect, 0
	for n, s := range steps[from:to] {
		standing = standing && !s.excluded && s.step-before.step <= int64(e.settings.Hold/e.settings.Grid.Step)
		switch v := estimates[n]; {
		case s.point == nil && s.agrees():
		case standing:
			e.writeHeld(i, s.step, before.reading.Value)
		case v.Method == noMethod: // a point cannot be deleted, and must not stay measured
			kept := s.point
			if kept == nil {
				kept = s.reading
			}
			e.writeEstimate(i, s.step, imputer.Estimate{Value: kept.Value, Lower: kept.Value, Upper: kept.Value, Method: noMethod})
			unestimated++
		default:
			e.writeEstimate(i, s.step, v)
		}
	}
	if unestimated > 0 {
		r.log.Warn("no other reading is known to estimate excluded steps from; they keep their values, with the method none",
			"sensor", e.sensors[i].ID, "from", e.settings.Grid.Start(first), "steps", unestimated)
	}
	return nil
}

// storedTotals makes a counter's gains into totals. As in writeCounterRun, its last rate stands in for a gain without an estimate.
func (e *Engine) storedTotals(i int, before *storedStep, gap meter.Gap) []imputer.Estimate {
	m := &e.sensors[i].meter
	if before != nil {
		m.Readings.Set(meter.Total{Step: before.step, Value: before.reading.Value})
	}
	for n, gain := range gap.Gains {
		if gain.Method == noMethod {
			gap.Gains[n] = lastRate(m, gap.First)
		}
	}
	return m.Fill(gap)
}

// estimates returns one for each step from first to last. Its method is noMethod where there is none.
func (r *rewriter) estimates(ctx context.Context, i int, own []storedStep, first, last int64) (all []imputer.Estimate, err error) {
	e := r.engine
	model, err := r.model(ctx, i)
	if err != nil {
		return nil, err
	}
	var fromHistory *imputer.Field
	length := int64(min(max(maxCellsPerPiece/len(e.sensors), imputer.Reach), maxStepsPerPiece))
	for ; first <= last; first += length {
		piece := run{sensor: i, first: first, last: min(first+length-1, last), model: model, level: e.settings.Level}
		piece.from, err = r.snapshotAround(ctx, piece, own)
		if err != nil {
			return nil, err
		}
		e.fail(i, "an estimate", contain(piece.applyModel))
		for step := piece.first; step <= piece.last; step++ {
			v, ok := e.estimateAt(piece, step)
			if !ok { // nothing is stored near it
				if fromHistory == nil {
					fromHistory = imputer.NewField(e.network, e.currentSurvey(), e.trainingSnapshot())
				}
				v, ok = e.fallback(fromHistory, i, step, piece.level)
			}
			if !ok {
				v = imputer.Estimate{Method: noMethod}
			}
			all = append(all, v)
		}
	}
	return all, nil
}

// model returns a sensor's model, or nil if it cannot have one. One that is fitted here stays in service, for the revisions.
func (r *rewriter) model(ctx context.Context, i int) (*imputer.Model, error) {
	e, s := r.engine, &r.engine.sensors[i]
	err := r.collectFits(ctx, (*fit).isSurvey)
	if err != nil || s.modelFit != nil || !e.currentSurvey().CanFit(i) {
		return s.model(), err
	}
	if !s.fitting {
		e.requestModel(false, e.trainingSnapshot(), imputer.Brief{Target: i, Absent: e.absent()})
		r.startFits()
	}
	f := e.pending[slices.IndexFunc(e.pending, func(f *fit) bool { return f.sensor == i && !f.audit })]
	err = r.await(ctx, f)
	if err != nil {
		return nil, err
	}
	e.putInService(f)
	s.lastNeeded = e.now
	return s.model(), nil
}

// snapshotAround returns what a run is estimated from: the engine's recent steps if they hold it, and otherwise the stored ones.
func (r *rewriter) snapshotAround(ctx context.Context, piece run, own []storedStep) (*snapshot, error) {
	e := r.engine
	if e.window.Holds(piece.first) && e.window.Holds(piece.last) {
		return e.snapshot(), nil
	}
	around := sensor.Span{First: piece.first - imputer.Reach, Last: piece.last + imputer.Reach}
	if around != r.inputSteps {
		points, err := r.store.Read(ctx, e.settings.Name, "", around.First, around.Last)
		if err != nil && !errors.Is(err, ErrUnreadable) {
			return nil, err
		}
		r.inputSteps, r.inputs = around, points
	}

	values := make([]meter.Totals, len(e.sensors))
	add := func(j int, step int64, p storage.Point) {
		if !p.Suspect && !e.excluded(j, step) && (!p.Imputed || p.Method == "held") {
			values[j] = append(values[j], meter.Total{Step: step, Value: p.Value})
		}
	}
	for _, p := range r.inputs {
		if j, listed := e.indices[p.Sensor]; listed && j != piece.sensor {
			add(j, e.settings.Grid.Index(p.Time), p)
		}
	}
	for _, s := range own { // which has the readings that are about to be restored
		if s.reading != nil && around.First <= s.step && s.step <= around.Last {
			add(piece.sensor, s.step, *s.reading)
		}
	}
	inputs := window.NewHistory(math.MaxInt)
	for j, series := range values {
		for _, v := range series {
			if e.isCounter() {
				v.Value = series.Gain(v.Step)
			}
			inputs.Set(v.Step, j, v.Value)
		}
	}
	recent := e.withUsed(inputs, func(u *usedSeries) *window.History { return u.history })
	return &snapshot{recent, imputer.NewField(e.network, e.currentSurvey(), recent)}, nil
}
