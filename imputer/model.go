package imputer

import (
	"ekmcd/imputer/internal/ekmc"
	"ekmcd/imputer/internal/series"
)

// MinColumns is how many labelled steps a model needs, unless it borrows.
const MinColumns = ekmc.MinSteps

// A Model estimates one sensor, its target, from the sensors that it was fitted on. It never changes.
type Model struct {
	model     *ekmc.Model
	direction *directionModel // in place of model, for a direction
}

// A Brief says which model to fit.
type Brief struct {
	Target    int
	Absent    []bool // by sensor, or nil: not to be relied on as an input
	Dark      []bool // by sensor, or nil: not reporting just now
	Incumbent *Model // the one in service, if any
}

func (s *Survey) request(b Brief) ekmc.Request {
	r := ekmc.Request{Target: b.Target, Absent: orNone(b.Absent, len(s.network.Sites)), Dark: b.Dark}
	if b.Incumbent != nil {
		r.Incumbent = b.Incumbent.model
	}
	return r
}

// fitter reports false if the method fits no models.
func (s *Survey) fitter() (ekmc.Fitter, bool) {
	modeller, options := s.network.Method.modeller(), ekmc.Options(s.network.Method)
	options.Name = s.network.Method.row().Name
	return ekmc.Fitter{Survey: s.survey, Parallel: s.network.Parallel, Plan: func(target, labelled int) *ekmc.Plan {
		return modeller.Plan(s.survey, options, target, labelled)
	}}, modeller != nil
}

// CanFit reports whether the method has models, and the survey has seen enough of a sensor for one.
func (s *Survey) CanFit(sensor int) bool {
	if s == nil {
		return false
	}
	if s.Labelled(sensor) >= MinColumns { // this much is asked of every sensor at every step
		return s.network.Method.modeller() != nil
	}
	f, ok := s.fitter()
	return ok && f.CanFit(sensor, s.Labelled(sensor))
}

// Fit returns a model of the target, from as much of h as the survey has seen and trusts. If the
// history has moved on since the target last reported, it uses what the incumbent has kept.
// It returns nil if there is too little to learn from.
func (s *Survey) Fit(h History, b Brief) *Model {
	if s.direction != nil {
		return s.direction.fit(h, b)
	}
	if f, ok := s.fitter(); ok {
		if m := f.Fit(series.History(h), s.request(b)); m != nil {
			return &Model{model: m}
		}
	}
	return nil
}

// A Verdict is the outcome of reviewing a model.
type Verdict int

// The verdicts.
const (
	Current  Verdict = iota // there was too little that is new to fit another
	Kept                    // another was fitted, and was no better
	Replaced                // another was fitted, and is better
)

// Review fits a challenger to the brief's incumbent, and returns whichever errs less on the newest
// steps, which neither was fitted on. It fits none unless the steps after since have grown the
// history by a tenth, or show the incumbent erring twice as much as it should.
func (s *Survey) Review(h History, b Brief, since int64) (*Model, Verdict) {
	if s.direction != nil {
		return s.direction.review(h, b, since)
	}
	if f, ok := s.fitter(); ok {
		if challenger, better := f.Challenge(series.History(h), s.request(b), since); better {
			return &Model{model: challenger}, Replaced
		} else if challenger != nil {
			return b.Incumbent, Kept
		}
	}
	return b.Incumbent, Current
}

// Estimate returns estimates for the steps from first to last, at which the target is dark. It uses
// all that recent holds within Reach of them. Intervals hold the given share of true values.
func (m *Model) Estimate(recent History, first, last int64, level float64) []Estimate {
	if m.direction != nil {
		return m.direction.estimate(recent, first, last, 0, level)
	}
	estimates := make([]Estimate, last-first+1)
	for i, e := range m.model.Estimate(series.History(recent), first, last, 0, level) {
		estimates[i] = Estimate(e)
	}
	return estimates
}

// Early is like Estimate, for one step, when the last h steps of its ±L window have not arrived yet.
func (m *Model) Early(recent History, step int64, h int, level float64) Estimate {
	if m.direction != nil {
		return m.direction.estimate(recent, step, step, h, level)[0]
	}
	return Estimate(m.model.Estimate(series.History(recent), step, step, h, level)[0])
}

// FaultyOthers returns the indices of the other quantities that the target's site reports at a step, but that
// the model leaves out, because they are stuck or far from the same quantity nearby.
func (m *Model) FaultyOthers(recent History, step int64) []int {
	if m.direction != nil {
		return nil // its parts have no second form
	}
	return m.model.FaultyOthers(series.History(recent), step)
}

// Outdated reports whether the model would have chosen quite other inputs, given who is absent now.
func (m *Model) Outdated(absent []bool) bool {
	if d := m.direction; d != nil {
		return d.parts[0].Outdated(absent) || d.parts[1].Outdated(absent)
	}
	return m.model.Outdated(absent)
}

// Inputs returns the sensors that the model estimates from, and the share of each in its linear trend.
func (m *Model) Inputs() (sensors []int, shares []float64) {
	if m.direction != nil {
		return joinInputs(m.direction.parts, (*Model).Inputs)
	}
	return append([]int(nil), m.model.Sensors[1:]...), m.model.Core.Relevance()
}

// A Report says what a model was fitted on, and how it did on the latest steps before it had seen them.
type Report struct {
	Steps    int
	Through  int64   // the last of them
	Error    float64 // mean absolute, without the target's own readings
	Coverage float64 // of its intervals
}

// Report returns the model's report. Its coverage is that of intervals that should hold the given share of true values.
func (m *Model) Report(level float64) Report {
	if m.direction != nil {
		return m.direction.report(level)
	}
	return Report{m.model.Steps, m.model.Through, m.model.Best().Error, m.model.Best().Coverage.Coverage(level)}
}
