package fault

import (
	"math"
	"slices"
)

const (
	stuckSurprise   = 12  // −log of the chance below which a run of equal readings is a fault: six in a million
	calmShare       = 0.2 // the chance of repeating that a sensor gains when all its neighbours repeat
	restingSurprise = 2   // for each step that a sensor rests against its neighbours, so that it takes seven

	minNeighbours = 2   // for a spike or a drift, since one neighbour cannot say which of the two is wrong
	farSpike      = 6   // in the sensor's large residuals; real data has heavy tails
	outsideSpike  = 2.5 // the same, for a reading that is also well outside the sensor's range

	biasRate     = 1.0 / 16 // how fast the running mean of the residuals forgets: slowly enough to average out noise
	driftBias    = 5        // a drift, in the sensor's large running means
	minDrift     = 0.4      // and at least, in z, since less does the neighbours' estimates little harm
	recoverAfter = 4        // readings in a row that must agree to end a drift, so that one by chance does not
)

// A State is what is remembered of one sensor's recent readings.
type State struct {
	Last     [CheckSize]float32 // its last reading, and its neighbours' then
	Expected float64            // and the z expected then
	Run      int                // how many readings before that were the same
	Surprise float64            // −log of the chance of that run

	Bias     float64 // the running mean of its residuals
	Agreeing int     // how many readings in a row have been as expected
	Drifting bool

	Suspect bool // whether the last reading was
	Absurd  bool // and whether it was that; this only names the cause, and is not saved
}

func (s *State) stuck() bool { return s.Surprise > stuckSurprise }

// detect takes a sensor's next reading, with those of its neighbours, and updates s.
// It returns how many readings are now found faulty: this one, and those before it.
// The trusted values are all of them, less those of neighbours that are suspect.
func (c *Check) detect(s *State, all *[CheckSize]float32, trusted [CheckSize]float32) (faulty int) {
	if c.OftenZero() {
		return c.detectInAmount(s, &trusted)
	}
	if math.Abs(c.z(all, 0)) > wildZ {
		trusted = c.withoutBeyond(trusted, wildZ) // a wild neighbour would make any value look possible
	}
	var v prediction
	values := trusted[:]
	c.predict(&v, values)
	if math.Abs(v.residual) > c.LargeResidual { // it may only be outside an event that some neighbours are in
		var outside prediction
		calm := c.withoutBeyond(trusted, wildZ/2)
		c.predict(&outside, calm[:])
		if math.Abs(outside.residual) < math.Abs(v.residual) {
			v = outside
		}
	}
	wasStuck := s.stuck()
	stuck := c.updateRun(s, &v, values)
	if !stuck && v.reporting >= minNeighbours {
		c.updateDrift(s, &v)
	}
	s.Suspect = stuck || s.Drifting || v.reporting >= minNeighbours && c.isSpike(&v, values[0])
	if s.Suspect && !stuck && c.shared(all, c.medianZ(all)) {
		s.Suspect, s.Drifting, s.Bias = false, false, 0
	}
	switch {
	case stuck && !wasStuck:
		return s.Run
	case s.Suspect:
		return 1
	}
	return 0
}

// mayRestAt reports whether a sound sensor may hold a value for any time: no rain, night, a free road.
func (c *Check) mayRestAt(value float64) bool {
	return value == c.Low || value == c.High || value == 0 && c.Low <= 0
}

// updateRun reports whether the sensor has repeated itself for longer than chance allows, given how
// often it usually does and how much its neighbours have moved meanwhile.
func (c *Check) updateRun(s *State, v *prediction, values []float32) (stuck bool) {
	value, motion, last := values[0], math.Abs(v.expected-s.Expected), s.Last
	s.Expected = v.expected
	copy(s.Last[:], values)
	if value != last[0] {
		s.Run, s.Surprise = 0, 0
		return false
	}
	s.Run++
	resting := c.mayRestAt(float64(value)) || value == 0 && slices.Contains(values[1:c.Size], 0)
	switch {
	case v.reporting == 0 || motion == 0:
	case !resting:
		// It may repeat itself as it often does, or because of the calm in which its neighbours do.
		var calm float64
		for j := 1; j < c.Size; j++ {
			if values[j] == last[j] {
				calm += calmShare / float64(v.reporting)
			}
		}
		usual := c.Repeats[c.motionClass(motion)][min(s.Run-1, 1)]
		s.Surprise -= math.Log(usual + calm - usual*calm)
	case math.Abs(v.residual) > c.LargeResidual:
		s.Surprise += restingSurprise
	case !s.stuck():
		s.Surprise, s.Run = 0, 0
	}
	return s.stuck()
}

// isSpike reports whether a reading is far from what is expected, or less far but well outside the sensor's range.
// It must also be off by one of the sensor's own standard deviations, or by two in the latter case.
func (c *Check) isSpike(v *prediction, value float32) bool {
	off := math.Abs(v.z - v.expected)
	if off <= 1 {
		return false
	}
	size, outside := math.Abs(v.residual)/c.LargeResidual, max(c.Low-float64(value), float64(value)-c.High)/c.Deviations[0]
	return size > farSpike || size > outsideSpike && outside > 1 && off > 2
}

// updateDrift notes whether the sensor has been off to one side for long, and has not yet come back.
func (c *Check) updateDrift(s *State, v *prediction) {
	// What a dark neighbour would have explained tends to last, and so does not average out.
	usual := c.LargeBias
	if v.reporting < c.Size-1 && c.LargeResidual > c.LargeBias {
		usual += (1 - 1/(c.Precision[0]*v.deviation*v.deviation)) * (c.LargeResidual - c.LargeBias)
	}
	limit := max(driftBias*usual, minDrift/v.deviation)
	s.Bias += biasRate * (min(max(v.residual, -2*limit), 2*limit) - s.Bias) // so that one spike is no drift
	s.Agreeing++
	if math.Abs(v.residual) > limit/2 {
		s.Agreeing = 0
	}
	switch {
	case s.Drifting && s.Agreeing >= recoverAfter:
		s.Drifting, s.Bias = false, 0
	case math.Abs(s.Bias) > limit:
		s.Drifting = true
	}
}
