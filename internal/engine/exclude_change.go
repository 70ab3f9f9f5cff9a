package engine

import (
	"maps"
	"math"
	"slices"

	"ekmcd/imputer"
	"ekmcd/internal/meter"
	"ekmcd/internal/sensor"
	"ekmcd/internal/stateformat"
	"ekmcd/window"
)

// takeExclusions gives each sensor in service its excluded steps, and returns those that have changed, by sensor.
// A retired sensor keeps what it had, since its rows leave the file with it.
func (e *Engine) takeExclusions() map[int]sensor.Spans {
	changes := map[int]sensor.Spans{}
	for id, i := range e.indices {
		s, excluded := &e.sensors[i], e.settings.Exclusions.Spans(id, e.settings.Grid)
		if changed := excluded.Difference(s.excluded); changed != nil {
			changes[i], s.excluded = changed, excluded
			s.toRewrite = sensor.Merge(slices.Concat(s.toRewrite, changed))
		}
	}
	return changes
}

// logExclusions says whose exclusion begins or ends with the newest step.
func (d *Driver) logExclusions() {
	e := d.engine
	for i := range e.sensors {
		s := &e.sensors[i]
		if s.excluded == nil || s.Foreign || s.retired {
			continue
		}
		if x := e.currentExclusion(i); x != nil && !s.loggedExcluded {
			d.log.Info("a sensor is excluded", "sensor", s.ID, "step", e.settings.Grid.Start(e.now), "reason", x.Reason)
		} else if x == nil && e.excluded(i, e.now-1) {
			d.log.Info("a sensor is no longer excluded", "sensor", s.ID, "step", e.settings.Grid.Start(e.now))
		}
		s.loggedExcluded = e.excluded(i, e.now)
	}
}

// applyExclusions makes all that the engine remembers agree with the exclusions, after some have changed.
func (e *Engine) applyExclusions(changes map[int]sensor.Spans) {
	relearn := e.sortUsedHistories()
	var steps []int64
	if len(changes) > 0 {
		steps = allSteps(e.history, e.withheld)
	}
	for _, i := range slices.Sorted(maps.Keys(changes)) {
		moved := sortHistory(e.history, e.withheld, steps, i, e.spoilt(i))
		if len(moved) > 0 {
			relearn[i] = true
		}
		if !e.started || changes[i][0].First > e.now {
			continue
		}
		if e.correctRecent(i, changes[i]) || slices.ContainsFunc(moved, func(step int64) bool { return step >= e.firstStep() }) {
			e.monitor.Forget(i)
			e.forgetAudit() // it has compared estimates with these readings, and cannot take single outcomes back
		}
		e.correctGap(i)
	}
	if len(relearn) > 0 && e.serial > 0 {
		e.relearn(relearn)
	}
}

// allSteps returns the steps of a history and of what is withheld from it, in order.
func allSteps(history, withheld *window.History) []int64 {
	steps := slices.Concat(snapshotOf(history).Steps, snapshotOf(withheld).Steps)
	slices.Sort(steps)
	return slices.Compact(steps)
}

// sortHistory withholds a sensor's values that are spoilt, and gives the others back. It returns the steps of those that moved.
func sortHistory(history, withheld *window.History, steps []int64, i int, spoilt func(step int64, v float64) bool) (moved []int64) {
	for _, step := range steps {
		from, to := history, withheld
		if !history.Has(step, i) {
			from, to = withheld, history
		}
		if v := from.Value(step, i); !math.IsNaN(v) && spoilt(step, v) == (from == history) {
			move(from, to, step, i)
			moved = append(moved, step)
		}
	}
	return moved
}

// spoilt returns a test of whether a sensor's value in the history comes from an excluded reading.
// It must be given the steps in order, since a held value repeats an earlier one.
func (e *Engine) spoilt(i int) func(step int64, v float64) bool {
	repeated, until := math.NaN(), int64(longAgo)
	return func(step int64, v float64) bool {
		if spoils(e.sensors[i].excluded, e.settings.Kind, step) {
			repeated, until = v, step+int64(e.settings.holdSteps())
			return true
		}
		if v != repeated {
			until = longAgo
		}
		return step <= until
	}
}

// sortUsedHistories is sortHistory for the other quantities. It returns the sensors at whose sites a value has moved.
func (e *Engine) sortUsedHistories() (changed map[int]bool) {
	changed = map[int]bool{}
	for _, u := range e.used {
		u.excluded = map[int]sensor.Spans{}
		for id, i := range e.indices {
			if u.Exclusions != nil && (*u.Exclusions)[id] != nil {
				u.excluded[i] = u.Exclusions.Spans(id, e.settings.Grid)
			}
		}
		if len(u.excluded) == 0 && u.withheld.Len() == 0 {
			continue
		}
		steps := allSteps(u.history, u.withheld)
		for _, i := range u.withExclusions() {
			spoilt := func(step int64, _ float64) bool { return spoils(u.excluded[i], u.Kind, step) }
			for _, step := range sortHistory(u.history, u.withheld, steps, i, spoilt) {
				changed[i] = true
				if e.started && step <= e.now {
					u.recent.Set(step, i, u.history.Value(step, i))
				}
			}
		}
		for _, step := range snapshotOf(u.recent).Steps { // a fixed history has none of them
			u.withholdAll(step)
		}
	}
	return changed
}

