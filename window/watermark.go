package window

import (
	"math"
	"slices"
)

// never is earlier than any reading, and far enough from the limit to subtract a duration from.
const never = math.MinInt64 / 2

// extraTolerance is added to the steps of lateness, so that a sensor may skip a few reports and still count.
const extraTolerance = 3

// A watermark is how far event time has come: the median of the newest times of the sensors that
// reported lately, plus the stored time that has passed since that median last closed a step.
//
// "Lately" cannot be a duration, since a replay takes no stored time and a wrong clock fakes event
// time. It is counted in rounds of reports: a round ends when one sensor gets ahead of the median for
// the second time. A sensor that is silent for a few rounds does not count until it reports again.
// A batch of one sensor's readings is one report, so it cannot make the others seem silent.
type watermark struct {
	Voters []clock // by sensor
	Round  int64
	Median int64 // never, until a majority has reported
	Base   int64 // the median, past any silence that is allowed; before there is one, the earliest reading's time
	Since  int64 // the stored time at which Base was taken
	Now    int64 // the latest stored time

	Active, Ahead int // how many clocks count now, and how many of those would close another step
}

// A clock is what the readings of one sensor say about event time.
type clock struct {
	Votes        bool // whether it may count towards the median
	Newest       int64
	Heard, Moved int64 // the rounds in which it last reported, and last got ahead of the median
}

// firstOpen returns the first step that stays open when event time has reached nanos.
func (c *Config) firstOpen(nanos int64) int64 { return c.Grid.index(nanos - int64(c.Lateness)) }

// toleranceSteps is how far a sensor may be from the others: in rounds of silence, or in steps of event time.
func (c *Config) toleranceSteps() int64 { return int64(c.Grid.Steps(c.Lateness)) + extraTolerance }

func (m *watermark) time() int64 {
	if m.Base == never {
		return never
	}
	return m.Base + m.Now - m.Since
}

// cover adds clocks, which do not count yet, until there are so many.
func (m *watermark) cover(sensors int) {
	for len(m.Voters) < sensors {
		m.Voters = append(m.Voters, clock{Newest: never, Heard: m.Round, Moved: -1})
	}
}

func (m *watermark) setCounted(c *Config, counted []bool) {
	m.cover(len(counted))
	for i, v := range counted {
		m.Voters[i].Votes = v
	}
	m.recount(c)
}

// observe takes the time of a reading, and whether that is of the same report as the one before.
func (m *watermark) observe(c *Config, sensor int, nanos int64, sameReport bool) {
	if m.Median == never && (m.Base == never || nanos < m.Base) {
		m.Base, m.Since = nanos, m.Now
	}
	v := &m.Voters[sensor]
	if !v.Votes {
		return
	}
	m.count(c, v, -1)
	step, newest := c.firstOpen(nanos), c.firstOpen(v.Newest)
	if nanos > v.Newest || step < newest-c.toleranceSteps() { // the latter corrects a time that was wrongly far ahead
		v.Newest = nanos
	}
	v.Heard = m.Round
	m.count(c, v, +1)

	if step > newest && step > c.firstOpen(m.Median) {
		if v.Moved == m.Round && (!sameReport || m.Median == never) { // without a median, the others may not exist
			m.Round++
			m.recount(c)
		}
		v.Moved = m.Round
	}
	if 2*m.Ahead > m.Active {
		m.Median = m.findMedian(c)
		m.Base, m.Since = m.pastSilence(c), m.Now
		m.recount(c)
	}
}

func (m *watermark) isActive(c *Config, v *clock) bool {
	return v.Votes && m.Round-v.Heard <= c.toleranceSteps()
}

func (m *watermark) count(c *Config, v *clock, sign int) {
	if m.isActive(c, v) {
		m.Active += sign
		if v.Newest > m.Median && c.firstOpen(v.Newest) > c.firstOpen(m.Median) { // the first test only saves divisions
			m.Ahead += sign
		}
	}
}

func (m *watermark) recount(c *Config) {
	m.Active, m.Ahead = 0, 0
	for i := range m.Voters {
		m.count(c, &m.Voters[i], +1)
	}
}

// pastSilence returns the median, moved towards the newest clock by as long as sensors may be silent.
// Otherwise sensors that report only on change would keep event time at their last reports.
func (m *watermark) pastSilence(c *Config) int64 {
	if c.Hold <= 0 {
		return m.Median
	}
	var lead int64
	for i := range m.Voters {
		if v := &m.Voters[i]; m.isActive(c, v) {
			lead = max(lead, v.Newest-m.Median)
		}
	}
	return m.Median + min(lead, int64(c.Hold))
}

// findMedian returns the latest time that more than half of the active clocks have reached.
func (m *watermark) findMedian(c *Config) int64 {
	times := make([]int64, 0, m.Active)
	for i := range m.Voters {
		if m.isActive(c, &m.Voters[i]) {
			times = append(times, m.Voters[i].Newest)
		}
	}
	slices.Sort(times)
	return times[(len(times)-1)/2]
}
