package imputer

import (
	"slices"
)

const (
	minScreened = 100 // labelled steps from which a sensor's habits are known well enough to judge it
	minChange   = 72  // readings for which a new relation must have held to be taken as the new normal
)

// examine fits a sensor's check and runs it over the history, as a monitor would have. It reads no other dossier.
func (s *Survey) examine(h History, sensor int, absent []bool) dossier {
	labelled, values := h.readings(sensor)
	near := append([]int{sensor}, slices.DeleteFunc(s.index.Nearest(sensor, 40), func(j int) bool { return absent[j] })...)
	nearest := near[:min(len(near), checkSize)]
	d := dossier{Readings: len(labelled), Basis: len(labelled), Judged: s.network.Screen && len(labelled) >= minScreened}

	// No check is to learn from a long fault, not even which neighbours to use.
	rows, lively := labelled, labelled
	if d.Judged {
		lively = pick(labelled, livelyRows(values, 1))
		if faulty := outcast(compare(h.sample(nearest, spaced(lively, 641)))); faulty != nil {
			dropped := func(t int) bool { return faulty.holds(h.Steps[t]) }
			rows, lively = slices.DeleteFunc(slices.Clone(rows), dropped), slices.DeleteFunc(lively, dropped)
		}
	}
	neighbours := quota{nearest: 3, complementary: 5, total: checkSize - 1}.choose(h.sample(near, spaced(lively, 307)))
	p := h.sample(append([]int{sensor}, neighbours...), rows)
	if !d.Judged {
		d.Labelled, d.Check = len(rows), newCheck(p, upTo(len(rows))).finished()
		return d
	}
	c, sound := screen(p, &d.Watch, func(some []int) float64 {
		return remoteness(compare(h.sample(nearest, pick(rows, spaced(some, 101)))))
	})
	d.Labelled, d.Check, d.Distrusted = len(sound), c.finished(), complement(pick(h.Steps, labelled), pick(p.Steps, sound))
	if d.Seen = h.Steps[labelled[len(labelled)-1]]; d.Seen != p.Steps[len(p.Steps)-1] {
		d.Watch = watch{Drifting: true} // a long fault goes on until the check sees it end
	}
	return d
}

// screen returns a check of p's target, which has a value in every row, and the rows that are sound.
// It leaves w as it is after the last row. remote gives the target's remoteness in some rows.
func screen(p panel, w *watch, remote func(rows []int) float64) (*roughCheck, []int) {
	// The first check is fitted where the sensor is most like its neighbours, and the second on all
	// that the first finds sound.
	c := newCheck(p, plausibleRows(livelyRows(p.Values, len(p.Sensors)), remote))
	sound := c.soundRows(p, w)
	if len(sound) >= minChange && len(sound) < len(p.Steps) {
		c = newCheck(p, sound)
		sound = c.soundRows(p, w)
	}
	since, lasting := lastingChange(p, sound)
	if !lasting {
		return c, sound
	}
	// A change that leaves the sensor among its neighbours is its new normal.
	earlier, _ := slices.BinarySearch(sound, since)
	if farther(remote(upTo(len(p.Steps))[since:]), remote(sound[:earlier])) {
		return c, sound
	}
	p = p.slice(since, len(p.Steps))
	c, sound = newCheck(p, livelyRows(p.Values, len(p.Sensors))), sound[:earlier]
	for _, t := range c.soundRows(p, w) {
		sound = append(sound, since+t)
	}
	return c, sound
}

// soundRows returns the rows of p in which the check finds no fault. It starts w afresh.
func (c *check) soundRows(p panel, w *watch) []int {
	*w = watch{}
	rows := make([]int, 0, len(p.Steps))
	for t := range p.Steps {
		faulty := c.judge(w, p.row(t))
		for rows = append(rows, t); len(rows) > 0 && rows[len(rows)-1] > t-faulty; {
			rows = rows[:len(rows)-1]
		}
	}
	return rows
}

// complement returns the spans of the steps that are not among the kept ones.
func complement(steps, kept []int64) spans {
	var s spans
	open := false
	for _, step := range steps {
		switch {
		case len(kept) > 0 && kept[0] == step:
			kept, open = kept[1:], false
		case open:
			s[len(s)-1].Last = step
		default:
			s, open = append(s, span{step, step}), true
		}
	}
	return s
}

// Distrusts reports whether the survey found a sensor's reading at a step faulty.
func (s *Survey) Distrusts(sensor int, step int64) bool { return s.distrusted(sensor).holds(step) }

// farther reports whether remoteness a is so much above b as to suggest a fault.
func farther(a, b float64) bool { return a > 2*max(b, 0.7) }

// plausibleRows cuts the rows into eighths, and leaves out runs of three or more that are far more remote
// than the second best. What is briefer may be the site's own habit, such as a daily jam.
func plausibleRows(rows []int, remote func(rows []int) float64) []int {
	parts := slices.Collect(slices.Chunk(rows, (len(rows)+7)/8))
	distances := make([]float64, len(parts))
	for i, part := range parts {
		distances[i] = remote(part)
	}
	good := slices.Sorted(slices.Values(distances))[1]
	plausible := make([]int, 0, len(rows))
	for from, to := 0, 0; from < len(parts); from = to {
		far := farther(distances[from], good)
		for to < len(parts) && farther(distances[to], good) == far {
			to++
		}
		if !far || to-from < 3 {
			plausible = append(plausible, slices.Concat(parts[from:to]...)...)
		}
	}
	return plausible
}

// lastingChange returns the row from which the target has mostly been suspect until now, if that has lasted.
func lastingChange(p panel, sound []int) (since int, ok bool) {
	// Going back, a suspect row scores 1 and a sound one −1/2; the change is where the sum peaks.
	// A repeated reading scores nothing: being stuck is no relation.
	var sum, peak float64
	for t := len(p.Steps) - 1; t > 0 && sum > peak-minChange; t-- {
		if last := len(sound) - 1; last >= 0 && sound[last] == t {
			sum, sound = sum-0.5, sound[:last]
		} else if p.row(t)[0] != p.row(t - 1)[0] {
			sum++
		}
		if sum > peak {
			since, peak = t, sum
		}
	}
	return since, peak >= minChange/4 && len(p.Steps)-since >= minChange
}
