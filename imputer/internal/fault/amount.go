package fault

import (
	"math"

	"ekmcd/imputer/internal/series"
	"ekmcd/internal/stats"
)

// An amount that is often zero, such as rain, is far from a Gaussian: one gauge may have a shower that no other
// has. So it has no spikes and no drifts. Its only fault is to stay at one value while the others say that it should not.

const (
	minWetNeighbours = 3   // all of which must be wet, for a zero to be surprising
	dryAgainChance   = 0.5 // that such a zero follows another, before the history says more; it takes 18 to make a fault
	countedDry       = 48  // of a run of such zeros; a longer one may be a fault, so only its start counts
	// repeatSurprise is for each step that a sensor repeats an amount above zero while its neighbours' change. It
	// takes 48, since a coarse gauge repeats itself through a long drizzle.
	repeatSurprise = stuckSurprise / 48.0
)

// SetAmount says that the screening is of an amount.
func (s *Screening) SetAmount() {
	s.amount = true
	for i := range s.Profiles {
		s.Profiles[i].Check.amount = true
	}
	s.SetLimits()
}

// OftenZero reports whether the check is of an amount whose usual range includes zero.
func (c *Check) OftenZero() bool { return c.amount && c.Low <= 0 }

// allWet reports whether enough neighbours reported, and none of them zero.
func (c *Check) allWet(values []float32) bool {
	wet := 0
	for _, v := range values[1:c.Size] {
		if v <= 0 {
			return false
		}
		if v > 0 {
			wet++
		}
	}
	return wet >= minWetNeighbours
}

// fitDryRuns learns the chance that the target stays at zero while all its neighbours are wet, as a shop does that
// closes early. It takes the place of the chances of repeating.
func (c *Check) fitDryRuns(p series.Panel) {
	again, run := stats.Mean{Sum: repeatPrior * dryAgainChance, Weight: repeatPrior}, 0
	for t := range p.Steps {
		switch {
		case p.Target(t) > 0 && run > 0:
			again.Add(0, 1)
			run = 0
		case p.Target(t) == 0 && c.allWet(p.Row(t)):
			if 0 < run && run < countedDry {
				again.Add(1, 1)
			}
			run++
		}
	}
	c.Repeats[0][0] = max(again.Value(), dryAgainChance)
}

// detectInAmount is like detect, for an amount that is often zero.
func (c *Check) detectInAmount(s *State, values *[CheckSize]float32) (faulty int) {
	last, wasStuck := s.Last, s.stuck()
	s.Last, s.Drifting = *values, false
	switch {
	case values[0] != last[0]:
		s.Surprise = 0
	case values[0] == 0 && c.allWet(values[:]):
		s.Surprise -= math.Log(c.Repeats[0][0])
	case values[0] > 0 && c.medianZ(values) != c.medianZ(&last):
		s.Surprise += repeatSurprise
	}
	s.Run++
	if s.Surprise == 0 {
		s.Run = 0
	}
	s.Suspect = s.stuck()
	switch {
	case s.Suspect && !wasStuck:
		return s.Run
	case s.Suspect:
		return 1
	}
	return 0
}

// oftenZero reports whether more of some readings are zero than a check's range leaves out.
func oftenZero(values []float32) bool {
	zeros := 0
	for _, v := range values {
		if v <= 0 {
			zeros++
		}
	}
	return float64(zeros) > lowQuantile*float64(len(values))
}

// profileAmount completes the profile of an amount that is often zero. The panel has the sensor and its nearest, at the steps where it has a value.
func profileAmount(p Profile, panel series.Panel) Profile {
	p.Labelled, p.Check = p.Readings, fitCheck(panel, stats.UpTo(p.Readings)).finish()
	p.Check.amount, p.Check.Low = true, 0
	p.Check.fitDryRuns(panel)
	if p.Screened {
		sound := p.Check.soundRows(panel, nil, &p.State)
		p.Labelled, p.Seen, p.Distrusted = len(sound), panel.Steps[p.Readings-1], complement(panel.Steps, stats.Pick(panel.Steps, sound))
	}
	return p
}

// widthsFor returns how far beyond the range a value is absurd. An amount that is often zero
// has almost no limit, since a cloudburst may be many times all that a history has seen.
func widthsFor(amount bool, low float64) float64 {
	if amount && low <= 0 {
		return firstWidths
	}
	return absurdWidths
}
