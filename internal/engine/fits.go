package engine

import (
	"context"
	"slices"
	"sync"

	"ekmcd/imputer"
)

const (
	absentAfter = 64   // missed steps after which a sensor is not relied on as an input
	idleAfter   = 2000 // steps for which a model that is not needed is kept
)

// A fit is a survey or a model: first a request, then its result.
type fit struct {
	Serial uint64
	Sensor int   // or wholeNetwork
	Due    int64 // the step at whose close it takes effect

	Through int64 // the last step that it was shown
	Review  bool  // whether it challenges a model in service
	Verdict imputer.Verdict
	Empty   bool // it has nothing to put in service

	// run sets the result. It touches nothing else of the engine's, so it can run beside it.
	run    func(context.Context)
	done   chan struct{} // the driver's
	survey *imputer.Survey
	model  *imputer.Model
}

const wholeNetwork = -1

func (e *Engine) survey() *imputer.Survey {
	if e.Survey == nil {
		return nil
	}
	return e.Survey.survey
}

func (e *Engine) newFit(sensor int, due int64) *fit {
	e.Serial++
	f := &fit{Serial: e.Serial, Sensor: sensor, Due: due, Through: e.Now, Empty: true}
	e.Pending = append(e.Pending, f)
	return f
}

func (e *Engine) training() imputer.History {
	steps, rows := e.history.Snapshot()
	return imputer.History{Steps: steps, Rows: rows}
}

// absent says of each sensor whether it is not to be relied on as an input.
func (e *Engine) absent() []bool {
	absent := make([]bool, len(e.Sensors))
	for i, s := range e.Sensors {
		absent[i] = s.Hidden || s.Retired || s.Missed >= absentAfter
	}
	return absent
}

func (e *Engine) darkNow() []bool {
	dark := make([]bool, len(e.Sensors))
	for i := range dark {
		dark[i] = e.dark(i, e.Now)
	}
	return dark
}

// requestSurvey asks for a survey, which takes effect at the given step.
func (e *Engine) requestSurvey(due int64) {
	f, network := e.newFit(wholeNetwork, due), e.network
	history, absent := e.training(), e.absent()
	e.Resurvey = false
	f.run = func(ctx context.Context) {
		survey, err := imputer.NewSurvey(ctx, network, history, absent)
		f.survey, f.Empty = survey, err != nil
	}
	for i := range e.Sensors {
		e.Sensors[i].Fresh = 0
	}
}

// surveyIsDue reports whether it is time to retrain, or some sensor's short history has grown by half.
func (e *Engine) surveyIsDue() bool {
	surveying := slices.ContainsFunc(e.Pending, func(f *fit) bool { return f.Sensor == wholeNetwork })
	if surveying || e.history.Len() < imputer.MinSurvey {
		return false
	}
	if e.Resurvey || e.frozen() {
		return e.Resurvey
	}
	news := false
	for i, s := range e.Sensors {
		known := e.survey().Labelled(i)
		if s.Fresh >= max(imputer.MinSurvey, known/2) && 2*known < e.settings.HistorySteps {
			return true
		}
		news = news || s.Fresh > 0
	}
	return news && e.settings.RetrainEvery > 0 && e.Now >= e.NextSurvey
}

// request asks for the fits that the newest step calls for, within the budget: first for dark
// sensors that have no model, then for long-dark ones whose inputs have changed, then for reviews.
func (e *Engine) request() {
	if e.Now > e.end {
		return
	}
	if e.surveyIsDue() {
		const sensorsPerFit = 40 // surveying this many costs about as much as one model
		e.NextSurvey = e.Now + int64(e.Grid.Steps(e.settings.RetrainEvery))
		e.requestSurvey(e.Now + 1 + int64(len(e.Sensors)/(sensorsPerFit*e.settings.FitsPerStep)))
	}

	var missing, outdated, reviews []int
	absent := e.absent()
	for i := range e.Sensors {
		s := &e.Sensors[i]
		needed := e.wanted(i, e.Now)
		if needed {
			s.Used = e.Now
		} else if s.Retired || e.Now-s.Used > idleAfter {
			s.Model = nil
		}
		rested := e.Now-s.Tried >= absentAfter
		switch {
		case s.Fitting:
		case s.Model == nil:
			if s.Review = false; needed && rested && e.survey().CanFit(i) {
				missing = append(missing, i)
			}
		case needed && rested && (s.Hidden || e.Now-s.DarkSince >= absentAfter/2) && s.Model.model.Outdated(absent):
			outdated = append(outdated, i)
		case s.Review:
			reviews = append(reviews, i)
		}
	}
	history, dark := sync.OnceValue(e.training), sync.OnceValue(e.darkNow)
	for n, i := range slices.Concat(missing, outdated, reviews) {
		if n < e.settings.FitsPerStep {
			e.requestModel(n >= len(missing)+len(outdated), history(), imputer.Brief{Target: i, Absent: absent, Dark: dark()})
		}
	}
}

// requestModel asks for a model, which takes effect when the newest step is estimated.
func (e *Engine) requestModel(review bool, history imputer.History, brief imputer.Brief) {
	s, survey := &e.Sensors[brief.Target], e.survey()
	f, since := e.newFit(brief.Target, e.Now+e.delay()), s.Reviewed
	if s.Model != nil {
		brief.Incumbent = s.Model.model
	}
	s.Fitting, s.Review = true, false
	if review {
		f.Review, f.Through = true, e.Survey.Through
		f.Due++ // nothing waits for it
		f.run = func(context.Context) {
			f.model, f.Verdict = survey.Review(history, brief, since)
			f.Empty = f.Verdict != imputer.Replaced
		}
		return
	}
	s.Tried = e.Now
	f.run = func(context.Context) {
		f.model = survey.Fit(history, brief)
		f.Empty = f.model == nil
	}
}

// adopt puts a finished fit into effect.
func (e *Engine) adopt(f *fit) {
	e.Pending = slices.DeleteFunc(e.Pending, func(p *fit) bool { return p == f })
	f.run = nil
	if f.Sensor == wholeNetwork {
		if !f.Empty {
			e.Survey = f
			for i := range e.Sensors {
				e.Sensors[i].Review = true
			}
		}
		return
	}
	s := &e.Sensors[f.Sensor]
	s.Fitting = false
	if !f.Empty {
		s.Model = f
	}
	switch {
	case f.Verdict == imputer.Replaced:
		e.counts.Replaced++
	case f.Verdict == imputer.Kept:
		e.counts.Kept++
	case f.Empty:
		return
	}
	e.counts.Fits++
	if f.Review {
		s.Reviewed = f.Through
	}
}

// prepare asks for a survey of the first history, which is in effect from the first step.
func (e *Engine) prepare() {
	if e.Serial == 0 && e.FirstHistory && e.history.Len() >= imputer.MinSurvey {
		e.requestSurvey(longAgo)
	}
}
