package engine

import (
	"math"
	"slices"

	"ekmcd/imputer"
	"ekmcd/internal/angle"
	"ekmcd/internal/audit"
	"ekmcd/window"
)

// An auditState is what the audit knows of the network as a whole. The audit changes intervals, and never an estimate.
type auditState struct {
	budget      audit.Budget
	next        int    // the sensor whose turn it is for a trial
	fits        uint64 // how many models it has requested
	trials      audit.Scores
	hidden      audit.Scores // of the hidden sensors, against what they sent
	stored      audit.Scores // of the live estimates of sensors that have reported; they have only widths
	corrections audit.Corrections
}

// A trial is a reporting sensor that is estimated as though its gap had lasted so many steps.
type trial struct {
	sensor int
	gap    int64
}

// auditFigures returns the network's.
func (e *Engine) auditFigures() []audit.Figures {
	a, grid := &e.audit, e.settings.Grid
	return append(a.trials.NetworkFigures(grid, &a.stored, &a.corrections, e.settings.Level), a.hidden.Figures(audit.Hidden, grid)...)
}

// auditFigures returns the sensor's.
func (s *sensorState) auditFigures(grid window.Grid) []audit.Figures {
	if s.Hidden {
		return s.scores.Figures(audit.Hidden, grid)
	}
	return s.scores.Figures(audit.Trials, grid)
}

// forgetAudit drops the audit's figures, corrections and models.
func (e *Engine) forgetAudit() {
	e.audit = auditState{}
	e.pending = slices.DeleteFunc(e.pending, func(f *fit) bool { return f.audit })
	for i := range e.sensors {
		s := &e.sensors[i]
		s.auditFit, s.trials, s.scores = nil, 0, nil
	}
}

// makeTrials makes those of the step whose ±L window has just closed, and learns from their outcomes.
func (e *Engine) makeTrials(from *snapshot) {
	step := e.now - e.delay()
	if !e.settings.Audit || step < e.firstStep() || step > e.end {
		return
	}
	trials := e.chooseTrials(step)
	if len(trials) == 0 {
		return
	}
	recent := e.trialRows.withGaps(from.recent, trials, step)
	without := &snapshot{recent, imputer.NewField(e.network, e.currentSurvey(), recent)}
	idw := e.idwField(recent, step)
	var tried, missed [audit.Ages]float64
	for _, t := range trials {
		age := audit.AgeOf(t.gap)
		r := run{
			sensor: t.sensor, first: step, last: step, early: int(step - e.newestComplete()), from: without,
			model: e.sensors[t.sensor].auditModel(), level: e.audit.corrections.Level(age, e.settings.Level),
		}
		e.fail(t.sensor, "an estimate", contain(r.applyModel))
		if o, ok := e.compare(r, step, idw, e.recent.Value(step, t.sensor)); ok {
			e.audit.trials[age].Add(step, o)
			e.sensors[t.sensor].score(age).Add(step, o)
			tried[age]++
			if !o.Covered {
				missed[age]++
			}
		}
	}
	for age := range audit.Age(audit.Ages) {
		if tried[age] > 0 {
			e.audit.corrections.Learn(age, e.settings.Level, missed[age]/tried[age])
		}
	}
}

// chooseTrials lets the sensors that can be tried take turns, as far as the budget allows.
// Most copy the gap of a sensor that is dark now, since those are the intervals to correct.
func (e *Engine) chooseTrials(step int64) (trials []trial) {
	var able, dark []int
	most := 1 + len(e.indices)/trialShare
	for n := range e.sensors {
		switch i := (e.audit.next + n) % len(e.sensors); {
		case len(able) < most && e.canTry(i, step):
			able = append(able, i)
		case e.sensors[i].reported && e.wanted(i, step):
			dark = append(dark, i)
		}
	}
	for _, i := range able[:e.audit.budget.SpendTrials(len(able))] {
		s := &e.sensors[i]
		turn := s.trials + uint64(i)
		var gap int64
		switch {
		case len(dark) == 0:
			gap = audit.Gap(turn)
		case turn%ownGapEvery == 0:
			gap = audit.Gap(turn / ownGapEvery)
		default:
			gap = e.gapAt(dark[int(audit.Spread(turn)*float64(len(dark)))], step)
		}
		trials = append(trials, trial{i, gap})
		s.trials++
		e.audit.next = i + 1
	}
	return trials
}

