package imputer

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ekmcd/imputer/internal/kernel"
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
	method    Method
	panel     panel
	fellows   panel // at the same steps: the other sensors that are in Y
	scales    []scale
	z         *mat.Dense // the panel on those scales
	distances []float64  // to each input, from the target and its fellows together
	spatial   []float64
}

// lesson gathers what a model is fitted from.
func (s *Survey) lesson(method Method, from source, labelled []int64, chosen cast) lesson {
	target, inputs, steps := chosen.sensors[0], chosen.sensors[1:], labelled
	if method.borrows() {
		lent := from.labelled(s.donor(target))
		steps = slices.Compact(slices.Sorted(slices.Values(slices.Concat(labelled, lent[max(len(lent)-lentSteps, 0):]))))
	}
	p := from.panel(chosen.sensors, around(steps, margin(s.network.Lag)))
	for t, step := range p.Steps {
		if step < labelled[0] || step > labelled[len(labelled)-1] { // a margin is not to be learnt from
			darken(p.row(t)[:1])
		}
	}

	l := lesson{network: s.network, method: method, panel: p, fellows: from.panel(chosen.fellows, p.Steps), spatial: s.spatialWeights(target, inputs)}
	if method.borrows() {
		roots := 0
		if others := p.panel(inputs, p.Steps); len(others.labelledRows()) >= MinColumns && !p.hasNegative() {
			roots = chooseRoots(others)
		}
		l.scales = p.scales(roots)
		l.scales[0] = borrowedScale(p, l.spatial, roots)
	} else {
		l.scales = p.scales(chooseRoots(p))
	}
	l.z = p.standardise(l.scales)
	l.distances = make([]float64, len(inputs))
	for _, hidden := range append([]int{target}, chosen.fellows...) {
		for j, input := range inputs {
			l.distances[j] += s.network.Sites[hidden].Distance(s.network.Sites[input])
		}
	}
	return l
}

// tune returns a draft fitted to the rows before the late ones, and the μ of each completion that is best on those.
func (l lesson) tune(late []int) (draft, []float64) {
	d := l.factorise(late[0], tuneColumns)
	c := d.core
	late = spaced(late, tuneColumns/2)
	x, y := c.design(d.scene, late), c.targets(l.panel, late)
	mus := make([]float64, len(d.completions))
	for m, completion := range d.completions {
		features, best := member{Kernel: completion.kernel}.features(x), math.Inf(1)
		estimates := make([]float64, len(y))
		for _, mu := range []float64{2, 1, 0.5, 0.25, 0.12, 0.06, 0.03, 0.01} {
			linalg.MulVec(estimates, features, completion.freeze(mu).Readouts[0])
			var loss float64
			for i, z := range estimates {
				loss += math.Abs(c.Scales[0].from(z) - c.Scales[0].from(y[i]))
			}
			if loss < best || mus[m] == 0 {
				best, mus[m] = loss, mu
			}
		}
	}
	return d, mus
}

// A draft is all of a core that does not depend on μ.
type draft struct {
	core        *core
	scene       *scene // the whole panel, without the target
	problem     problem
	completions []completion
}

// finish returns the draft's core with its members.
func (d draft) finish(method Method, mus []float64) *core {
	d.core.Members = method.members(d.core, d.problem, d.completions, mus)
	d.core.shareLandmarks()
	return d.core
}

// factorise fits a draft to the first rows of the panel, on at most so many labelled ones.
func (l lesson) factorise(rows, limit int) draft {
	c := &core{Lag: l.network.Lag, Scales: l.scales, Spatial: l.spatial}
	if period := mainPeriod(l.network.Step); float64(rows) >= 2*period {
		c.Period = period
	}
	train := l.panel.slice(0, rows)
	z := mat.DenseCopyOf(linalg.View(l.z, 0, rows, 0, len(c.Scales)))
	c.Cycles = fitCycles(l.network.Step, train.Steps, z)
	c.Dynamics = statespace.Fit(z)

	s, columns := c.blindScene(l.panel.Steps, mat.DenseCopyOf(l.z)), spaced(train.labelledRows(), limit)
	x, y := c.design(s, columns), c.targets(l.panel, columns)
	theta := slices.Repeat([]float64{1}, len(y))
	var trend []float64
	switch {
	case l.method.borrows():
		trend = c.setTrend(x, c.borrow(l.method, c.design(s, spaced(innerRows(rows, c.Lag), lentSteps)), x, y))
	case l.method.full():
		var cost []float64
		for range 2 {
			trend = c.fitTrend(x, y, theta)
			cost, theta = columnWeights(y, trend, &c.Scales[0])
		}
		c.Forest = c.fitForest(x, y, cost)
	default:
		trend = c.fitTrend(x, y, theta)
	}
	c.Low, c.High = floats.Min(trend), floats.Max(trend)

	p := problem{x, kernel.Round(c.design(s, spaced(columns, maxLandmarks))), l.block(train, columns, x), l.method.Horizon, theta, l.method.Rank}
	var completions []completion
	for _, r := range l.method.recipes(c, l.distances) {
		completions = append(completions, p.complete(r))
	}
	return draft{c, s, p, completions}
}

// innerRows returns those of n rows that have a whole window.
func innerRows(n, lag int) []int {
	var rows []int
	for t := lag; t < n-lag; t++ {
		rows = append(rows, t)
	}
	return rows
}

// block returns Yᵀ for some rows of train: the target at t, …, t+H, and then each fellow at t.
// Where one of them is unknown, a linear estimate from x stands in.
func (l lesson) block(train panel, rows []int, x *mat.Dense) *mat.Dense {
	horizon, fellows := l.method.Horizon, l.fellows.scales(l.scales[0].Roots)
	y := mat.NewDense(len(rows), horizon+1+len(fellows), nil)
	y.Apply(func(n, k int, _ float64) float64 {
		switch t := rows[n]; {
		case k > horizon:
			return fellows[k-horizon-1].to(float64(l.fellows.row(t)[k-horizon-1]))
		case t+k < len(train.Steps):
			return l.scales[0].to(float64(train.row(t + k)[0]))
		}
		return math.NaN()
	}, y)
	for k := range y.RawMatrix().Cols {
		if values := mat.Col(nil, k, y); floats.HasNaN(values) {
			y.SetCol(k, fillByRidge(x, values))
		}
	}
	return y
}
