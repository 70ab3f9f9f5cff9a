package engine

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"ekmcd/imputer"
)

const (
	// A sensor that has been no input for so many steps is not relied on as one. So that failed fits are not
	// repeated at every step, it is also the least time between two requests for one sensor's model.
	absentAfter = 64
	// A model that has not been needed for so many steps is dropped, to free its memory.
	idleAfter = 2000
	// A gap of so many steps is worth a model even if an idle one must be dropped for it.
	longGap = 16
	// After so many steps, sensors that went dark together are taken to share a cause, and not to be brief dropouts.
	sharedGap = 3
	// From so many readings on, a fit costs too much for a brief dropout.
	longHistory = 4000
	// If more than one in so many sensors go dark together, that is the network's outage, and not a group's.
	outageShare = 3
)

// requestFits asks for the fits that the newest step calls for, within the budget: first for dark
// sensors that have no model, then for long-dark ones whose inputs have changed, then for reviews.
func (e *Engine) requestFits() {
	if e.now > e.end {
		return
	}
	if e.surveyIsDue() {
		e.nextSurvey = e.now + int64(e.settings.Grid.Steps(e.settings.RetrainEvery))
		e.requestSurvey(e.now + e.surveyDelay())
	}

	var missing, outdated, reviews []int
	absent := e.absent()
	for i := range e.sensors {
		s := &e.sensors[i]
		needed := e.wanted(i, e.now)
		if needed {
			s.lastNeeded = e.now
			s.stepsNeeded++
		} else if s.retired || s.Foreign || e.now-s.lastNeeded > idleAfter {
			s.modelFit, s.stepsNeeded = nil, 0
		}
		due := needed && e.now-s.lastRequested >= absentAfter
		switch {
		case s.fitting:
		case s.modelFit == nil:
			s.reviewDue = false
			if due && e.deservesModel(i) {
				missing = append(missing, i)
			}
		case due && (s.Hidden || s.modelFit.presumed || e.gap(i) > absentAfter/2) && s.modelFit.model.Outdated(absent):
			outdated = append(outdated, i)
		case due && e.predatesLearning(s.modelFit):
			outdated = append(outdated, i)
		case s.reviewDue && !e.predatesLearning(s.modelFit):
			reviews = append(reviews, i)
		}
	}
	missing = e.makeRoom(missing)
	reviews = slices.DeleteFunc(reviews, func(i int) bool { return e.sensors[i].modelFit == nil }) // its model has just been dropped
	history, dark := sync.OnceValue(e.trainingSnapshot), sync.OnceValue(e.darkNow)
	all := slices.Concat(missing, outdated, reviews)
	for n, i := range all[:min(len(all), e.settings.FitsPerStep)] {
		e.requestModel(n >= len(missing)+len(outdated), history(), imputer.Brief{Target: i, Absent: absent, Dark: dark()})
	}
}

// gap returns for how many steps a dark sensor has been so.
func (e *Engine) gap(i int) int64 { return e.now - e.firstDark(i) + 1 }

// deservesModel reports whether a dark sensor is to have one. The first step or two of a sensor's
// first gap are not worth the fit of a long history.
func (e *Engine) deservesModel(i int) bool {
	s := &e.sensors[i]
	brief := !s.Hidden && int64(s.stepsNeeded) <= e.gap(i) && e.gap(i) < sharedGap
	return e.currentSurvey().CanFit(i) && (!brief || e.currentSurvey().Readings(i) < longHistory)
}

// makeRoom returns those of the sensors that may have a model within MaxModels and the budget. When
// there is no room, one in a long gap takes the place of the model that has been idle longest.
func (e *Engine) makeRoom(sensors []int) (admitted []int) {
	if len(sensors) == 0 {
		return nil
	}
	withModels := e.withModels()
	room := e.settings.MaxModels - len(withModels)
	idle := slices.DeleteFunc(withModels, func(i int) bool { return e.sensors[i].fitting || e.now-e.sensors[i].lastNeeded <= longGap })
	for _, i := range sensors {
		if len(admitted) == e.settings.FitsPerStep {
			break
		}
		for ; room <= 0 && len(idle) > 0 && (e.sensors[i].Hidden || e.gap(i) >= longGap); room, idle = room+1, idle[1:] {
			e.sensors[idle[0]].modelFit, e.sensors[idle[0]].reviewDue = nil, false
		}
		if room > 0 {
			room, admitted = room-1, append(admitted, i)
		}
	}
	return admitted
}

// withModels returns the sensors that have a model or wait for one, the longest idle first.
func (e *Engine) withModels() (sensors []int) {
	for i := range e.sensors {
		if s := &e.sensors[i]; s.modelFit != nil || s.fitting {
			sensors = append(sensors, i)
		}
	}
	slices.SortStableFunc(sensors, func(a, b int) int { return cmp.Compare(e.sensors[a].lastNeeded, e.sensors[b].lastNeeded) })
	return sensors
}

// dropExcessModels drops the longest idle models, and the fits for them, if MaxModels has been lowered.
func (e *Engine) dropExcessModels() {
	withModels := e.withModels()
	for _, i := range withModels[:max(len(withModels)-e.settings.MaxModels, 0)] {
		e.sensors[i].dropModel()
	}
	e.pending = slices.DeleteFunc(e.pending, func(f *fit) bool { return f.isModel() && !f.audit && !e.sensors[f.sensor].fitting })
}

// presumeAbsent returns absent with the sensors that went dark together with a target, or nil if there
// are none. A model that used them would soon have to be fitted again.
func (e *Engine) presumeAbsent(target int, absent []bool) []bool {
	if e.gap(target) < sharedGap {
		return nil
	}
	presumed, more := slices.Clone(absent), 0
	for i := range e.sensors {
		if i != target && !absent[i] && e.sensors[i].darkSince == e.sensors[target].darkSince {
			presumed[i] = true
			more++
		}
	}
	if more == 0 || outageShare*more > len(e.indices) {
		return nil
	}
	return presumed
}

// requestModel asks for a model, which goes into service when the newest step is estimated.
func (e *Engine) requestModel(review bool, history imputer.History, brief imputer.Brief) {
	s, survey := &e.sensors[brief.Target], e.currentSurvey()
	f, since := e.newFit(brief.Target, e.now+e.delay()), s.reviewedThrough
	if s.modelFit != nil {
		brief.Incumbent = s.modelFit.model
	} else if presumed := e.presumeAbsent(brief.Target, brief.Absent); presumed != nil {
		brief.Absent, f.presumed = presumed, true
	}
	s.fitting, s.reviewDue = true, false
	if review {
		f.review, f.through = true, e.surveyFit.through
		f.due++ // nothing waits for it
		f.run = func(context.Context) {
			f.model, f.verdict = survey.Review(history, brief, since)
			f.empty = f.verdict != imputer.Replaced
		}
		return
	}
	s.lastRequested = e.now
	f.run = func(context.Context) {
		f.model = survey.Fit(history, brief)
		f.empty = f.model == nil
	}
}
