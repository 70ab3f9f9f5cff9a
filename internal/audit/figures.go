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

	// CorrectedLevel is what intervals are made for, so that they hold the level asked for. Only a network's trials have one.
	CorrectedLevel float64 `json:"corrected_level,omitzero"`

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

// CorrectedFigures returns a network's figures of its trials, each with the level that corrects the one asked for.
func (s *Scores) CorrectedFigures(grid window.Grid, c *Corrections, level float64) []Figures {
	all := s.Figures(Trials, grid)
	for age := range Age(Ages) {
		for n := range all {
			if all[n].Age == age.String() {
				all[n].CorrectedLevel = c.Level(age, level)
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
