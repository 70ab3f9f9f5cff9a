package ekmc

import (
	"ekmcd/imputer/internal/member"
	"ekmcd/imputer/internal/regress"
	"ekmcd/imputer/internal/series"
	"ekmcd/imputer/internal/spatial"
	"ekmcd/internal/parallel"
)

const (
	keptSteps      = 1000             // labelled ones that a model keeps: enough to fit it again
	shortestChange = MinSteps * 4 / 3 // so that a model can be fitted on three quarters of it
	changeGain     = 0.6              // the error must fall to this share, to be worth dropping the older steps
)

// A Fitter fits models for the sensors of a survey.
type Fitter struct {
	Survey   *spatial.Survey
	Plan     func(target, labelled int) *Plan // for a target with so many labelled steps
	Parallel bool                             // whether one fit may use two processors
}

// CanFit reports whether so many labelled steps are enough for a model of the target.
func (f Fitter) CanFit(target, labelled int) bool {
	return labelled >= MinSteps || labelled > 0 && labelled >= f.Plan(target, labelled).MinSteps
}

// Fit returns a model from as much of h as the survey trusts, or nil if that is too little.
// If the history has moved on since the target last reported, it uses what the incumbent has kept.
func (f Fitter) Fit(h series.History, r Request) *Model {
	var from series.Source = f.Survey.Trusted(h)
	labelled := from.Labelled(r.Target)
	if r.Incumbent != nil && len(r.Incumbent.Kept.LabelledRows()) > 2*len(labelled) && f.trusts(r.Incumbent) {
		from = r.Incumbent.Kept
		labelled = from.Labelled(r.Target)
	}
	return f.fitSinceChange(from, labelled, r)
}

// fitSinceChange learns from all the labelled steps or, if the target's relation to its inputs has changed, from those since.
func (f Fitter) fitSinceChange(from series.Source, labelled []int64, r Request) *Model {
	if !f.CanFit(r.Target, len(labelled)) {
		return nil
	}
	plan := f.Plan(r.Target, len(labelled))
	chosen := plan.Select(f.Survey, r, from, labelled)
	if len(chosen.Sensors) < 2 && !plan.Blend {
		return nil
	}
	if since := regress.FindChange(from.Panel(chosen.Sensors, labelled), shortestChange); since > 0 {
		// It may only be a curve that looked like a change, so real models decide, on the last quarter since.
		cut := len(labelled) - (len(labelled)-since)/4
		anew := plan.Select(f.Survey, r, from, labelled[since:cut])
		all, latest := f.fit(plan, from, labelled[:cut], chosen), f.fit(plan, from, labelled[since:cut], anew)
		// In a calm spell every model errs little, and one that knows only the calm errs least. That is no change.
		if before := all.errorOn(from, labelled[cut:]); before > changeGain*all.Error && latest.errorOn(from, labelled[cut:]) < changeGain*before {
			labelled, chosen = labelled[since:], anew
		}
	}
	m := f.fit(plan, from, labelled, chosen)
	if plan.Others && len(f.Survey.Others) > 0 {
		if chosen, ok := selectOthers(f.Survey, from, labelled, chosen); ok {
			if form := f.fit(plan, from, labelled, chosen); form.Error < m.Error {
				m.SetWithOthers(form)
			}
		}
	}
	return m
}

func (f Fitter) fit(plan *Plan, from series.Source, labelled []int64, chosen Selection) *Model {
	m := &Model{Method: plan.Name, Sensors: chosen.Sensors, Skipped: chosen.Skipped, Through: labelled[len(labelled)-1], Steps: len(labelled)}
	m.Amount = f.Survey.IsAmount()
	set := newTrainingSet(f.Survey, plan, from, labelled, chosen)
	rows := set.panel.LabelledRows()
	validation := rows[len(rows)*(4-plan.ValidationQuarters)/4:]

	var final draft
	var settings [][]float64
	workers := 1
	if f.Parallel {
		workers = 2
	}
	parallel.For(2, workers, func(job int) {
		if job == 0 {
			final = set.draft(len(set.panel.Steps), set.effort.fitSteps)
			return
		}
		// All that is chosen is chosen on the latest steps, by a core that has seen only the earlier ones.
		early := set.draft(validation[0], set.effort.tuningSteps)
		settings = early.tune(set.panel, validation, m.Amount)
		m.Core = early.finish(settings)
		member.InFloat32(m.Core.Members)
		m.validate(plan, set.panel, early.filled, rows, validation)
		if plan.Blend && !m.Amount {
			m.hedgeIfStale(f.Survey.Through, set.panel, early.filled, validation)
		}
	})
	m.Core = final.finish(settings)
	m.calibrateOnBorrowed(plan, set.panel, final.filled)
	if !plan.Blend {
		m.Weights = m.Core.shares()
	}
	m.SetKept(set.panel.Slice(rows[max(len(rows)-keptSteps, 0)]-margin(f.Survey.Lag), len(set.panel.Steps)).Clone())
	return m
}
