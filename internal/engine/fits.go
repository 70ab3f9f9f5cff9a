package engine

import (
	"context"
	"slices"

	"ekmcd/imputer"
)

// A fit is a survey or a model: first a request, then its result.
type fit struct {
	Serial uint64
	Sensor int   // or wholeNetwork
	Due    int64 // the step at whose close it takes effect

	Through  int64 // the last step that it was shown
	Review   bool  // whether it challenges a model in service
	Presumed bool  // whether it does without sensors that had only just gone dark
	Verdict  imputer.Verdict
	Empty    bool // it has nothing to put in service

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
	for i := range e.Sensors {
		s := &e.Sensors[i]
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
	old := e.survey()
	if e.Resurvey {
		old, e.Resurvey = nil, false
	}
	f.run = func(ctx context.Context) {
		var err error
		if old == nil {
			f.survey, err = imputer.NewSurvey(ctx, network, history, absent)
		} else {
			f.survey, err = old.Renew(ctx, history, absent)
		}
		f.Empty = err != nil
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
	for i := range e.Sensors {
		fresh, known := e.Sensors[i].Fresh, e.survey().Readings(i)
		if fresh >= max(imputer.MinSurvey, known/2) && 2*known < e.settings.HistorySteps {
			return true
		}
		news = news || fresh > 0
	}
	return news && e.settings.RetrainEvery > 0 && e.Now >= e.NextSurvey
}

// surveyDelay is how many steps a survey is given, so that no step has to wait for it.
func (e *Engine) surveyDelay() int64 {
	const (
		sensorsPerFit  = 40  // examining this many costs about as much as one model
		sensorsPerStep = 500 // and renewing this many, about as much as their messages do in a step
	)
	return int64(1 + max(len(e.Sensors)/(sensorsPerFit*e.settings.FitsPerStep), len(e.Sensors)/sensorsPerStep))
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
// One that is too short for that waits for its turn, even if it has grown by the time of a restart.
func (e *Engine) prepare() {
	if !e.Started && e.Serial == 0 && e.FirstHistory && e.history.Len() >= imputer.MinSurvey {
		e.requestSurvey(longAgo)
	}
}
