package imputer

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"ekmcd/imputer/internal/statespace"
	"ekmcd/internal/linalg"
)

// These bound the cost of a fit. Half as much again gains about half a percent.
const (
	maxColumns   = 4000
	tuneColumns  = 2000
	maxLandmarks = 204
)

// A lesson is what a core is fitted from.
type lesson struct {
	network   Network
	panel     panel
	scales    []scale
	distances []float64 // from the target to each input
	spatial   []float64
}

// tune returns a core fitted to the rows before the late ones, and the μ of each member that is best on those.
func (l lesson) tune(late []int) (*core, []float64) {
	c, s, completions := l.factorise(late[0], tuneColumns)
	late = spaced(late, tuneColumns/2)
	x, y := c.design(s, late), c.targets(l.panel, late)
	mus := make([]float64, len(completions))
	for m, completion := range completions {
		features, best := completion.features(x), math.Inf(1)
		estimates := make([]float64, len(y))
		for _, mu := range []float64{2, 1, 0.5, 0.25, 0.12, 0.06, 0.03, 0.01} {
			linalg.MulVec(estimates, features, completion.freeze(mu).Readout)
			var loss float64
			for i, z := range estimates {
				loss += math.Abs(c.Scales[0].from(z) - c.Scales[0].from(y[i]))
			}
			if loss < best || mus[m] == 0 {
				best, mus[m] = loss, mu
			}
		}
		c.Members = append(c.Members, completion.freeze(mus[m]))
	}
	return c, mus
}

// fit returns a core fitted to all rows.
func (l lesson) fit(mus []float64) *core {
	c, _, completions := l.factorise(len(l.panel.Steps), maxColumns)
	for m, completion := range completions {
		c.Members = append(c.Members, completion.freeze(mus[m]))
	}
	return c
}

// factorise fits all of a core that does not depend on μ, to the first rows of the panel.
// It also returns the core's view of the whole panel, without the target.
func (l lesson) factorise(rows, limit int) (*core, *scene, []completion) {
	c := &core{Lag: l.network.Lag, Scales: l.scales, Spatial: l.spatial}
	if period := mainPeriod(l.network.Step); float64(rows) >= 2*period {
		c.Period = period
	}
	train := l.panel.slice(0, rows)
	z := train.standardise(c.Scales)
	c.Cycles = fitCycles(l.network.Step, train.Steps, z)
	c.Dynamics = statespace.Fit(z)

	s, columns := c.blind(l.panel), spaced(train.labelledRows(), limit)
	x, y := c.design(s, columns), c.targets(l.panel, columns)
	recency := make([]float64, len(y))
	for i := range recency { // sites change slowly, so the latest steps count up to twice
		recency[i] = 1 + math.Exp(-float64(len(y)-i)/(0.15*float64(len(y))))
	}
	var trend, cost, theta []float64
	for range 2 {
		trend = c.fitTrend(x, y, theta)
		cost, theta = columnWeights(y, trend, recency, &c.Scales[0])
	}
	c.Low, c.High, c.Forest = floats.Min(trend), floats.Max(trend), c.fitForest(x, y, cost)
	landmarks := c.design(s, spaced(columns, maxLandmarks))
	var completions []completion
	for _, r := range c.recipes(l.distances) {
		completions = append(completions, complete(r, x, landmarks, y, theta))
	}
	return c, s, completions
}

// chooseRoots returns how many square roots make a linear estimate from the same step best, each
// quarter of the steps being estimated from the other three. A quantity that can be negative takes none.
func chooseRoots(p panel) int {
	if slices.ContainsFunc(p.Values, func(v float32) bool { return v < 0 }) {
		return 0
	}
	p = p.panel(p.Sensors, spaced(p.labelled(0), tuneColumns))
	losses := make([]float64, maxRoots+1)
	for roots := range losses {
		scales := p.scales(roots)
		z := p.standardise(scales)
		for t := range p.Steps {
			fillWithMean(z.RawRowView(t)[1:])
		}
		parts := newFolds(z, nil)
		for f, fold := range parts {
			beta := ridge(fold.rest, 3)
			for t, end := parts.rows(f, len(p.Steps)); t < end; t++ {
				losses[roots] += math.Abs(scales[0].from(linalg.Dot(beta, z.RawRowView(t)[1:])) - float64(p.row(t)[0]))
			}
		}
	}
	return floats.MinIdx(losses)
}

func fillWithMean(row []float64) {
	var others mean
	for _, v := range row {
		if known(v) {
			others.add(v, 1)
		}
	}
	for j, v := range row {
		if !known(v) {
			row[j] = others.value()
		}
	}
}
