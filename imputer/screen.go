package imputer

import (
	"slices"
)

const (
	minScreened = 100 // labelled steps from which a sensor's habits are known well enough to judge it
	minChange   = 72  // readings for which a new relation must have held to be taken as the new normal
)

// examine fits a sensor's check and runs it over the history, as a monitor would have.
func (s *Survey) examine(h History, sensor int, absent []bool) dossier {
	from := screened{h, s}
	labelled := from.labelled(sensor)
	near := append([]int{sensor}, slices.DeleteFunc(s.index.Nearest(sensor, 40), func(j int) bool { return absent[j] })...)
	nearest := near[:min(len(near), checkSize)]
	judged := s.network.Screen && len(labelled) >= minScreened

	// No check is to learn from a long fault, not even which neighbours to use.
	steps, lively := labelled, labelled
	if judged {
		lively = pick(labelled, livelyRows(from.panel(near[:1], labelled)))
		faulty := outcast(compare(from.panel(nearest, spaced(lively, 641))))
		steps, lively = slices.DeleteFunc(slices.Clone(steps), faulty.holds), slices.DeleteFunc(lively, faulty.holds)
	}
	neighbours := quota{nearest: 3, complementary: 5, total: checkSize - 1}.choose(from.panel(near, spaced(lively, 307)))
	p := from.panel(append([]int{sensor}, neighbours...), steps)
	if !judged {
		return dossier{Labelled: len(steps), Check: newCheck(p, p.labelledRows())}
	}
	c, sound := screen(p, func(rows []int) float64 {
		return remoteness(compare(from.panel(nearest, pick(steps, spaced(rows, 101)))))
	})
	return dossier{Labelled: len(sound), Distrusted: complement(labelled, pick(steps, sound)), Check: c}
}

// screen returns a check of p's target, and the rows that are sound. remote gives its remoteness in some rows.
func screen(p panel, remote func(rows []int) float64) (*check, []int) {
	// The first check is fitted where the sensor is most like its neighbours, and the second on all
	// that the first finds sound.
	c := newCheck(p, plausibleRows(livelyRows(p), remote))
	sound := c.soundRows(p)
	if len(sound) >= minChange && len(sound) < len(p.Steps) {
		c = newCheck(p, sound)
		sound = c.soundRows(p)
	}
	since, lasting := lastingChange(p, sound)
	if !lasting {
		return c, sound
	}
	// A change that leaves the sensor among its neighbours is its new normal.
	earlier, _ := slices.BinarySearch(sound, since)
	if farther(remote(p.labelledRows()[since:]), remote(sound[:earlier])) {
		return c, sound
	}
	p = p.slice(since, len(p.Steps))
	c, sound = newCheck(p, livelyRows(p)), sound[:earlier]
	for _, t := range c.soundRows(p) {
		sound = append(sound, since+t)
	}
	return c, sound
}

// soundRows returns the rows of p in which the check finds no fault.
func (c *check) soundRows(p panel) []int {
	var w watch
	rows := make([]int, 0, len(p.Steps))
	for t := range p.Steps {
		faulty := c.judge(&w, p.row(t))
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
	var plausible []int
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
