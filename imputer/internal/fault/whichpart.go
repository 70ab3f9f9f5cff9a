package fault

import (
	"math"

	"ekmcd/internal/stats"
)

// When a history has two distinct parts, what is here decides which of them is faulty. Distance from the
// neighbours misleads where sites differ widely, as rivers do, so there are other signs too.

const (
	faultRemoteness = 1.5 // times the other part's, so that it is clear which of the two is wrong

	floorQuantile, peakQuantile = 0.05, 0.95
	floorLift, floorFactor      = 0.2, 2 // a faulty floor is so far above the neighbours', and so many times as far as the other part's
	faultGain                   = 3      // between the two parts; a site's real level seldom changes so much
)

// An outline sums up one part of a history.
type outline struct {
	steps      int
	remoteness float64
	positive   bool    // whether the quantity is never negative; only then is the rest known
	lift       float64 // how far the target's floor, as a share of its peak, is above the neighbours'
	level      float64 // its mean over that of the neighbours' median
}

func newOutline(cs []comparison) outline {
	o, values, medians := outline{steps: len(cs), remoteness: remoteness(cs)}, make([]float64, len(cs)), make([]float64, len(cs))
	var own, usual float64
	for t, c := range cs {
		if min(c.value, c.median) < 0 {
			return o
		}
		values[t], medians[t] = c.value, c.median
		own, usual = own+c.value, usual+c.median
	}
	floor := func(x []float64) float64 {
		return stats.Quantile(x, floorQuantile) / (stats.Quantile(x, peakQuantile) + 1e-20)
	}
	if usual > 0 {
		o.positive, o.lift, o.level = true, floor(values)-floor(medians), own/usual
	}
	return o
}

// signs report whether a part is faulty beside the other, the surest first.
var signs = []func(a, b outline) bool{isVeryRemote, hasOffset, hasLostGain, isRemote}

// isFaulty reports whether a part is faulty beside the other. The first sign that either shows decides.
func (o outline) isFaulty(other outline) bool {
	if o.steps > 2*other.steps { // it takes more to distrust most of a history
		return isVeryRemote(o, other)
	}
	for _, sign := range signs {
		if own := sign(o, other); own || sign(other, o) {
			return own
		}
	}
	return false
}

func isRemote(a, b outline) bool { return a.remoteness > faultRemoteness*max(b.remoteness, 1) }

func isVeryRemote(a, b outline) bool { return a.remoteness > 2*faultRemoteness*max(b.remoteness, 1) }

// hasOffset reports whether a reads higher than b, with a floor that is out of proportion, as when a counter never falls to zero at night.
func hasOffset(a, b outline) bool {
	return a.positive && b.positive && a.level > b.level && a.lift > max(floorLift, floorFactor*math.Abs(b.lift))
}

// hasLostGain reports whether a reads a fraction of what b does, and as a ratio is also farther from the neighbours.
// Remoteness cannot show that: a reading can be no more than their own value below them.
func hasLostGain(a, b outline) bool {
	return a.positive && b.positive && b.level > faultGain*a.level && a.level*b.level < 1
}
