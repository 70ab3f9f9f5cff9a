package imputer

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	minScreened = 100 // labelled steps from which a sensor's habits are known well enough to judge it
	minChange   = 72  // readings for which a new relation must have held to be taken as the new normal
)

// examine fits a sensor's check and runs it over the history, as a monitor would have.
func (s *Survey) examine(h History, sensor int, absent []bool) dossier {
	from := screened{h, s}
	labelled := from.labelled(sensor)
	near := slices.DeleteFunc(s.index.Nearest(sensor, 40), func(j int) bool { return absent[j] })
	sample := from.panel(append([]int{sensor}, near...), spaced(labelled, 307))
	neighbours := quota{nearest: 3, complementary: 5, total: checkSize - 1}.choose(sample)
	p := from.panel(append([]int{sensor}, neighbours...), labelled)
	all := p.labelledRows()
	if !s.network.Screen || len(all) < minScreened {
		return dossier{Labelled: len(all), Check: newCheck(p, all)}
	}

	// The first check is fitted where the sensor is most like its neighbours, and the second on all
	// that the first finds sound.
	c := newCheck(p, plausibleRows(p, all))
	sound := c.soundRows(p)
	if len(sound) >= minChange {
		c = newCheck(p, sound)
		sound = c.soundRows(p)
	}
	if since, ok := lastingChange(p, sound); ok {
		c = newCheck(p, all[since:])
		earlier, _ := slices.BinarySearch(sound, since)
		sound = sound[:earlier]
		for _, t := range c.soundRows(p.slice(since, len(all))) {
			sound = append(sound, since+t)
		}
	}
	return dossier{Labelled: len(sound), Distrusted: complement(p.Steps, sound), Check: c}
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

// complement returns the spans of the steps that are not in the given rows.
func complement(steps []int64, rows []int) spans {
	var s spans
	next := 0
	for _, t := range append(slices.Clip(rows), len(steps)) {
		if t > next {
			s = append(s, span{steps[next], steps[t-1]})
		}
		next = t + 1
	}
	return s
}

// remoteness returns how far the target is from its neighbours' median in some rows, as a multiple
// of how far they are themselves. It needs no model, so a fault cannot have taught it anything.
func remoteness(p panel, rows []int) float64 {
	var own, others mean
	values := make([]float64, 0, checkSize)
	for _, t := range spaced(rows, 101) {
		values = values[:0]
		for _, v := range p.row(t)[1:] {
			if known(float64(v)) {
				values = append(values, float64(v))
			}
		}
		if len(values) < 2 {
			continue
		}
		middle := quantile(values, 0.5)
		own.add(math.Abs(float64(p.row(t)[0])-middle), 1)
		for _, v := range values {
			others.add(math.Abs(v-middle), 1)
		}
	}
	return own.or(0) / (others.or(0) + 1e-20)
}

// farther reports whether remoteness a is so much above b as to suggest a fault.
func farther(a, b float64) bool { return a > 2.0*max(b, 0.7) }

// plausibleRows cuts the rows into eighths, and leaves out those that are far more remote than the
// second best. So up to three quarters of a history can be faulty.
func plausibleRows(p panel, rows []int) []int {
	parts := slices.Collect(slices.Chunk(rows, (len(rows)+7)/8))
	remote := make([]float64, len(parts))
	for i, part := range parts {
		remote[i] = remoteness(p, part)
	}
	good := slices.Sorted(slices.Values(remote))[1]
	var plausible []int
	for i, part := range parts {
		if !farther(remote[i], good) {
			plausible = append(plausible, part...)
		}
	}
	return plausible
}

// lastingChange returns the row from which the target has mostly been suspect until now, if that looks
// like a new relation and not a fault: it has lasted, and the target varies and is still among its neighbours.
func lastingChange(p panel, sound []int) (since int, ok bool) {
	// Going back, a suspect row scores 1 and a sound one −1/2; the change is where the sum peaks.
	scores, sum, rest := make([]float64, len(p.Steps)), 0.0, sound
	for t := range slices.Backward(scores) {
		if sum++; len(rest) > 0 && rest[len(rest)-1] == t {
			sum, rest = sum-1.5, rest[:len(rest)-1]
		}
		scores[t] = sum
	}
	since = floats.MaxIdx(scores)
	if len(p.Steps)-since < minChange || scores[since] < minChange/4 {
		return 0, false
	}
	changed := p.labelledRows()[since:]
	varies := len(slices.Compact(p.slice(since, len(p.Steps)).column(0))) > len(changed)/4
	before, _ := slices.BinarySearch(sound, since)
	return since, varies && !farther(remoteness(p, changed), remoteness(p, sound[:before]))
}