// withExclusions returns the sensors that have an exclusion, or a value that one has withheld.
func (u *usedSeries) withExclusions() []int {
	sensors := maps.Clone(u.excluded)
	for _, row := range snapshotOf(u.withheld).Rows {
		for i, v := range row {
			if !math.IsNaN(float64(v)) {
				sensors[i] = nil
			}
		}
	}
	return slices.Sorted(maps.Keys(sensors))
}

// correctRecent sets a sensor's inputs anew where its exclusions have changed, and reports whether any came or went.
// All estimates at such a step are made again, if it is revisable.
func (e *Engine) correctRecent(i int, changed sensor.Spans) (some bool) {
	oldest := e.now - int64(e.settings.window().Horizon+2*imputer.Reach)
	if steps := snapshotOf(e.recent).Steps; len(steps) > 0 {
		oldest = max(oldest, steps[0])
	}
	hold := int64(e.settings.holdSteps())
	for _, span := range changed {
		for step := max(span.First, oldest); step <= min(span.Last+max(hold, 1), e.now); step++ {
			if !spoils(changed, e.settings.Kind, step) && !e.held(i, step) {
				continue
			}
			had := e.recent.Has(step, i)
			e.recent.Set(step, i, e.soundInput(i, step))
			if had == e.recent.Has(step, i) {
				continue
			}
			some = true
			if e.settings.Rewrite && e.oldestRevisable() <= step && step <= e.estimated {
				e.lateInputs[step] = len(e.sensors)
			}
		}
		for step := max(span.First-hold, oldest); hold > 0 && step <= min(span.Last+hold, e.now); step++ {
			if !math.IsNaN(e.reading(i, step)) {
				e.holdLate(i, step)
			}
		}
	}
	return some
}

// soundInput returns what estimates may use of a sensor at a closed step, or NaN.
func (e *Engine) soundInput(i int, step int64) float64 {
	v := e.history.Value(step, i)
	if e.window.Holds(step) {
		v = e.input(i, step, e.reading(i, step))
	}
	if math.IsNaN(v) || e.sensors[i].hiddenAt(step) || e.currentSurvey().Distrusts(i, step) || e.screenLate(i, step, v) {
		return math.NaN()
	}
	return v
}

// correctGap finds anew since when a sensor has been dark and, for a counter, the totals that its gaps go on from.
func (e *Engine) correctGap(i int) {
	s := &e.sensors[i]
	if span, ok := s.excluded.Next(s.darkSince - 1); ok && span.First < s.darkSince {
		s.darkSince = max(span.First, s.roles[len(s.roles)-1].from)
	}
	s.meter.Readings = e.believedTotals(i, s.meter.Readings)
	for step := e.now; e.window.Holds(step); step-- {
		v := e.visibleTotal(i, step)
		if math.IsNaN(v) {
			continue
		}
		s.darkSince, s.stepsUnused = max(s.darkSince, step+1), min(s.stepsUnused, int(e.now-step))
		if e.isCounter() && step < e.now && math.IsNaN(e.visibleTotal(i, step+1)) {
			s.meter.Readings.Set(meter.Total{Step: step, Value: v})
		}
	}
}

// relearn drops the models that were fitted on some sensors' values, and asks for a survey that is in service from the next step.
func (e *Engine) relearn(sensors map[int]bool) {
	outdated := func(f *fit) bool {
		if f == nil || f.empty {
			return false
		}
		inputs, _ := f.model.Inputs()
		return sensors[f.sensor] || slices.ContainsFunc(inputs, func(j int) bool { return sensors[j] })
	}
	e.pending = slices.DeleteFunc(e.pending, (*fit).isSurvey)
	for i := range e.sensors {
		s := &e.sensors[i]
		own := func(f *fit) bool { return f.sensor == i }
		if outdated(s.modelFit) || outdated(s.auditFit) || slices.ContainsFunc(e.pending, func(f *fit) bool { return own(f) && outdated(f) }) {
			s.dropModel()
			s.auditFit, e.pending = nil, slices.DeleteFunc(e.pending, own)
		}
	}
	e.surveyOutdated = true
	switch {
	case e.history.Len() < imputer.MinSurvey:
	case e.started:
		e.requestSurvey(e.now)
	default:
		e.requestSurvey(longAgo)
	}
}

func (e *Engine) saveExclusions() (saved []stateformat.ExcludedV2) {
	save := func(spans sensor.Spans) (saved []stateformat.SpanV2) {
		for _, s := range spans {
			saved = append(saved, stateformat.SpanV2{First: s.First, Last: s.Last})
		}
		return saved
	}
	for i := range e.sensors {
		if s := &e.sensors[i]; s.excluded != nil || s.toRewrite != nil {
			saved = append(saved, stateformat.ExcludedV2{Sensor: s.ID, Steps: save(s.excluded), ToRewrite: save(s.toRewrite)})
		}
	}
	return saved
}

func (e *Engine) loadExclusions(saved []stateformat.ExcludedV2) {
	load := func(saved []stateformat.SpanV2) (spans sensor.Spans) {
		for _, s := range saved {
			spans = append(spans, sensor.Span{First: s.First, Last: s.Last})
		}
		return spans
	}
	byID := map[string]stateformat.ExcludedV2{}
	for _, x := range saved {
		byID[x.Sensor] = x
	}
	for i := range e.sensors {
		s := &e.sensors[i]
		s.excluded, s.toRewrite = load(byID[s.ID].Steps), load(byID[s.ID].ToRewrite)
	}
}
