package engine

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"

	"ekmcd/imputer"
	"ekmcd/internal/sensor"
	"ekmcd/storage"
)

// A Store is where a network's points are.
type Store interface {
	// Read returns a measurement's points from one step to another, with all their fields, in time order.
	// An empty id is every sensor. Its error is [ErrUnreadable] if waiting will not help.
	Read(ctx context.Context, measurement, id string, first, last int64) ([]storage.Point, error)
	// Write returns when the points are stored.
	Write(ctx context.Context, points []storage.Point) error
}

// The reasons why [Driver.RewriteExcluded] leaves steps as they are. The driver can go on after these.
var (
	ErrUnreadable = errors.New("the stored points cannot be read")
	ErrNotKept    = errors.New("storage has not kept the copies of the readings")
)

// HasStepsToRewrite reports whether exclusions have changed since the stored points last agreed with them.
func (d *Driver) HasStepsToRewrite() bool {
	for i := range d.engine.sensors {
		if s := &d.engine.sensors[i]; s.toRewrite != nil && !s.Foreign {
			return true
		}
	}
	return false
}

// CheckExcluded has [Driver.RewriteExcluded] look at a sensor's points from a step on. It is for an engine
// without a checkpoint, which cannot know what was excluded before.
func (d *Driver) CheckExcluded(id string, from int64) {
	if i, listed := d.engine.indices[id]; listed {
		s := &d.engine.sensors[i]
		s.toRewrite = sensor.Merge(append(s.toRewrite, sensor.Span{First: from, Last: sensor.NoEnd}))
	}
}

// RewriteExcluded makes the stored points agree with the exclusions where those have changed, however long ago
// that is. It must be called before the next reading, since a revision would overwrite readings that have no copy yet.
//
// It can be interrupted anywhere and repeated, also with other exclusions, if a checkpoint was saved before it:
// a reading is copied before it is overwritten, and no copy is ever removed.
func (d *Driver) RewriteExcluded(ctx context.Context, store Store) (incomplete error) {
	e, r := d.engine, rewriter{Driver: d, store: store}
	for i := range e.sensors {
		var left sensor.Spans
		for _, span := range e.sensors[i].toRewrite {
			if e.sensors[i].Foreign {
				break
			}
			err := r.rewrite(ctx, i, span)
			if errors.Is(err, ErrUnreadable) || errors.Is(err, ErrNotKept) {
				left, incomplete = append(left, span), err
			} else if err != nil {
				return err
			}
		}
		e.sensors[i].toRewrite = left
	}
	e.dropExcessModels()
	return incomplete
}

// A rewriter is one call of [Driver.RewriteExcluded].
type rewriter struct {
	*Driver
	store Store

	inputSteps sensor.Span     // that were last read for all sensors; many rows often have the same period
	inputs     []storage.Point // of those steps
}

// A storedStep is what is known of one sensor at one step.
type storedStep struct {
	step     int64
	excluded bool
	point    *storage.Point // in the series, or nil
	reading  *storage.Point // as measured, wherever it is; or nil
	copied   bool           // the reading is in the measurement of the excluded ones
}

// believed reports whether the step has a reading that belongs in the series.
func (s storedStep) believed() bool { return s.reading != nil && !s.excluded }

// agrees reports whether the series has the right sort of point at the step.
func (s storedStep) agrees() bool {
	switch {
	case s.believed():
		return s.point == s.reading
	case s.point == nil:
		return s.reading == nil || s.copied // an estimate is still to come, or max_gap has left it out
	}
	return s.point != s.reading && s.point.Excluded == s.excluded
}

// isReading reports whether a point holds something that its sensor sent.
func isReading(p storage.Point) bool { return !p.Imputed || p.Count > 0 || p.Suspect }

