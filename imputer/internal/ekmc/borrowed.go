package ekmc

import (
	"gonum.org/v1/gonum/mat"

	"ekmcd/imputer/internal/member"
	"ekmcd/imputer/internal/series"
	"ekmcd/internal/linalg"
	"ekmcd/internal/stats"
)

// borrowedErrors are errors in z that a core can be expected to make, at the first rows of a design of so many steps.
type borrowedErrors struct {
	errors []float64
	steps  int
}

// SetBorrowed is like [Core.SetTrend], for a core whose one member has borrowed from long, a design from
// [Plan.FitTrend]. If there are errors, for the first rows of long, the model's intervals are made from them.
func (c *Core) SetBorrowed(p *member.Problem, long *mat.Dense, m member.Member, trend, errors []float64) {
	c.SetTrend(p, trend)
	steps, _ := long.Dims()
	for t := range steps {
		z := linalg.Dot(trend, long.RawRowView(t))
		c.Low, c.High = min(c.Low, z), max(c.High, z)
	}
	c.Members, c.borrowed = []member.Weighted{{Member: m, Share: 1}}, borrowedErrors{errors, steps}
}

// spacedRows returns at most so many rows of a panel, each at least L from its ends.
func (c *Core) spacedRows(rows, limit int) []int {
	return stats.Spaced(stats.UpTo(rows - c.Lag)[c.Lag:], limit)
}

// calibrateOnBorrowed validates the model again, if its core has borrowed errors: a day or two of its own show
// only one kind of weather. The target is given readings that differ from the estimates by those errors.
// The error and the coverage that the model reports remain those of its real readings.
func (m *Model) calibrateOnBorrowed(plan *Plan, p series.Panel, filled *filledPanel) {
	c, borrowed := m.Core, m.Core.borrowed
	c.borrowed = borrowedErrors{}
	if len(borrowed.errors) == 0 {
		return
	}
	rows := c.spacedRows(len(p.Steps), borrowed.steps)[:len(borrowed.errors)]
	p = p.Clone()
	for t := range p.Steps {
		series.Erase(p.Row(t)[:1])
	}
	for n, z := range c.estimates(c.design(filled, rows))[0] {
		p.Row(rows[n])[0] = float32(c.Scales[0].From(z + borrowed.errors[n]))
	}
	again := *m
	again.Calibrations = nil
	again.validate(plan, p, filled, rows, rows)
	m.Autocorrelation, m.Calibrations, m.Levels = again.Autocorrelation, again.Calibrations, again.Levels
}
