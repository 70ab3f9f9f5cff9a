package engine

import (
	"fmt"
	"slices"

	"ekmcd/internal/audit"
	"ekmcd/internal/stateformat"
)

// saveAudit returns nil if the audit is off.
func (e *Engine) saveAudit() *stateformat.AuditV2 {
	if !e.settings.Audit {
		return nil
	}
	a := &e.audit
	saved := &stateformat.AuditV2{
		FitBudget: a.budget.Fits, TrialBudget: a.budget.Trials, Waited: a.budget.Waited, NextSensor: a.next, FitsRequested: a.fits,
		Trials: saveScores(&a.trials), Hidden: saveScores(&a.hidden), Stored: saveScores(&a.stored), Corrections: a.corrections[:],
	}
	for _, f := range e.pending {
		if f.audit {
			saved.PendingFits = append(saved.PendingFits, f.serial)
		}
	}
	for i := range e.sensors {
		if s := &e.sensors[i]; s.auditFit != nil || s.trials > 0 || s.scores != nil {
			saved.Sensors = append(saved.Sensors, stateformat.AuditedV2{Sensor: i, Model: saveFit(s.auditFit), Trials: s.trials, Scores: saveScores(s.scores)})
		}
	}
	return saved
}

// loadAudit needs the sensors and the pending fits. A checkpoint from before the audit has none.
func (e *Engine) loadAudit(saved *stateformat.AuditV2) (err error) {
	if saved == nil {
		return nil
	}
	e.audit = auditState{
		budget: audit.Budget{Fits: saved.FitBudget, Trials: saved.TrialBudget, Waited: saved.Waited}, next: saved.NextSensor, fits: saved.FitsRequested,
		trials: loadScores(saved.Trials), hidden: loadScores(saved.Hidden), stored: loadScores(saved.Stored),
	}
	copy(e.audit.corrections[:], saved.Corrections)
	for _, f := range e.pending {
		f.audit = slices.Contains(saved.PendingFits, f.serial)
	}
	for _, audited := range saved.Sensors {
		if audited.Sensor < 0 || audited.Sensor >= len(e.sensors) {
			return fmt.Errorf("the audit names sensor %d of %d", audited.Sensor, len(e.sensors))
		}
		s := &e.sensors[audited.Sensor]
		s.trials = audited.Trials
		if audited.Scores != nil {
			scores := loadScores(audited.Scores)
			s.scores = &scores
		}
		s.auditFit, err = loadFit(audited.Model)
		if err != nil {
			return err
		}
	}
	return nil
}

func saveScores(scores *audit.Scores) (saved []stateformat.ScoreV2) {
	if scores == nil {
		return nil
	}
	for _, s := range scores {
		saved = append(saved, stateformat.ScoreV2{
			Outcomes: s.Outcomes, Step: s.Step, Weight: s.Weight, Error: s.Error, AbsoluteError: s.AbsoluteError, IDWError: s.IDWError,
			Width: s.Width, Covered: s.Covered,
		})
	}
	return saved
}

func loadScores(saved []stateformat.ScoreV2) (scores audit.Scores) {
	for age, s := range saved[:min(len(saved), audit.Ages)] {
		scores[age] = audit.Score{
			Outcomes: s.Outcomes, Step: s.Step, Weight: s.Weight, Error: s.Error, AbsoluteError: s.AbsoluteError, IDWError: s.IDWError,
			Width: s.Width, Covered: s.Covered,
		}
	}
	return scores
}
