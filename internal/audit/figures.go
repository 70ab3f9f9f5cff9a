package audit

import (
	"fmt"
	"time"

	"ekmcd/window"
)

// A Source says which estimates were compared with readings. Users rely on its values.
type Source string

// The sources.
const (
	Trials Source = "trials" // of reporting sensors, as though they were dark
	Hidden Source = "hidden" // the stored estimates of hidden sensors
)

// Figures are a score's means. Their JSON is part of the daemon's /status, on which users rely.
type Figures struct {
	Source   Source    `json:"source"`
	Age      string    `json:"age"`
	Outcomes uint64    `json:"outcomes"` // ever
	Newest   time.Time `json:"newest"`   // the step of the newest
	Error    float64   `json:"error"`    // mean absolute
	Bias     float64   `json:"bias"`     // above 0 if the estimates are too high
	IDWError float64   `json:"idw_error"`
	Coverage float64   `json:"coverage"`

	// Only a network's trials have these.
	CorrectedLevel float64 `json:"corrected_level,omitzero"` // that intervals are made for, so that they hold the level asked for
	StoredError    float64 `json:"stored_error,omitzero"`    // that the trials imply for the live estimates that were stored; 0 without any

	weight float64
}

// Figures returns those of each age that has had an outcome. The scores may be nil.
func (s *Scores) Figures(source Source, grid window.Grid) (all []Figures) {
	if s == nil {
		return nil
	}
	for age, score := range s {
		if w := score.Weight; score.Outcomes > 0 {
			all = append(all, Figures{
				Source: source, Age: Age(age).String(), Outcomes: score.Outcomes, Newest: grid.Start(score.Step), weight: w,
				Error: score.AbsoluteError / w, Bias: score.Error / w, IDWError: score.IDWError / w, Coverage: score.Covered / w,
			})
		}
	}
	return all
}

// NetworkFigures returns those of a network's trials. Of the stored estimates, only the widths are known.
//
// The sensors tried are a few, and may be easier or harder than those that are dark. The width of an interval says how
// hard its estimate is. So the stored estimates' error is their mean width, times the trials' error for each unit of width.
func (s *Scores) NetworkFigures(grid window.Grid, stored *Scores, c *Corrections, level float64) []Figures {
	all := s.Figures(Trials, grid)
	for age := range Age(Ages) {
		for n := range all {
			if all[n].Age != age.String() {
				continue
			}
			all[n].CorrectedLevel = c.Level(age, level)
			if s[age].Width > 0 && stored[age].Weight > 0 {
				all[n].StoredError = stored[age].Width / stored[age].Weight * s[age].AbsoluteError / s[age].Width
			}
		}
	}
	return all
}

// Shortfall describes the first figures whose intervals miss far more often than a level allows, or returns "".
func Shortfall(all []Figures, level float64) string {
	const (
		// Outcomes are correlated in time, so that fewer say little.
		leastWeight = 100
		// With so many, chance seldom lowers the coverage by this much.
		margin = 0.1
	)
	for _, f := range all {
		if f.weight >= leastWeight && f.Coverage < level-margin {
			return fmt.Sprintf("%.0f%% intervals hold %.0f%% of the readings in gaps of %s steps (%s)", 100*level, 100*f.Coverage, f.Age, f.Source)
		}
	}
	return ""
}
