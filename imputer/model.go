package imputer

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"ekmcd/internal/linalg"
)

// A Model estimates one sensor, its target, from the sensors that it was fitted on. It never changes.
type Model struct{ m model }

type model struct {
	Sensors []int // the target, then its inputs
	Core    *core
	Mix     []float64 // the weight of each member
	Memory  memory
	Blend   blend
	Spread  spread

	Through int64   // the last step that it was fitted on
	Columns int     // how many steps that was
	Error   float64 // its mean absolute error in validation, without the target's own readings
	Passed  []int   // the sensors that would have been inputs, had they been reporting
	Kept    panel   // its last labelled steps, for when the history has moved on
}

// Estimate returns estimates for the steps from first to last, at which the target is dark. It uses
// all that recent holds within Reach of them. Intervals hold the given share of true values.
func (m *Model) Estimate(recent History, first, last int64, level float64) []Estimate {
	from, to := m.m.extent(recent, first, last)
	steps := make([]int64, to-from+1)
	for i := range steps {
		steps[i] = from + int64(i)
	}
	p := gather(m.m.Sensors, m.m.Sensors, steps, recent.row)
	s := &m.m.Core.Scales[0]
	floor := math.Inf(-1)
	if s.Roots > 0 && !slices.ContainsFunc(p.Values, func(v float32) bool { return v < 0 }) {
		floor = 0
	}
	low, high := m.m.Spread.Errors.bounds(level)
	estimates := make([]Estimate, last-first+1)
	for i, e := range m.m.evidence(p, int(first-from), int(last-from)) {
		z := m.m.Blend.of(e)
		width := m.m.Spread.scale(e, z)
		estimates[i] = Estimate{max(s.from(z), floor), max(s.from(z+low*width), floor), max(s.from(z+high*width), floor), "ekmc"}
	}
	return estimates
}

// extent returns the steps to look at. With none of the target's readings in reach, a few suffice,
// as long as some inputs reported in them.
func (m *model) extent(recent History, first, last int64) (from, to int64) {
	from, to = first-8, last
	var read []int
	near, inputs := recent.between(first-Reach, last+Reach), false
	for t, step := range slices.Backward(near.Steps) {
		reported := func(sensor int) bool { return known(cell(near.Rows[t], sensor)) }
		if step < first && !inputs && slices.ContainsFunc(m.Sensors, reported) {
			from, inputs = min(from, step), true
		}
		if reported(m.Sensors[0]) {
			read = append(read, int(step-first))
		}
		to = max(to, step)
	}
	slices.Reverse(read)
	if a := anchors(0, read, m.Core.Period); len(a) > 0 {
		from = min(from, first+int64(a[0]))
	}
	return from - int64(margin(m.Core.Lag)), to + int64(m.Core.Lag)
}

// evidence is what is known about the target's z at one step.
type evidence struct {
	ensemble    float64 // EKMC, from the inputs alone
	carried     float64 // and with its residual carried from the target's own readings
	unexplained float64 // the share of that residual's variance that they leave
	linear      float64 // the state-space estimate
	variance    float64 // and its variance

	blackout     float64 // the share of the inputs that are dark, by relevance
	unrest       float64 // how fast the inputs are changing
	ownUnrest    float64 // how much the ensemble missed at the target's readings; 0 if there are none
	disagreement float64 // among the members
}

