package ekmc

import (
	"sort"

	"gonum.org/v1/gonum/stat"

	"ekmcd/imputer/internal/calibrate"
	"ekmcd/imputer/internal/ordinal"
	"ekmcd/imputer/internal/series"
	"ekmcd/internal/stats"
)

// minCorrelation is what an input's levels need with the target's to be in its random field. Less is mostly noise.
const minCorrelation = 0.2

// A LevelModel gives the probability of each of a network's levels.
type LevelModel struct {
	Bounds []float64
	Inputs []int // columns of the panel
	Field  ordinal.Field
}

// levelOf counts from 0, and gives −1 for NaN. Values are kept as float32, so bounds are compared as such.
func (l *LevelModel) levelOf(v float32) int {
	if !stats.Known(float64(v)) {
		return -1
	}
	return sort.Search(len(l.Bounds), func(k int) bool { return float32(l.Bounds[k]) >= v })
}

func (l *LevelModel) caseOf(z, size float64, row []float32) ordinal.Case {
	c := ordinal.Case{Score: z, Width: size}
	for _, j := range l.Inputs {
		c.Neighbours = append(c.Neighbours, l.levelOf(row[j]))
	}
	return c
}

// fitLevels learns from the trials on p. It returns nil if there are no levels.
func (m *Model) fitLevels(o Options, p series.Panel, trials []calibrate.Trial) *LevelModel {
	if len(o.Levels) == 0 {
		return nil
	}
	l, rows := &LevelModel{Bounds: o.Levels}, p.LabelledRows()
	for j := range series.OwnQuantity(p.Sensors) {
		var own, other []float64
		for _, t := range rows {
			if level := l.levelOf(p.Row(t)[j]); level >= 0 {
				own, other = append(own, float64(l.levelOf(p.Row(t)[0]))), append(other, float64(level))
			}
		}
		if j == 0 {
			l.Field.Mean = stat.Mean(own, nil)
		} else if len(own) > 2 && stat.Correlation(own, other, nil) > minCorrelation {
			l.Inputs, l.Field.Means = append(l.Inputs, j), append(l.Field.Means, stat.Mean(other, nil))
		}
	}

	c, cases, bounds := &m.Calibrations[0], make([]ordinal.Case, len(trials)), make([]float64, len(l.Bounds))
	for i, t := range trials {
		z := c.Blend.Z(t.Evidence)
		cases[i] = l.caseOf(z, c.Errors.Size(t.Evidence, z), t.Seen)
		cases[i].Level = l.levelOf(p.Row(t.Row)[0])
	}
	for k, bound := range l.Bounds {
		bounds[k] = m.Core.Scales[0].To(bound)
	}
	l.Field.Prior = ordinal.FitPrior(bounds, cases)
	if !o.PriorOnly {
		l.Field.Learn(cases)
	}
	return l
}
