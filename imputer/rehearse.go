package imputer

import (
	"math/rand/v2"
	"slices"
)

const trialCount = 320

// A trial is an estimate of a value that is known, but was withheld.
type trial struct {
	evidence
	truth float64 // as z
	cost  float64 // of an error in z, in the sensor's units
	row   int
	seen  []float32 // that row, as the trial had it
}

// rehearse cuts gaps of every kind around the given rows of p, and estimates them as it would in service
// when that is h steps early.
func (m *model) rehearse(p panel, rows []int, count, h int) []trial {
	rng := rand.New(rand.NewPCG(1, 1))
	lag := m.Core.Lag
	trials := make([]trial, count)
	for i := range trials {
		t := rows[(i*len(rows)+rng.IntN(len(rows)))/len(trials)] // spread out, but not in step with a cycle
		// The gap is rows (t-before, t+after); rows beyond t+sight have not happened yet.
		before, after, sight, blackout := 1, 1, lag, false
		switch i % 8 {
		case 0, 1, 2: // an outage
			before, after = Reach, Reach
		case 3, 4: // a long gap, live
			before, after = 1+rng.IntN(1<<(1+rng.IntN(5))), Reach
		case 5: // a dropped reading
		case 6: // a gap, settled
			before, after = 1+rng.IntN(1<<rng.IntN(5)), 1+rng.IntN(1<<rng.IntN(5))
			sight = after + margin(lag)
		case 7:
			before, after, blackout = 1+rng.IntN(1<<rng.IntN(4)), 1+rng.IntN(2*lag+2), true
		}
		if h > 0 {
			sight = lag - h
		}
		back := Reach / 2
		if before == Reach {
			back = margin(lag) + 8
		}
		back = max(back, lag+h)
		from, to := max(t-back, 0), min(t+sight+lag+1, len(p.Steps))
		cut := p.slice(from, to)
		cut.Values = slices.Clone(cut.Values)
		for r := from; r < to; r++ {
			switch inGap := r > t-before && r < t+after; {
			case r > t+sight, inGap && blackout:
				darken(cut.row(r - from))
			case inGap:
				darken(cut.row(r - from)[:1])
			}
		}
		truth := m.Core.targets(p, []int{t})[0]
		trials[i] = trial{m.evidence(cut, t-from, t-from, h)[0], truth, m.Core.Scales[0].slope(truth), t, cut.row(t - from)}
	}
	return trials
}
