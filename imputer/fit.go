package imputer

import (
	"math"
	"slices"
)

// MinColumns is how many labelled steps a model needs.
const MinColumns = 48

const (
	keptColumns = 1000 // labelled steps that a model keeps
	candidates  = 200  // nearest sensors from which its inputs are chosen
)

// A Brief says which model to fit.
type Brief struct {
	Target    int
	Absent    []bool // by sensor: not to be relied on as an input
	Incumbent *Model // the one in service, if any
}

// Fit returns a model of the target, from as much of h as the survey has seen and trusts. If the
// history has moved on since the target last reported, it uses what the incumbent has kept.
// It returns nil if there is too little to learn from.
func (s *Survey) Fit(h History, b Brief) *Model {
	var from source = screened{h, s}
	labelled := from.labelled(b.Target)
	if b.Incumbent != nil && len(b.Incumbent.m.Kept.labelledRows()) > 2*len(labelled) && s.trusts(b.Incumbent) {
		from = b.Incumbent.m.Kept
		labelled = from.labelled(b.Target)
	}
	return s.fit(from, labelled, b)
}

// fit learns from all the labelled steps or, if the target has changed, from those since.
func (s *Survey) fit(from source, labelled []int64, b Brief) *Model {
	if len(labelled) < MinColumns {
		return nil
	}
	sensors, passed := s.chooseInputs(from, labelled, b)
	if since := suspectChange(from.panel(sensors, labelled)); since > 0 {
		// It may only be a curve that looked like a change, so real models decide.
		cut := len(labelled) - (len(labelled)-since)/4
		newSensors, newPassed := s.chooseInputs(from, labelled[since:cut], b)
		all, latest := s.fitOn(from, labelled[:cut], sensors, passed), s.fitOn(from, labelled[since:cut], newSensors, newPassed)
		if latest.m.errorOn(from, labelled[cut:]) < 0.6*all.m.errorOn(from, labelled[cut:]) {
			labelled, sensors, passed = labelled[since:], newSensors, newPassed
		}
	}
	return s.fitOn(from, labelled, sensors, passed)
}

func (s *Survey) fitOn(from source, labelled []int64, sensors, passed []int) *Model {
	m := model{Sensors: sensors, Passed: passed, Through: labelled[len(labelled)-1], Columns: len(labelled)}
	p := from.panel(m.Sensors, around(labelled, margin(s.network.Lag)))
	for t, step := range p.Steps {
		if step < labelled[0] || step > m.Through { // a margin is not to be learnt from
			darken(p.row(t)[:1])
		}
	}
	rows := p.labelledRows()
	late := rows[len(rows)*3/4:]

	l := lesson{network: s.network, panel: p, scales: p.scales(chooseRoots(p)), spatial: s.spatialWeights(sensors[0], sensors[1:])}
	for _, input := range m.Sensors[1:] {
		l.distances = append(l.distances, s.network.Sites[sensors[0]].Distance(s.network.Sites[input]))
	}
	// All that is chosen is chosen on the latest steps, by a core that has seen only the earlier ones.
	var mus []float64
	m.Core, mus = l.tune(late)
	m.validate(p, rows, late)
	m.Core = l.fit(mus)

	kept := p.slice(rows[max(len(rows)-keptColumns, 0)]-margin(s.network.Lag), len(p.Steps))
	m.Kept = panel{kept.Sensors, slices.Clone(kept.Steps), slices.Clone(kept.Values)}
	return &Model{m}
}

// chooseInputs returns the target followed by its inputs, and the absent sensors that it would have preferred.
func (s *Survey) chooseInputs(from source, labelled []int64, b Brief) (sensors, passed []int) {
	inputs := quota{nearest: 8, complementary: 8, total: 20}
	near := append([]int{b.Target}, s.index.Nearest(b.Target, candidates)...)
	sample := from.panel(near, spaced(labelled, 1500))
	absent := func(sensor int) bool { return sensor != b.Target && b.Absent[sensor] }
	chosen := inputs.choose(sample)
	passed = slices.DeleteFunc(slices.Clone(chosen), func(sensor int) bool { return !absent(sensor) })
	if len(passed) > 0 {
		chosen = inputs.choose(sample.panel(slices.DeleteFunc(slices.Clone(near), absent), sample.Steps))
	}
	return append([]int{b.Target}, chosen...), passed
}

// validate chooses the members' weights, the memory, the blend and the intervals on the late rows,
// which the core has not seen.
func (m *model) validate(p panel, rows, late []int) {
	c := m.Core
	used := rows[max(len(rows)-max(len(late), 600), 0):] // fewer residuals would make a poor memory
	estimates, y := c.estimates(c.design(c.blind(p), used)), c.targets(p, used)
	cost, prior := make([]float64, len(y)), make([]float64, len(estimates))
	for i := len(used) - len(late); i < len(used); i++ {
		cost[i] = c.Scales[0].slope(y[i])
	}
	for k := range len(prior) - 1 { // the spatial estimate has to earn its place
		prior[k] = 1 / float64(len(prior)-1)
	}
	m.Mix = mix(estimates, y, cost, prior)

	residuals := slices.Repeat([]float64{math.NaN()}, used[len(used)-1]-used[0]+1)
	for i, t := range used {
		r := y[i]
		for k, w := range m.Mix {
			r -= w * estimates[k][i]
		}
		residuals[t-used[0]] = r
		m.Error += cost[i] * math.Abs(r) / float64(len(late))
	}
	m.Memory = fitMemory(residuals, c.Period)

	trials := m.rehearse(p, late)
	m.Blend = fitBlend(trials)
	m.Spread, m.Audit = fitSpread(trials, m.Blend), newAudit(trials, m.Blend)
}
