package imputer

import (
	"math"
)

// biasRate is how fast the running mean of a sensor's misses forgets.
const biasRate = 1.0 / 16

// A watch is what is remembered of one sensor's recent readings.
type watch struct {
	Last     float32 // its last reading
	Expected float64 // and the z expected then
	Run      int     // how many readings before that were the same
	Surprise float64 // at that run

	Bias     float64 // the running mean of its misses
	Agreeing int     // how many readings in a row have been as expected
	Drifting bool

	Suspect bool // whether the last reading was
}

// judge takes a sensor's next reading, with those of its neighbours. It returns how many
// readings are now found faulty: this one, and as many before it.
func (c *check) judge(w *watch, values []float32) (faulty int) {
	v := c.view(values)
	wasStuck := w.Surprise > 12.0
	if c.stuck(w, v, values[0]) {
		if w.Suspect, faulty = true, 1; !wasStuck {
			faulty = w.Run
		}
		return faulty
	}
	// One neighbour cannot say which of the two is wrong.
	w.Suspect = w.Drifting
	if v.witnesses >= 2 {
		drifting := c.drifting(w, v)
		w.Suspect = drifting || c.spike(v, values[0])
	}
	if w.Suspect {
		faulty = 1
	}
	return faulty
}

// stuck reports whether the sensor has repeated itself for longer than chance allows, given how
// often it usually does and how much its neighbours have moved meanwhile.
func (c *check) stuck(w *watch, v view, value float32) bool {
	motion := math.Abs(v.expected-w.Expected) / c.Motion
	w.Expected = v.expected
	if value != w.Last {
		w.Last, w.Run, w.Surprise = value, 0, 0
		return false
	}
	w.Run++
	// Zero and the ends of the range are where a sound sensor rests: no rain, night, a free road.
	resting := value == 0 || float64(value) == c.Low || float64(value) == c.High
	switch {
	case v.witnesses == 0 || motion == 0:
	case !resting:
		w.Surprise += min(c.Repeat, 3) * min(0.4+motion/2, 1.2)
	case math.Abs(v.miss()) > c.Miss:
		w.Surprise += 2
	case w.Surprise <= 12.0:
		w.Surprise, w.Run = 0, 0
	}
	return w.Surprise > 12.0
}

// spike reports whether a reading is far from what is expected, or less far but well outside the sensor's range.
func (c *check) spike(v view, value float32) bool {
	miss := math.Abs(v.miss()) / c.Miss
	outside := max(c.Low-float64(value), float64(value)-c.High) / c.Scales[0].Deviation
	return miss > 6.0 && math.Abs(v.z-v.expected) > 1.0 ||
		miss > 2.5 && outside > 1.0 && math.Abs(v.z-v.expected) > 2
}

// drifting reports whether the sensor has been off to one side for long, and not yet come back.
func (c *check) drifting(w *watch, v view) bool {
	limit := max(4.0*c.Bias, 0.35/v.deviation)
	w.Bias += biasRate * (min(max(v.miss(), -2*limit), 2*limit) - w.Bias)
	if w.Agreeing++; math.Abs(v.miss()) > limit/2 {
		w.Agreeing = 0
	}
	switch {
	case w.Drifting && w.Agreeing >= 4:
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
	witnesses := make([]float32, len(values))
	for sensor, v := range values {
		if witnesses[sensor] = float32(v); m.watches[sensor].Suspect {
			witnesses[sensor] = float32(math.NaN())
		}
	}
	var faults []Fault
	for sensor, v := range values {
		if c := s.dossier(sensor).Check; c != nil && known(v) && s.Labelled(sensor) >= minScreened {
			seen := c.values(witnesses)
			seen[0] = float32(v)
			if faulty := c.judge(&m.watches[sensor], seen[:]); faulty > 0 {
				faults = append(faults, Fault{sensor, faulty})
			}
		}
	}
	return faults
}

// Suspect reports whether a sensor's last reading was.
func (m *Monitor) Suspect(sensor int) bool {
	return sensor < len(m.watches) && m.watches[sensor].Suspect
}
