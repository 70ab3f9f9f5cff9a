package engine

import (
	"cmp"
	"context"
	"slices"

	"ekmcd/imputer"
	"ekmcd/internal/audit"
	"ekmcd/internal/stats"
)

// A trial needs the model that its sensor would have in a gap. A sensor that has had gaps has one in service.
// For the others, the audit fits models of its own, which never serve the series.

const (
	maxAuditModels = 64 // enough sensors for a network's figures, in about 20 MB
	auditFitDelay  = 8  // steps that such a fit is given, so that none has to wait for it
)

// auditModel returns the model that a sensor's trials use, or nil.
func (s *sensorState) auditModel() *imputer.Model {
	if f := cmp.Or(s.modelFit, s.auditFit); f != nil {
		return f.model
	}
	return nil
}

// requestAuditFit asks for one more model, if the budget allows.
func (e *Engine) requestAuditFit(from *snapshot) {
	survey := e.currentSurvey()
	if !e.settings.Audit || survey == nil || e.now > e.end || !e.audit.budget.HasFit(e.audit.fits) ||
		slices.ContainsFunc(e.pending, func(f *fit) bool { return f.audit }) {
		return
	}
	i, ok := e.nextToAudit(from)
	if !ok {
		return
	}
	e.audit.budget.SpendFit()
	e.audit.fits++
	f, history := e.newFit(i, e.now+auditFitDelay), e.trainingSnapshot()
	brief := imputer.Brief{Target: i, Absent: e.absent(), Dark: e.darkNow()}
	f.audit, f.run = true, func(context.Context) {
		f.model = survey.Fit(history, brief)
		f.empty = f.model == nil
	}
}

// nextToAudit chooses among the reporting sensors that have no model. Their errors differ widely, so that a few stand
// for all only if they are spread from the easy to the hard. When all have one, it takes the oldest that the survey outdates.
func (e *Engine) nextToAudit(from *snapshot) (sensor int, ok bool) {
	var without, outdated []int
	for i := range e.sensors {
		switch s := &e.sensors[i]; {
		case s.Foreign || s.modelFit != nil || s.fitting || !e.recent.Has(e.now, i) || !e.currentSurvey().CanFit(i):
		case s.auditFit == nil:
			without = append(without, i)
		case s.auditFit.serial < e.surveyFit.serial:
			outdated = append(outdated, i)
		}
	}
	if len(without) == 0 {
		if len(outdated) == 0 {
			return 0, false
		}
		return slices.MinFunc(outdated, e.byAuditFit), true
	}
	const compared = 200 // sensors, which bounds the cost in a large network
	without = stats.Spaced(without, compared)
	widths := make(map[int]float64, len(without))
	for _, i := range without {
		v, _ := e.fallback(from.field, i, e.now+1, e.settings.Level)
		widths[i] = v.Upper - v.Lower
	}
	slices.SortStableFunc(without, func(a, b int) int { return cmp.Compare(widths[a], widths[b]) })
	return without[int(audit.Spread(e.audit.fits)*float64(len(without)))], true
}

// byAuditFit orders sensors that have audit models, the oldest first.
func (e *Engine) byAuditFit(a, b int) int {
	return cmp.Compare(e.sensors[a].auditFit.serial, e.sensors[b].auditFit.serial)
}

// putInAudit gives a finished fit to its sensor's trials, and drops the oldest such model if there are too many.
func (e *Engine) putInAudit(f *fit) {
	if f.empty {
		return
	}
	e.sensors[f.sensor].auditFit = f
	var audited []int
	for i := range e.sensors {
		if e.sensors[i].auditFit != nil {
			audited = append(audited, i)
		}
	}
	if len(audited) > maxAuditModels {
		e.sensors[slices.MinFunc(audited, e.byAuditFit)].auditFit = nil
	}
}
