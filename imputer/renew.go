package imputer

import (
	"cmp"
	"context"
	"slices"
)

// A renewal examines this many sensors for each new step, and at least so many, besides those that it must.
const examinedPerStep, leastExamined = 4, 100

// Renew returns the survey of a later history, which is not empty. Most sensors keep their checks, which
// are only run over the new steps; so but for one count of the readings, the cost follows the news.
// Up to 100 sensors get what [NewSurvey] would give. It uses one processor, and fails only if ctx ends.
func (s *Survey) Renew(ctx context.Context, h History, absent []bool) (*Survey, error) {
	next := surveyOfReadings(s.network, h)
	var afresh, kept []int
	for _, sensor := range next.examinable() {
		if s.dossier(sensor).serves(next.s.Sensors[sensor].Readings, s.network.Screen) {
			kept = append(kept, sensor)
		} else {
			afresh = append(afresh, sensor)
		}
	}
	budget := max(leastExamined, examinedPerStep*len(h.between(s.s.Through+1, max(s.s.Through, next.s.Through)).Steps))
	if len(kept) > budget {
		urgent := make([]bool, len(next.s.Sensors))
		for _, sensor := range kept {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			d := &next.s.Sensors[sensor]
			d.inherit(s.dossier(sensor), h)
			urgent[sensor] = d.extend(h, s.s.Through) || d.Check.deserted(absent)
		}
		kept = next.neediest(kept, urgent, budget)
	}
	return next.finish(ctx, h, append(afresh, kept...), absent, 1)
}

// serves reports whether a dossier will do for a sensor that now has so many readings.
func (d *dossier) serves(readings int, screen bool) bool {
	grown := 2*readings >= 3*d.Basis || d.Basis < minScreened && readings != d.Basis
	return d.Check.Size > 0 && !grown && d.Judged == (screen && readings >= minScreened)
}

// deserted reports whether a quarter of a check's neighbours are absent.
func (c *check) deserted(absent []bool) bool {
	lost := 0
	for _, sensor := range c.neighbours() {
		if absent[sensor] {
			lost++
		}
	}
	return lost > 0 && 4*lost >= c.Size-1
}

// neediest returns as many of the sensors as the budget allows: the urgent, then those examined longest ago.
// The latter are sure of a quarter of it, or sensors that stay faulty would keep all others waiting for ever.
func (s *Survey) neediest(sensors []int, urgent []bool, budget int) []int {
	slices.SortFunc(sensors, func(a, b int) int { return cmp.Or(s.s.Sensors[b].Age-s.s.Sensors[a].Age, a-b) })
	var first, rest []int
	for _, sensor := range sensors {
		if urgent[sensor] && 4*len(first) < 3*budget {
			first = append(first, sensor)
		} else {
			rest = append(rest, sensor)
		}
	}
	return append(first, rest...)[:budget]
}

// inherit takes over an earlier dossier, less the spans that have left the history.
func (d *dossier) inherit(old *dossier, h History) {
	readings := d.Readings
	*d = *old
	d.Readings, d.Labelled, d.Age = readings, readings, old.Age+1
	d.Distrusted = slices.DeleteFunc(slices.Clone(old.Distrusted), func(s span) bool { return s.Last < h.Steps[0] })
}

// extend runs the check on from the last reading that it saw, and reports whether it finds a quarter of the
// new ones faulty. Of the readings that came late for the last survey, it sees those within Reach of its end.
func (d *dossier) extend(h History, through int64) (troubled bool) {
	if !d.Judged {
		return false
	}
	sensor, judged, faults := int(d.Check.Sensors[0]), 0, 0
	from, _ := slices.BinarySearch(h.Steps, max(d.Seen, through-Reach)+1)
	for t := from; t < len(h.Rows); t++ {
		if !known(cell(h.Rows[t], sensor)) {
			continue
		}
		values := d.Check.values(h.Rows[t])
		if faulty := d.Check.judge(&d.Watch, values[:]); faulty > 0 {
			d.distrust(h, t, faulty)
			faults += min(faulty, judged+1)
		}
		d.Seen, judged = h.Steps[t], judged+1
	}
	for _, s := range d.Distrusted {
		for _, row := range h.between(s.First, s.Last).Rows {
			if known(cell(row, sensor)) {
				d.Labelled--
			}
		}
	}
	return faults > 0 && 4*faults >= judged
}

// distrust marks the sensor's newest readings up to row t. A stuck run may reach back into an earlier survey.
func (d *dossier) distrust(h History, t, readings int) {
	s, before := span{h.Steps[t], h.Steps[t]}, d.Seen // before is the step of the reading before s
	for t--; t >= 0 && readings > 1; t-- {
		if known(cell(h.Rows[t], int(d.Check.Sensors[0]))) {
			s.First, readings = h.Steps[t], readings-1
		}
	}
	for last := len(d.Distrusted) - 1; last >= 0 && d.Distrusted[last].Last >= min(before, s.First); last-- {
		s.First, d.Distrusted = min(s.First, d.Distrusted[last].First), d.Distrusted[:last]
	}
	d.Distrusted = append(d.Distrusted, s)
}