const (
	// At most one in trialShare of the sensors is tried at a step, since they are dark for each other too.
	trialShare = 20
	// One in so many trials has a gap of its own, so that every age has figures.
	ownGapEvery = 4
)

// canTry reports whether a sensor has a sound reading at a step, and what would estimate it in a gap is at hand.
func (e *Engine) canTry(i int, step int64) bool {
	s := &e.sensors[i]
	if s.Foreign || s.auditModel() == nil && (e.currentSurvey() == nil || e.currentSurvey().CanFit(i)) {
		return false
	}
	return s.role(step) == reporting && e.recent.Has(step, i) && !math.IsNaN(e.window.Value(step, i)) && !e.lacking.Has(step, i)
}

// idwField returns what estimates a step by inverse distance weighting, for comparison.
func (e *Engine) idwField(recent imputer.History, step int64) *imputer.Field {
	network := e.network
	network.Method = imputer.Method{Name: "idw"}
	end, _ := slices.BinarySearch(recent.Steps, step+1)
	start := max(end-1, 0)
	return imputer.NewField(network, e.currentSurvey(), imputer.History{Steps: recent.Steps[start:end], Rows: recent.Rows[start:end]})
}

// compare returns the outcome of a run's estimate of a reading, unless there is no estimate or no neighbour.
func (e *Engine) compare(r run, step int64, idw *imputer.Field, reading float64) (audit.Outcome, bool) {
	v, estimated := e.estimateAt(r, step)
	plain, interpolated := e.fallback(idw, r.sensor, step, r.level)
	if e.settings.Kind == imputer.Direction {
		return audit.Outcome{
			Error: angle.Turn(reading, v.Value), IDWError: angle.Turn(reading, plain.Value), Width: e.width(v), Covered: angle.Within(reading, v.Lower, v.Upper),
		}, estimated && interpolated
	}
	if !e.isCounter() { // whose bounds are those of its totals
		v.Value, v.Lower, v.Upper = e.settings.bound(v.Value), e.settings.bound(v.Lower), e.settings.bound(v.Upper)
	}
	covered := float32(v.Lower) <= float32(reading) && float32(reading) <= float32(v.Upper) // as precise as the recent steps are
	return audit.Outcome{Error: v.Value - reading, IDWError: plain.Value - reading, Width: e.width(v), Covered: covered}, estimated && interpolated
}

// width returns that of an estimate's interval, as it is stored.
func (e *Engine) width(v imputer.Estimate) float64 {
	switch {
	case e.settings.Kind == imputer.Direction && v.Lower > v.Upper:
		return v.Upper - v.Lower + angle.Circle
	case e.isCounter():
		return v.Upper - v.Lower
	}
	return e.settings.bound(v.Upper) - e.settings.bound(v.Lower)
}

// gapAt returns how many steps a dark sensor's gap has lasted at a step. It looks no further back than a model does.
func (e *Engine) gapAt(i int, step int64) int64 {
	gap := max(step-e.firstDark(i)+1, 1)
	for gap <= imputer.Reach && !e.recent.Has(step-gap, i) {
		gap++
	}
	return min(gap, imputer.Reach+1)
}

// levelAt returns the level to make a sensor's intervals for. No trial is like a sensor that has never reported.
func (e *Engine) levelAt(i int, step int64) float64 {
	if !e.sensors[i].reported {
		return e.settings.Level
	}
	return e.audit.corrections.Level(audit.AgeOf(e.gapAt(i, step)), e.settings.Level)
}
