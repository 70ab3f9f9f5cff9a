package meter

import (
	"math"
	"slices"

	"ekmcd/imputer"
)

const (
	// The errors of a gap's gains are assumed to have this correlation: a part of them lasts, such as a visitor's use of water.
	lastingShare = 0.25
	// A total that falls to less than this share was reset, or has rolled over. A smaller fall is a correction.
	resetShare = 0.9
)

// WasReset reports whether a counter was reset, or has rolled over, between a reading and a later total.
func WasReset(reading, total float64) bool { return total < min(reading, resetShare*reading) }

// A Spread sums the half-widths of some gains' intervals, and their squares.
type Spread struct{ Sum, Squares float64 }

// plus returns the spread with so many more gains of one half-width.
func (s Spread) plus(half, steps float64) Spread {
	return Spread{s.Sum + steps*half, s.Squares + steps*half*half}
}

// variance returns the squared half-width of the sum of the gains.
func (s Spread) variance() float64 { return (1-lastingShare)*s.Squares + lastingShare*s.Sum*s.Sum }

// given returns the variance of the gains so far, when their sum with the later ones is known.
func (s Spread) given(later Spread) float64 {
	shared := lastingShare * s.Sum * later.Sum
	return max(s.variance()*later.variance()-shared*shared, 0) / (s.variance() + later.variance() + 2*shared + 1e-300)
}

// A Gap is a run of steps whose totals are to be estimated.
type Gap struct {
	First, Last int64
	Gains       []imputer.Estimate // from First to Last or, if there is a next reading, to its step
	Next        float64            // that reading, or NaN
	// LateAside says that a late reading does not replace an estimate, which the next ones must therefore not fall below.
	LateAside bool
}

// A part is the gain of one step of a gap, or of all the steps before First.
type part struct {
	gain   float64
	spread Spread
}

// Fill returns the estimates of a gap's totals, and remembers them. They go on from the last reading or estimate
// before it, or from 0 if there is none, and never decrease. Unless the counter was reset, they lead to the next reading.
func (m *Meter) Fill(g Gap) []imputer.Estimate {
	reading, hasRead := m.Readings.Before(g.First).last()
	from := m.start(g)
	parts := g.parts(from)
	closed := !math.IsNaN(g.Next) && !(hasRead && WasReset(reading.Value, g.Next))
	if closed {
		if !hasRead { // its first reading is the first that is known of its level
			from.Value = max(from.Value, g.Next-sumOfGains(parts))
		}
		share(parts, max(g.Next-from.Value, 0))
	}
	var whole Spread
	for _, p := range parts {
		whole = Spread{whole.Sum + p.spread.Sum, whole.Squares + p.spread.Squares}
	}

	total := Total{Value: from.Value + parts[0].gain, Spread: parts[0].spread}
	estimates := slices.Clone(g.Gains[:g.Last-g.First+1])
	for n := range estimates {
		p, ceiling := parts[1+n], math.Inf(1)
		total = Total{g.First + int64(n), total.Value + p.gain, Spread{total.Spread.Sum + p.spread.Sum, total.Spread.Squares + p.spread.Squares}}
		variance := total.Spread.variance()
		if closed {
			later := Spread{whole.Sum - total.Spread.Sum, whole.Squares - total.Spread.Squares}
			variance, ceiling = total.Spread.given(later), max(g.Next, from.Value)
			if !hasRead {
				variance = max(later.variance(), 0)
			}
		}
		total.Value = min(total.Value, ceiling)
		e, half := &estimates[n], math.Sqrt(variance)
		e.Value, e.Lower, e.Upper = total.Value, total.Value-half, min(total.Value+half, ceiling)
		if closed { // estimates that can no longer be revised may have passed the next reading
			e.Lower = min(e.Lower, g.Next)
		}
		e.Lower = max(e.Lower, reading.Value)
		m.Estimates.Set(total)
	}
	return estimates
}

// start returns the total that a gap goes on from.
func (m *Meter) start(g Gap) Total {
	reading, hasRead := m.Readings.Before(g.First).last()
	estimate, ok := m.Estimates.Before(g.First).last()
	switch {
	case !ok && !hasRead:
		return Total{Step: g.First - 1}
	case !hasRead:
		return estimate
	case ok && (estimate.Step > reading.Step || g.LateAside && estimate.Step == reading.Step):
		estimate.Value = max(estimate.Value, reading.Value)
		return estimate
	}
	return reading
}

// parts returns one for what came before the gap, and one for each gain. Steps since from that
// were never estimated, as between a first history and the stream, are taken to be like the gap's.
func (g Gap) parts(from Total) []part {
	parts := []part{{spread: from.Spread}}
	unseen := float64(g.First-1-from.Step) / float64(len(g.Gains))
	for _, e := range g.Gains {
		gain, half := max(e.Value, 0), (e.Upper-e.Lower)/2
		parts[0] = part{parts[0].gain + unseen*gain, parts[0].spread.plus(half, unseen)}
		parts = append(parts, part{gain, Spread{}.plus(half, 1)})
	}
	return parts
}

func sumOfGains(parts []part) (sum float64) {
	for _, p := range parts {
		sum += p.gain
	}
	return sum
}

// share makes the gains add up to a difference. It takes from each in proportion, and gives most to those that are large or uncertain.
// A gain that must change by more than its half-width was less certain than it seemed.
func share(parts []part, difference float64) {
	excess := difference - sumOfGains(parts)
	weights, sum := make([]float64, len(parts)), 0.0
	for n, p := range parts {
		weights[n] = p.gain
		if excess > 0 {
			weights[n] += p.spread.Sum
		}
		sum += weights[n]
	}
	if sum == 0 { // nothing tells the steps apart
		for n := range weights[1:] {
			weights[1+n], sum = 1, sum+1
		}
	}
	for n := range parts {
		p, change := &parts[n], excess*weights[n]/sum
		p.gain = max(p.gain+change, 0)
		if math.Abs(change) > p.spread.Sum {
			p.spread = Spread{}.plus(math.Abs(change), 1)
		}
	}
}
