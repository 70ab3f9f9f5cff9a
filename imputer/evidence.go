package imputer

import (
	"math"
	"slices"
)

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
// If they are h steps early, the completions estimate them as their Y's row h, from a window that is whole.
func (m *model) evidence(p panel, first, last, h int) []evidence {
	c := m.Core
	p = p.trim(last, c.Lag)
	s := c.scene(p)
	s.filled = c.Dynamics.Resmooth(s.seen, s.filled)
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
		if h > 0 && first <= t && t <= last && t-h >= c.Lag {
			for k, member := range c.Members {
				if h < len(member.Readouts) {
					estimates[k][n] = member.predict(c.design(s, []int{t - h}), h)[0]
				}
			}
		}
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
			own.add(math.Abs(residual[a]), 1/math.Abs(float64(a-t)))
		}
		e.ownUnrest = own.value()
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
	return change.value(), dark
}
