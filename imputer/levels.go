package imputer

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"ekmcd/imputer/internal/ordinal"
)

// strongCorrelation is what an input's levels need with the target's to be in its random field.
const strongCorrelation = 0.2

// A grading is a model's ordinal random field.
type grading struct {
	Bounds []float64
	Strong []int // columns of the panel
	Field  ordinal.Field
}

// levelOf counts from 0, and gives −1 for NaN. Values are kept as float32, so bounds are compared as such.
func levelOf(bounds []float64, v float32) int {
	if !known(float64(v)) {
		return -1
	}
	level, _ := slices.BinarySearchFunc(bounds, v, func(bound float64, v float32) int {
		if float32(bound) < v {
			return -1
		}
		return 1
	})
	return level
}

func (g *grading) caseOf(z, width float64, row []float32) ordinal.Case {
	c := ordinal.Case{Score: z, Width: width}
	for _, j := range g.Strong {
		c.Neighbours = append(c.Neighbours, levelOf(g.Bounds, row[j]))
	}
	return c
}

// fitGrading learns from the trials of a rehearsal on p. It returns nil if the method has no levels.
func (m *model) fitGrading(method Method, p panel, trials []trial) *grading {
	if len(method.Levels) == 0 {
		return nil
	}
	g, rows := &grading{Bounds: method.Levels}, p.labelledRows()
	for j := range p.Sensors {
		var own, other []float64
		for _, t := range rows {
			if level := levelOf(g.Bounds, p.row(t)[j]); level >= 0 {
				own, other = append(own, float64(levelOf(g.Bounds, p.row(t)[0]))), append(other, float64(level))
			}
		}
		if j == 0 {
			g.Field.Mean = stat.Mean(own, nil)
		} else if len(own) > 2 && stat.Correlation(own, other, nil) > strongCorrelation {
			g.Strong, g.Field.Means = append(g.Strong, j), append(g.Field.Means, stat.Mean(other, nil))
		}
	}

	cases, bounds := make([]ordinal.Case, len(trials)), make([]float64, len(g.Bounds))
	for i, t := range trials {
		z := m.Leads[0].Blend.of(t.evidence)
		cases[i] = g.caseOf(z, m.Leads[0].Spread.scale(t.evidence, z), t.seen)
		cases[i].Level = levelOf(g.Bounds, p.row(t.row)[0])
	}
	for k, bound := range g.Bounds {
		bounds[k] = m.Core.Scales[0].to(bound)
	}
	if g.Field.Prior = ordinal.FitPrior(bounds, cases); !method.PriorOnly {
		g.Field.Learn(cases)
	}
	return g
}

// Grade returns the probability of each of the method's levels for an estimate whose interval holds
// the given share of true values. Without a model's field, that is the logistic distribution
// with the same median and interval; so a value without an interval is certain of its level.
func (m Method) Grade(e Estimate, share float64) []float64 {
	if len(m.Levels) == 0 || e.Levels != nil {
		return e.Levels
	}
	chances, sharpness, below := make([]float64, len(m.Levels)+1), math.Log((1+share)/(1-share)), 0.0
	for k, bound := range m.Levels {
		reach, q := e.Upper-e.Value, 1.0
		if bound < e.Value {
			reach, q = e.Value-e.Lower, 0
		}
		if reach > 0 {
			q = 1 / (1 + math.Exp(-sharpness*(bound-e.Value)/reach))
		}
		chances[k], below = q-below, q
	}
	chances[len(m.Levels)] = 1 - below
	return chances
}