// evidence weighs up rows first to last of p, which are at least L from its ends.
func (m *model) evidence(p panel, first, last int) []evidence {
	c := m.Core
	s := c.scene(p)
	read := slices.DeleteFunc(p.labelledRows(), func(t int) bool { return t < c.Lag || t >= len(p.Steps)-c.Lag })
	var rows []int
	anchorsOf := make([][]int, last-first+1)
	for i := range anchorsOf {
		anchorsOf[i] = anchors(first+i, read, c.Period)
		rows = append(append(rows, first+i), anchorsOf[i]...)
	}
	slices.Sort(rows)
	rows = slices.Compact(rows)

	ensemble, residual, disagreement := make([]float64, len(p.Steps)), make([]float64, len(p.Steps)), make([]float64, len(p.Steps))
	estimates := c.estimates(c.design(s, rows))
	for n, t := range rows {
		for k, w := range m.Mix {
			ensemble[t] += w * estimates[k][n]
		}
		disagreement[t] = math.Abs(estimates[0][n] - estimates[1][n])
		residual[t] = s.seen.At(t, 0) + s.usual.At(t, 0) - ensemble[t]
	}

	relevance := c.relevance()
	all := make([]evidence, len(anchorsOf))
	for i, anchors := range anchorsOf {
		t, e := first+i, &all[i]
		e.ensemble, e.disagreement = ensemble[t], disagreement[t]
		e.carried, e.unexplained = m.Memory.carry(t, anchors, pick(residual, anchors))
		e.carried += e.ensemble
		e.linear, e.variance = s.filled.At(t, 0)+s.usual.At(t, 0), s.filled.Variance(t)
		e.unrest, e.blackout = s.unrest(t, relevance)
		var own mean
		for _, a := range anchors {
			if a > 0 && known(residual[a]) {
				own.add(math.Abs(residual[a]), 1/math.Abs(float64(a-t)))
			}
		}
		e.ownUnrest = own.or(0)
	}
	return all
}

// relevance returns each input's share of the trend.
func (c *core) relevance() []float64 {
	r := make([]float64, len(c.Scales)-1)
	for i, weight := range c.Trend[:len(r)*(2*c.Lag+1)] {
		r[i%len(r)] += math.Abs(weight) + 1e-9
	}
	sumToOne(r)
	return r
}

// unrest returns how much the inputs change from step to step around row t, and how many are dark there.
func (s *scene) unrest(t int, relevance []float64) (unrest, dark float64) {
	for j, v := range s.seen.RawRowView(t)[1:] {
		if !known(v) {
			dark += relevance[j]
		}
	}
	var change mean
	visit := func(row int, weight float64) {
		if row < 1 || row >= len(s.steps) {
			return
		}
		before := s.seen.RawRowView(row - 1)[1:]
		for j, v := range s.seen.RawRowView(row)[1:] {
			if d := v - before[j]; known(d) {
				change.add(math.Abs(d), weight*relevance[j])
			}
		}
	}
	for d, weight := 0, 1.0; d < len(s.steps) && weight > 0.02*change.weight; d, weight = d+1, 0.75*weight {
		visit(t-d, weight)
		visit(t+1+d, weight)
	}
	return change.or(0), dark
}

// A blend is how far to move from the ensemble's estimate towards the state-space model's, as a
// linear function of the situation.
type blend []float64

func (e evidence) situation() []float64 {
	return []float64{1, 1 - e.unexplained, e.blackout}
}

func (b blend) of(e evidence) float64 {
	return e.carried + min(max(linalg.Dot(b, e.situation()), 0), 1)*(e.linear-e.carried)
}

// fitBlend lowers the absolute error over the trials, by reweighted least squares drawn to a prior.
func fitBlend(trials []trial) blend {
	prior := blend{0.15, 0.4, 0.1}
	b := slices.Clone(prior)
	for range 6 {
		var usual mean
		for _, t := range trials {
			usual.add(math.Abs(t.truth-b.of(t.evidence)), t.cost)
		}
		g, pull := linalg.Lower(len(b), func(int, int) float64 { return 0 }), make([]float64, len(b))
		for _, t := range trials {
			x := t.situation()
			floats.Scale(t.linear-t.carried, x)
			weight := t.cost / max(math.Abs(t.truth-b.of(t.evidence)), 0.2*usual.or(0), 1e-12)
			floats.AddScaled(pull, weight*(t.truth-t.carried-linalg.Dot(prior, x)), x)
			for i, row := range g {
				floats.AddScaled(row, weight*x[i], x[:i+1])
			}
		}
		g.Factor(1.0*usual.sum/math.Sqrt(float64(len(trials))) + 1e-12)
		g.Solve(pull)
		floats.AddTo(b, prior, pull)
	}
	return b
}
