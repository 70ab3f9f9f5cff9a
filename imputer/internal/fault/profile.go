package fault

import (
	"slices"

	"ekmcd/imputer/internal/regress"
	"ekmcd/imputer/internal/series"
	"ekmcd/internal/stats"
)

const (
	minScreened = 100 // readings from which what is usual for a sensor is known well enough to find its faults
	minChange   = 72  // readings for which a new relation must have held to be the new normal: three days of hours
	candidates  = 40  // nearest sensors from which a check's neighbours are chosen; a shard reads as many

	// Samples of steps, which bound the cost of a sensor: to find a long fault, to choose neighbours, and for a remoteness.
	longFaultSteps, neighbourSteps, remotenessSteps = 641, 307, 101

	historyParts   = 8   // into which the history is cut, to find where the sensor is most like its neighbours
	minRemoteParts = 3   // what is briefer may be usual for the site, such as a daily jam
	minRemoteness  = 0.7 // less than this is no standard to hold other steps to
	soundScore     = 0.5 // against 1 for a suspect reading: a change lasts while a third of the readings are suspect
)

// neighbourQuota takes few by distance alone, since a check has room for only eight.
var neighbourQuota = regress.Quota{Nearest: 3, Complementary: 5, Total: CheckSize - 1}

// profile fits a sensor's check and runs it over the history, as a monitor would have. It reads no other profile.
// near has the sensor and then the candidates for its neighbours, all of which are in h.
func (r Screener) profile(h series.Columns, near []int) Profile {
	sensor := near[0]
	all, values := h.Readings(sensor)
	nearest := near[:min(len(near), CheckSize)]
	p := Profile{Readings: len(all), FittedOn: len(all), Screened: r.Detect && len(all) >= minScreened}
	if r.Amount && oftenZero(values) {
		return profileAmount(p, h.Sample(nearest, all))
	}

	// No check is to learn from a long fault, not even which neighbours to use.
	rows, varying := all, all
	if p.Screened {
		varying = stats.Pick(all, varyingRows(values, 1))
		if faulty := findLongFault(compare(h.Sample(nearest, stats.Spaced(varying, longFaultSteps)))); faulty != nil {
			dropped := func(t int) bool { return faulty.Contain(h.Steps[t]) }
			rows, varying = slices.DeleteFunc(slices.Clone(rows), dropped), slices.DeleteFunc(varying, dropped)
		}
	}
	neighbours := neighbourQuota.Choose(h.Sample(near, stats.Spaced(varying, neighbourSteps)))
	panel := h.Sample(append([]int{sensor}, neighbours...), rows)
	if !p.Screened {
		p.Labelled, p.Check = len(rows), fitCheck(panel, stats.UpTo(len(rows))).finish()
		return p
	}
	c, sound := r.screen(panel, &p.State, func(some []int) float64 {
		return remoteness(compare(h.Sample(nearest, stats.Pick(rows, stats.Spaced(some, remotenessSteps)))))
	})
	p.Labelled, p.Check, p.Seen = len(sound), c.finish(), h.Steps[all[len(all)-1]]
	p.Distrusted = complement(stats.Pick(h.Steps, all), stats.Pick(panel.Steps, sound))
	if p.Seen != panel.Steps[len(panel.Steps)-1] {
		p.State = State{Drifting: true} // a long fault goes on until the check sees it end
	}
	return p
}

// screen returns a check of p's target, which has a value in every row, and the rows that are sound.
// It leaves s as it is after the last row. remote gives the target's remoteness in some rows.
func (r Screener) screen(p series.Panel, s *State, remote func(rows []int) float64) (*draft, []int) {
	// The first check is fitted where the sensor is most like its neighbours, and the second on all
	// that the first finds sound.
	c := r.fitCheck(p, plausibleRows(varyingRows(p.Values, len(p.Sensors)), remote))
	evidence := r.evidence()
	sound := c.soundRows(p, evidence, s)
	if len(sound) >= minChange && len(sound) < len(p.Steps) {
		c = r.fitCheck(p, sound)
		sound = c.soundRows(p, evidence, s)
	}
	since, lasting := lastingChange(p, sound)
	if !lasting {
		return c, sound
	}
	// A change that leaves the sensor among its neighbours is its new normal.
	earlier, _ := slices.BinarySearch(sound, since)
	if muchFarther(remote(stats.UpTo(len(p.Steps))[since:]), remote(sound[:earlier])) {
		return c, sound
	}
	p = p.Slice(since, len(p.Steps))
	c, sound = r.fitCheck(p, varyingRows(p.Values, len(p.Sensors))), sound[:earlier]
	for _, t := range c.soundRows(p, evidence, s) {
		sound = append(sound, since+t)
	}
	return c, sound
}

// soundRows returns the rows of p in which the check finds no fault. It starts s afresh.
func (c *Check) soundRows(p series.Panel, e *Evidence, s *State) []int {
	*s = State{}
	rows := make([]int, 0, len(p.Steps))
	for t := range p.Steps {
		var values [CheckSize]float32
		copy(values[:], p.Row(t))
		faulty := c.detectWith(e, p.Steps[t], s, &values, values)
		rows = append(rows, t)
		for len(rows) > 0 && rows[len(rows)-1] > t-faulty {
			rows = rows[:len(rows)-1]
		}
	}
	return rows
}

// complement returns the spans of the steps that are not among the kept ones.
func complement(steps, kept []int64) (s series.Spans) {
	open := false
	for _, step := range steps {
		switch {
		case len(kept) > 0 && kept[0] == step:
			kept, open = kept[1:], false
		case open:
			s[len(s)-1].Last = step
		default:
			s, open = append(s, series.Span{First: step, Last: step}), true
		}
	}
	return s
}

// muchFarther reports whether remoteness a is twice b, which suggests a fault.
func muchFarther(a, b float64) bool { return a > 2*max(b, minRemoteness) }

// plausibleRows cuts the rows into parts, and leaves out long runs of parts that are much more remote than the second best.
func plausibleRows(rows []int, remote func(rows []int) float64) []int {
	parts := slices.Collect(slices.Chunk(rows, (len(rows)+historyParts-1)/historyParts))
	distances := make([]float64, len(parts))
	for i, part := range parts {
		distances[i] = remote(part)
	}
	good := slices.Sorted(slices.Values(distances))[1]
	plausible := make([]int, 0, len(rows))
	for from, to := 0, 0; from < len(parts); from = to {
		far := muchFarther(distances[from], good)
		for to < len(parts) && muchFarther(distances[to], good) == far {
			to++
		}
		if !far || to-from < minRemoteParts {
			plausible = append(plausible, slices.Concat(parts[from:to]...)...)
		}
	}
	return plausible
}

// lastingChange returns the row from which the target has often been suspect until now, if that has lasted.
func lastingChange(p series.Panel, sound []int) (since int, ok bool) {
	// Going back, suspect rows raise a sum and sound ones lower it; the change is where it peaks.
	// A repeated reading counts for nothing: being stuck is no relation.
	var sum, peak float64
	for t := len(p.Steps) - 1; t > 0 && sum > peak-minChange; t-- {
		if last := len(sound) - 1; last >= 0 && sound[last] == t {
			sum, sound = sum-soundScore, sound[:last]
		} else if p.Target(t) != p.Target(t-1) {
			sum++
		}
		if sum > peak {
			since, peak = t, sum
		}
	}
	return since, peak >= minChange/4 && len(p.Steps)-since >= minChange
}
