package engine

import (
	"context"
	"slices"

	"ekmcd/imputer"
	"ekmcd/internal/audit"
)

// A fit is a survey or a model: first a request, then its result.
type fit struct {
	serial uint64
	sensor int   // or wholeNetwork
	due    int64 // the step at whose close it goes into service

	through  int64 // the last step that it was given
	review   bool  // whether it is compared with a model in service
	audit    bool  // whether it is for the audit's trials alone
	presumed bool  // whether its inputs leave out the sensors that went dark together with its target
	verdict  imputer.Verdict
	empty    bool // it has nothing to put in service

	// run sets the result. It touches nothing else of the engine's, so it can run beside it.
	run    func(context.Context)
	done   chan struct{} // closed by the driver when run has ended
	err    error         // its panic
	survey *imputer.Survey
	model  *imputer.Model
}

const wholeNetwork = -1

func (f *fit) isSurvey() bool { return f.sensor == wholeNetwork }
func (f *fit) isModel() bool  { return !f.isSurvey() }

func (e *Engine) currentSurvey() *imputer.Survey {
	if e.surveyFit == nil {
		return nil
	}
	return e.surveyFit.survey
}

func (e *Engine) newFit(sensor int, due int64) *fit {
	e.serial++
	f := &fit{serial: e.serial, sensor: sensor, due: due, through: e.now, empty: true}
	e.pending = append(e.pending, f)
	return f
}

// absent says of each sensor whether it is not to be relied on as an input.
func (e *Engine) absent() []bool {
	absent := make([]bool, len(e.sensors))
	for i := range e.sensors {
		s := &e.sensors[i]
		absent[i] = s.Hidden || s.retired || s.stepsUnused >= absentAfter || e.lifeState(i) != ""
	}
	return absent
}

func (e *Engine) darkNow() []bool {
	dark := make([]bool, len(e.sensors))
	for i := range dark {
		dark[i] = e.dark(i, e.now)
	}
	return dark
}

// requestSurvey asks for a survey, which goes into service at the given step.
func (e *Engine) requestSurvey(due int64) {
	f, network := e.newFit(wholeNetwork, due), e.network
	history, absent := e.trainingSnapshot(), e.absent()
	old := e.currentSurvey()
	if e.surveyOutdated {
		old, e.surveyOutdated = nil, false
	}
	f.run = func(ctx context.Context) {
		var err error
		if old == nil {
			f.survey, err = imputer.NewSurvey(ctx, network, history, absent)
		} else {
			f.survey, err = old.Renew(ctx, history, absent)
		}
		f.empty = err != nil
	}
	for i := range e.sensors {
		e.sensors[i].newReadings = 0
	}
}

// surveyIsDue reports whether it is time to retrain, or some sensor's short history has grown by half.
func (e *Engine) surveyIsDue() bool {
	surveying := slices.ContainsFunc(e.pending, (*fit).isSurvey)
	if surveying || e.history.Len() < imputer.MinSurvey {
		return false
	}
	if e.surveyOutdated || e.historyIsFixed() {
		return e.surveyOutdated
	}
	anyNew := false
	for i := range e.sensors {
		added, known := e.sensors[i].newReadings, e.currentSurvey().Readings(i)
		if added >= max(imputer.MinSurvey, known/2) && 2*known < e.settings.HistorySteps {
			return true
		}
		anyNew = anyNew || added > 0
	}
	return anyNew && e.settings.RetrainEvery > 0 && e.now >= e.nextSurvey
}

// surveyDelay is how many steps a survey is given, so that no step has to wait for it.
func (e *Engine) surveyDelay() int64 {
	const (
		sensorsPerFit  = 40  // examining this many costs about as much as one model
		sensorsPerStep = 500 // and renewing this many, about as much as their messages do in a step
		// A renewal also has a fixed cost, that of 10 to 20 steps of a backlog at 1,000 sensors.
		// A smaller network is given fewer or none, since its backlogs are soon over anyway.
		renewalSteps, sensorsPerRenewalStep = 20, 50
	)
	sensors := len(e.sensors)
	delay := max(sensors/(sensorsPerFit*e.settings.FitsPerStep), sensors/sensorsPerStep)
	if sensors >= sensorsPerStep && e.currentSurvey() != nil && !e.surveyOutdated { // it is to be in service before the next is due
		delay = max(delay, min(sensors/sensorsPerRenewalStep, renewalSteps, e.settings.Grid.Steps(e.settings.RetrainEvery)-2))
	}
	return int64(1 + delay)
}

// putInService makes a finished fit the network's survey or its sensor's model, if it has a result, and counts it.
func (e *Engine) putInService(f *fit) {
	e.pending = slices.DeleteFunc(e.pending, func(p *fit) bool { return p == f })
	f.run = nil
	e.fail(f.sensor, "a fit", f.err)
	if f.audit {
		e.putInAudit(f)
		return
	}
	if f.isSurvey() {
		e.audit.budget.Earn(audit.SurveyCost(len(e.indices), e.surveyFit != nil))
		if !f.empty {
			e.surveyFit = f
			for i := range e.sensors {
				e.sensors[i].reviewDue = true
			}
		}
		return
	}
	s := &e.sensors[f.sensor]
	s.fitting = false
	if !f.empty {
		s.modelFit, s.auditFit = f, nil
	}
	switch {
	case f.verdict == imputer.Replaced:
		e.counts.Replaced++
	case f.verdict == imputer.Kept:
		e.counts.Kept++
	case f.empty:
		return
	}
	e.counts.Fits++
	e.audit.budget.Earn(audit.FitCost)
	if f.review {
		s.reviewedThrough = f.through
	}
}

// requestFirstSurvey asks for a survey of the first history, which is in service from the first step.
// One that is too short for that waits for its turn, even if it has grown by the time of a restart.
func (e *Engine) requestFirstSurvey() {
	if !e.started && e.serial == 0 && e.hasFirstHistory && e.history.Len() >= imputer.MinSurvey {
		e.requestSurvey(longAgo)
	}
}