func (r *rewriter) rewrite(ctx context.Context, i int, span sensor.Span) error {
	e := r.engine
	steps, unreadable := r.read(ctx, i, span)
	if unreadable != nil && !errors.Is(unreadable, ErrUnreadable) {
		return unreadable
	}
	inSpan := func(s storedStep) bool { return span.First <= s.step && s.step <= span.Last }
	if !slices.ContainsFunc(steps, func(s storedStep) bool { return inSpan(s) && !s.agrees() }) {
		return unreadable
	}

	copied, err := r.copyReadings(ctx, i, steps, unreadable == nil)
	if err != nil {
		return err
	}
	err = r.estimateGaps(ctx, i, steps, span)
	if err != nil {
		return err
	}
	restored := 0
	for _, s := range steps {
		if inSpan(s) && s.believed() && !s.agrees() {
			e.write(*s.reading, false)
			restored++
		}
	}
	err = r.write(ctx)
	if err != nil {
		return err
	}
	e.counts.Excluded += uint64(copied)
	e.counts.Restored += uint64(restored)
	r.log.Info("stored points rewritten for a change of exclusions", "sensor", e.sensors[i].ID, "excluded", copied, "restored", restored)
	return unreadable
}

func (r *rewriter) write(ctx context.Context) error {
	r.logFailures()
	points := r.engine.points
	r.engine.points = nil
	return r.store.Write(ctx, points)
}

// read returns the steps in and around a span at which a sensor has anything. With [ErrUnreadable], it has only the window's readings.
func (r *rewriter) read(ctx context.Context, i int, span sensor.Span) ([]storedStep, error) {
	e, grid := r.engine, r.engine.settings.Grid
	s, margin := &e.sensors[i], int64(imputer.Reach+e.settings.holdSteps())
	if e.isCounter() { // whose gaps must meet the readings at both ends
		margin = MaxReviseSteps
	}
	first, last := span.First-margin, span.Last+margin
	series, err := r.store.Read(ctx, e.settings.Name, s.ID, first, last)
	var copies []storage.Point
	if err == nil {
		copies, err = r.store.Read(ctx, e.settings.Name+ExcludedSuffix, s.ID, first, last)
	}

	known := map[int64]storedStep{}
	for n, p := range slices.Concat(copies, series) {
		step := grid.Index(p.Time)
		if !grid.Start(step).Equal(p.Time) { // it is from when the network had other steps
			continue
		}
		at := known[step]
		if n >= len(copies) {
			at.point = &p
		}
		if isReading(p) {
			at.reading, at.copied = &p, n < len(copies)
		}
		known[step] = at
	}
	for step := e.now; e.window.Holds(step); step-- {
		at, v := known[step], e.value(i, step)
		if at.reading == nil && first <= step && step <= last && !math.IsNaN(v) && !s.hiddenAt(step) {
			at.reading = new(e.measured(i, grid.Start(step), v))
			known[step] = at
		}
	}

	steps := make([]storedStep, 0, len(known))
	for _, step := range slices.Sorted(maps.Keys(known)) {
		at := known[step]
		at.step, at.excluded = step, e.excluded(i, step)
		steps = append(steps, at)
	}
	return steps, err
}

// copyReadings writes the excluded readings to their own measurement, and returns how many had no copy.
// Storage may reject points for good, so it reads them back if it can.
func (r *rewriter) copyReadings(ctx context.Context, i int, steps []storedStep, readBack bool) (int, error) {
	e := r.engine
	measurement, values := e.settings.Name+ExcludedSuffix, map[int64]float64{}
	for _, s := range steps {
		if s.excluded && s.reading != nil && !s.copied {
			e.writeCopy(*s.reading)
			values[s.step] = s.reading.Value
		}
	}
	copied, err := len(values), r.write(ctx)
	if err != nil || copied == 0 || !readBack {
		return copied, err
	}
	copies, err := r.store.Read(ctx, measurement, e.sensors[i].ID, steps[0].step, steps[len(steps)-1].step)
	for _, p := range copies {
		if step := e.settings.Grid.Index(p.Time); values[step] == p.Value {
			delete(values, step)
		}
	}
	if err == nil && len(values) > 0 {
		err = ErrNotKept
	}
	return copied, err
}
