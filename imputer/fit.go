package imputer

import (
	"slices"
	"sync"
)

// MinColumns is how many labelled steps a model needs, unless it borrows.
const MinColumns = 48

const (
	keptColumns = 1000 // labelled steps that a model keeps
	candidates  = 200  // nearest sensors from which its inputs are chosen
)

// A Brief says which model to fit.
type Brief struct {
	Target    int
	Absent    []bool // by sensor: not to be relied on as an input
	Dark      []bool // by sensor, or nil: not reporting just now
	Incumbent *Model // the one in service, if any
}

// CanFit reports whether the method has models, and the survey has seen enough of a sensor for one.
func (s *Survey) CanFit(sensor int) bool { return s != nil && s.suffice(sensor, s.Labelled(sensor)) }

func (s *Survey) suffice(target, labelled int) bool {
	return s.network.Method.modelled() && (labelled >= MinColumns || labelled >= minBorrowing && s.methodFor(target, labelled).borrows())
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

// A cast is who has a part in a model.
type cast struct {
	sensors []int // the target, then its inputs
	passed  []int // absent ones that it would have preferred
	fellows []int // that share Y with the target
}

// fit learns from all the labelled steps or, if the target has changed, from those since.
func (s *Survey) fit(from source, labelled []int64, b Brief) *Model {
	if !s.suffice(b.Target, len(labelled)) {
		return nil
	}
	method := s.methodFor(b.Target, len(labelled))
	chosen := s.chooseCast(method, from, labelled, b)
	if len(chosen.sensors) < 2 && !method.full() {
		return nil
	}
	if since := suspectChange(from.panel(chosen.sensors, labelled)); since > 0 {
		// It may only be a curve that looked like a change, so real models decide.
		cut := len(labelled) - (len(labelled)-since)/4
		anew := s.chooseCast(method, from, labelled[since:cut], b)
		all, latest := s.fitOn(method, from, labelled[:cut], chosen), s.fitOn(method, from, labelled[since:cut], anew)
		if latest.m.errorOn(from, labelled[cut:]) < 0.6*all.m.errorOn(from, labelled[cut:]) {
			labelled, chosen = labelled[since:], anew
		}
	}
	return s.fitOn(method, from, labelled, chosen)
}

func (s *Survey) fitOn(method Method, from source, labelled []int64, chosen cast) *Model {
	m := model{Method: method.Name, Sensors: chosen.sensors, Passed: chosen.passed, Through: labelled[len(labelled)-1], Columns: len(labelled)}
	l := s.lesson(method, from, labelled, chosen)
	p := l.panel
	rows := p.labelledRows()
	late := rows[len(rows)*3/4:]
	if method.borrows() { // a quarter of a short history would calibrate nothing
		late = rows[len(rows)/2:]
	}

	var final draft
	var beside sync.WaitGroup
	if factorise := func() { final = l.factorise(len(p.Steps), maxColumns) }; s.network.Parallel {
		beside.Go(factorise)
	} else {
		factorise()
	}
	// All that is chosen is chosen on the latest steps, by a core that has seen only the earlier ones.
	tuned, mus := l.tune(late)
	m.Core = tuned.finish(method, mus)
	m.validate(method, p, tuned.scene, rows, late)
	beside.Wait()
	if m.Core = final.finish(method, mus); !method.full() {
		m.Mix = m.Core.shares()
	}

	kept := p.slice(rows[max(len(rows)-keptColumns, 0)]-margin(s.network.Lag), len(p.Steps))
	m.Kept = panel{kept.Sensors, slices.Clone(kept.Steps), slices.Clone(kept.Values)}
	return &Model{m}
}

func (s *Survey) chooseCast(method Method, from source, labelled []int64, b Brief) cast {
	inputs := quota{nearest: 8, complementary: 8, total: 20}
	switch {
	case method.Name == "joint":
		if fellows, inputs := s.jointSensors(b, from, spaced(labelled, 1500)); len(inputs) > 0 {
			return cast{sensors: append([]int{b.Target}, inputs...), fellows: fellows}
		} // in a blackout, it is a single completion
	case method.borrows(): // so few steps would choose by luck
		inputs = quota{spatialNeighbours, spatialNeighbours, spatialNeighbours}
	}
	near := append([]int{b.Target}, s.index.Nearest(b.Target, candidates)...)
	sample := from.panel(near, spaced(labelled, 1500))
	absent := func(sensor int) bool { return sensor != b.Target && b.Absent[sensor] }
	chosen := inputs.choose(sample)
	passed := slices.DeleteFunc(slices.Clone(chosen), func(sensor int) bool { return !absent(sensor) })
	if len(passed) > 0 {
		chosen = inputs.choose(sample.panel(slices.DeleteFunc(slices.Clone(near), absent), sample.Steps))
	}
	return cast{sensors: append([]int{b.Target}, chosen...), passed: passed}
}
