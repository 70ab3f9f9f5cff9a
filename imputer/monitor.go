package imputer

import (
	"math"
	"slices"
)

const (
	stuckSurprise = 12  // −log of the chance below which a run of equal readings is a fault
	calmShare     = 0.2 // the chance of repeating that a sensor gains when all its neighbours repeat

	farMiss   = 6   // a spike, in the sensor's usual large misses
	clearMiss = 2.5 // the same, for a reading well outside the sensor's range

	biasRate   = 1.0 / 16 // how fast the running mean of a sensor's misses forgets
	driftBias  = 5        // a drift, in its usual large running means
	leastDrift = 0.4      // and at least, in z
	recovery   = 4        // readings in a row that must agree to end one
)

// A watch is what is remembered of one sensor's recent readings.
type watch struct {
	Last     [checkSize]float32 // its last reading, and its neighbours' then
	Expected float64            // and the z expected then
	Run      int                // how many readings before that were the same
	Surprise float64            // at that run

	Bias     float64 // the running mean of its misses
	Agreeing int     // how many readings in a row have been as expected
	Drifting bool

	Suspect bool // whether the last reading was
}

func (w *watch) stuck() bool { return w.Surprise > stuckSurprise }

// judge takes a sensor's next reading, with those of its neighbours. It returns how many
// readings are now found faulty: this one, and as many before it.
func (c *check) judge(w *watch, values []float32) (faulty int) {
	var v view
	c.look(&v, values)
	wasStuck := w.stuck()
	if c.stuck(w, &v, values) {
		if w.Suspect, faulty = true, 1; !wasStuck {
			faulty = w.Run
		}
		return faulty
	}
	// One neighbour cannot say which of the two is wrong.
	w.Suspect = w.Drifting
	if v.witnesses >= 2 {
		drifting := c.drifting(w, &v)
		w.Suspect = drifting || c.spike(&v, values[0])
	}
	if w.Suspect {
		faulty = 1
	}
	return faulty
}

// stuck reports whether the sensor has repeated itself for longer than chance allows, given how
// often it usually does and how much its neighbours have moved meanwhile.
func (c *check) stuck(w *watch, v *view, values []float32) bool {
	value, motion := values[0], math.Abs(v.expected-w.Expected)
	last := w.Last
	w.Expected = v.expected
	if copy(w.Last[:], values); value != last[0] {
		w.Run, w.Surprise = 0, 0
		return false
	}
	w.Run++
	resting := c.rests(float64(value)) || value == 0 && slices.Contains(values[1:c.Size], 0)
	switch {
	case v.witnesses == 0 || motion == 0:
	case !resting:
		// It may repeat itself out of habit, or for the calm in which its neighbours do.
		var calm float64
		for j := 1; j < c.Size; j++ {
			if values[j] == last[j] {
				calm += calmShare / float64(v.witnesses)
			}
		}
		habit := c.Repeats[c.pace(motion)][min(w.Run-1, 1)]
		w.Surprise -= math.Log(habit + calm - habit*calm)
	case math.Abs(v.miss) > c.Miss:
		w.Surprise += 2
	case !w.stuck():
		w.Surprise, w.Run = 0, 0
	}
	return w.stuck()
}

// spike reports whether a reading is far from what is expected, or less far but well outside the sensor's range.
func (c *check) spike(v *view, value float32) bool {
	off := math.Abs(v.z - v.expected)
	if off <= 1 {
		return false
	}
	miss, outside := math.Abs(v.miss)/c.Miss, max(c.Low-float64(value), float64(value)-c.High)/c.Deviations[0]
	return miss > farMiss || miss > clearMiss && outside > 1 && off > 2
}

// drifting reports whether the sensor has been off to one side for long, and not yet come back.
func (c *check) drifting(w *watch, v *view) bool {
	// What a dark neighbour would have explained is apt to last, and so does not average out.
	usual := c.Bias
	if v.witnesses < c.Size-1 && c.Miss > c.Bias {
		usual += (1 - 1/(c.Precision[0]*v.deviation*v.deviation)) * (c.Miss - c.Bias)
	}
	limit, miss := max(driftBias*usual, leastDrift/v.deviation), v.miss
	if math.Abs(miss) > 2*limit {
		miss = math.Copysign(2*limit, miss)
	}
	w.Bias += biasRate * (miss - w.Bias)
	if w.Agreeing++; math.Abs(v.miss) > limit/2 {
		w.Agreeing = 0
	}
	switch {
	case w.Drifting && w.Agreeing >= recovery:
		w.Drifting, w.Bias = false, 0
	case math.Abs(w.Bias) > limit:
		w.Drifting = true
	}
	return w.Drifting
}

// A Monitor finds stuck, spiking and drifting sensors by their disagreement with their neighbours,
// and notices when they recover. The zero value is ready for use.
type Monitor struct{ watches []watch }

// A Fault is a sensor whose latest reading is suspect.
type Fault struct {
	Sensor   int
	Readings int // how many are found so now: the latest, and those before it
}

// Screen takes the values of the next step, NaN for a sensor that is dark or not to be judged.
func (m *Monitor) Screen(s *Survey, values []float64) []Fault {
	if s == nil || !s.network.Screen {
		return nil
	}
	m.watches = append(m.watches, make([]watch, max(len(values)-len(m.watches), 0))...)
	// The suspects are judged last, so that a neighbour's new fault is no excuse for them.
	var suspects []int
	barred := make([]bool, len(values))
	for sensor := range barred {
		if barred[sensor] = m.watches[sensor].Suspect; barred[sensor] {
			suspects = append(suspects, sensor)
		}
	}
	var faults []Fault
	judge := func(sensor int) {
		if !known(values[sensor]) {
			return
		}
		d := s.dossier(sensor)
		if d.Labelled < minScreened {
			m.watches[sensor] = watch{}
			return
		}
		var seen [checkSize]float32
		m.testimony(&seen, &d.Check, values, barred)
		if faulty := d.Check.judge(&m.watches[sensor], seen[:]); faulty > 0 {
			faults = append(faults, Fault{sensor, faulty})
		}
	}
	for sensor := range values {
		if !barred[sensor] {
			judge(sensor)
		}
	}
	for _, f := range faults {
		barred[f.Sensor] = true
	}
	for _, sensor := range suspects {
		judge(sensor)
	}
	return faults
}

// testimony sets seen to the values that a check's target is judged by, without those of barred neighbours.
// If most of the neighbours that still move are barred, though, what they report is an event, and they are heard.
func (m *Monitor) testimony(seen *[checkSize]float32, c *check, values []float64, barred []bool) {
	neighbours, majority, anyBarred := c.neighbours(), 0, false
	seen[0] = float32(values[c.Sensors[0]])
	for j, sensor := range neighbours {
		if seen[1+j] = float32(values[sensor]); barred[sensor] {
			anyBarred = true
		}
	}
	if !anyBarred {
		return
	}
	for _, sensor := range neighbours {
		switch {
		case !known(values[sensor]) || m.watches[sensor].stuck():
		case barred[sensor]:
			majority++
		default:
			majority--
		}
	}
	for j, sensor := range neighbours {
		if barred[sensor] && (majority <= 0 || m.watches[sensor].stuck()) {
			seen[1+j] = float32(math.NaN())
		}
	}
}

// Suspect reports whether a sensor's last reading was.
func (m *Monitor) Suspect(sensor int) bool {
	return sensor < len(m.watches) && m.watches[sensor].Suspect
}
