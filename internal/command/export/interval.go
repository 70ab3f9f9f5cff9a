package export

import "math"

// The correlation of the errors of two of a sensor's estimates. A gap is a run of steps that all have estimates.
// In different gaps it is acrossGaps. In one gap and h steps apart, it is withinGap + fading·fadePerStep^h.
//
// Errors cannot be seen in stored points, so these are assumed for every network. They were chosen on the networks in
// docs/reference/export.md, which says how well they hold.
const (
	acrossGaps  = 0.03 // a model's bias
	withinGap   = 0.2  // what has changed at the site since its last reading
	fading      = 0.4  // passing events that the neighbours do not share
	fadePerStep = 0.7
)

// An interval is a value, and the bounds that should hold the truth.
type interval struct{ value, lower, upper float64 }

// unknown is the interval of what has no value.
var unknown = interval{math.NaN(), math.NaN(), math.NaN()}

// An errorSum adds up errors that are correlated in time. It takes each error's size wᵢ, which is the distance from an
// estimate to one of its bounds, and gives the same for their sum: the root of Σᵢ Σⱼ wᵢ·wⱼ·correlation(i, j).
type errorSum struct {
	squared float64 // that double sum
	// The sums of the sizes so far: of all, of those in the current gap, and of those faded by their age.
	all, gap, faded float64
	next            int64 // the step that would continue the gap
}

// add takes the steps in order. A size may be negative, for an error that counts against the others.
func (s *errorSum) add(step int64, size float64) {
	if step != s.next {
		s.gap, s.faded = 0, 0
	}
	s.faded *= fadePerStep
	s.squared += size*size + 2*size*(acrossGaps*(s.all-s.gap)+withinGap*s.gap+fading*s.faded)
	s.all, s.gap, s.faded, s.next = s.all+size, s.gap+size, s.faded+size, step+1
}

func (s *errorSum) size() float64 { return math.Sqrt(max(s.squared, 0)) }
