package engine

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"ekmcd/imputer"
)

const (
	absentAfter = 64   // missed steps after which a sensor is not relied on as an input
	idleAfter   = 2000 // steps for which a model that is not needed is kept
	longGap     = 16   // steps of a gap that earn a model even if another has to go
	sharedGap   = 3    // steps of a gap after which those that began it together are taken to share its cause
)

// request asks for the fits that the newest step calls for, within the budget: first for dark
// sensors that have no model, then for long-dark ones whose inputs have changed, then for reviews.
func (e *Engine) request() {
	if e.Now > e.end {
		return
	}
	if e.surveyIsDue() {
		e.NextSurvey = e.Now + int64(e.Grid.Steps(e.settings.RetrainEvery))
		e.requestSurvey(e.Now + e.surveyDelay())
	}

	var missing, outdated, reviews []int
	absent := e.absent()
	for i := range e.Sensors {
		s := &e.Sensors[i]
		needed := e.wanted(i, e.Now)
		if needed {
			s.Used = e.Now
			s.Needs++
		} else if s.Retired || s.Foreign || e.Now-s.Used > idleAfter {
			s.Model, s.Needs = nil, 0
		}
		due := needed && e.Now-s.Tried >= absentAfter
		switch {
		case s.Fitting:
		case s.Model == nil:
			if s.Review = false; due && e.earnsModel(i) {
				missing = append(missing, i)
			}
		case due && (s.Hidden || s.Model.Presumed || e.gap(i) > absentAfter/2) && s.Model.model.Outdated(absent):
			outdated = append(outdated, i)
		case s.Review:
			reviews = append(reviews, i)
		}
	}
	missing = e.makeRoom(missing)
	reviews = slices.DeleteFunc(reviews, func(i int) bool { return e.Sensors[i].Model == nil }) // it has just made room
	history, dark := sync.OnceValue(e.training), sync.OnceValue(e.darkNow)
	all := slices.Concat(missing, outdated, reviews)
	for n, i := range all[:min(len(all), e.settings.FitsPerStep)] {
		e.requestModel(n >= len(missing)+len(outdated), history(), imputer.Brief{Target: i, Absent: absent, Dark: dark()})
	}
}

// gap returns for how many steps a dark sensor has been so.
func (e *Engine) gap(i int) int64 { return e.Now - e.Sensors[i].DarkSince + 1 }

// earnsModel reports whether a dark sensor is to have one. A long history is dear to fit, which the
// first step or two of a sensor's first gap are not worth.
func (e *Engine) earnsModel(i int) bool {
	const long = 4000
	s := &e.Sensors[i]
	stray := !s.Hidden && int64(s.Needs) <= e.gap(i) && e.gap(i) < sharedGap
	return e.survey().CanFit(i) && (!stray || e.survey().Readings(i) < long)
}

// makeRoom returns those of the sensors that may have a model within MaxModels and the budget. When
// there is no room, one in a long gap takes the place of the model that has been idle longest.
func (e *Engine) makeRoom(sensors []int) (admitted []int) {
	if len(sensors) == 0 {
		return nil
	}
	holders := e.holders()
	room := e.settings.MaxModels - len(holders)
	idle := slices.DeleteFunc(holders, func(i int) bool { return e.Sensors[i].Fitting || e.Now-e.Sensors[i].Used <= longGap })
	for _, i := range sensors {
		if len(admitted) == e.settings.FitsPerStep {
			break
		}
		for ; room <= 0 && len(idle) > 0 && (e.Sensors[i].Hidden || e.gap(i) >= longGap); room, idle = room+1, idle[1:] {
			e.Sensors[idle[0]].Model, e.Sensors[idle[0]].Review = nil, false
		}
		if room > 0 {
			room, admitted = room-1, append(admitted, i)
		}
	}
	return admitted
}

// holders returns the sensors that have a model or wait for one, the idlest first.
func (e *Engine) holders() (sensors []int) {
	for i := range e.Sensors {
		if s := &e.Sensors[i]; s.Model != nil || s.Fitting {
			sensors = append(sensors, i)
		}
	}
	slices.SortStableFunc(sensors, func(a, b int) int { return cmp.Compare(e.Sensors[a].Used, e.Sensors[b].Used) })
	return sensors
}

// shedModels drops the idlest models, and the fits for them, if MaxModels has been lowered.
func (e *Engine) shedModels() {
	holders := e.holders()
	for _, i := range holders[:max(len(holders)-e.settings.MaxModels, 0)] {
		s := &e.Sensors[i]
		s.Model, s.Fitting, s.Tried = nil, false, longAgo
	}
	e.Pending = slices.DeleteFunc(e.Pending, func(f *fit) bool { return f.Sensor != wholeNetwork && !e.Sensors[f.Sensor].Fitting })
}

// presumeAbsent returns absent with the sensors that fell silent together with a target, or nil if there
// are none. A model that leant on them would soon have to be fitted again. In a blackout that is no help.
func (e *Engine) presumeAbsent(target int, absent []bool) []bool {
	if e.gap(target) < sharedGap {
		return nil
	}
	presumed, more := slices.Clone(absent), 0
	for i := range e.Sensors {
		if i != target && !absent[i] && e.Sensors[i].DarkSince == e.Sensors[target].DarkSince {
			presumed[i] = true
			more++
		}
	}
	if more == 0 || 3*more > len(e.indices) {
		return nil
	}
	return presumed
}

// requestModel asks for a model, which takes effect when the newest step is estimated.
func (e *Engine) requestModel(review bool, history imputer.History, brief imputer.Brief) {
	s, survey := &e.Sensors[brief.Target], e.survey()
	f, since := e.newFit(brief.Target, e.Now+e.delay()), s.Reviewed
	if s.Model != nil {
		brief.Incumbent = s.Model.model
	} else if presumed := e.presumeAbsent(brief.Target, brief.Absent); presumed != nil {
		brief.Absent, f.Presumed = presumed, true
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
