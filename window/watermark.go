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
// time. It is counted in reporting cycles: a cycle ends when one sensor gets ahead of the median for
// the second time. A sensor that is silent for a few cycles does not count until it reports again.
type watermark struct {
	clocks []clock // by sensor
	cycle  int64
	median int64 // never, until a majority has reported
	base   int64 // the median; before there is one, the earliest reading's time
	since  int64 // the stored time at which base was taken
	now    int64 // the latest stored time

	active, ahead int // how many clocks count now, and how many of those would close another step
}

// A clock is what the readings of one sensor say about event time.
type clock struct {
	counted               bool // whether it may count towards the median
	newest                int64
	lastReport, lastAhead int64 // the cycles in which it last reported, and last got ahead of the median
}

// firstOpen returns the first step that stays open when event time has reached nanos.
func (c *Config) firstOpen(nanos int64) int64 { return c.Grid.index(nanos - int64(c.Lateness)) }

// toleranceSteps is how far a sensor may be from the others: in cycles of silence, or in steps of event time.
func (c *Config) toleranceSteps() int64 { return int64(c.Grid.Steps(c.Lateness)) + extraTolerance }

func (m *watermark) time() int64 {
	if m.base == never {
		return never
	}
	return m.base + m.now - m.since
}

func (m *watermark) setCounted(c *Config, counted []bool) {
	for i, v := range counted {
		if i == len(m.clocks) {
			m.clocks = append(m.clocks, clock{newest: never, lastReport: m.cycle, lastAhead: -1})
		}
		m.clocks[i].counted = v
	}
	m.recount(c)
}

func (m *watermark) observe(c *Config, sensor int, nanos int64) {
	if m.median == never && (m.base == never || nanos < m.base) {
		m.base, m.since = nanos, m.now
	}
	v := &m.clocks[sensor]
	if !v.counted {
		return
	}
	m.count(c, v, -1)
	step, newest := c.firstOpen(nanos), c.firstOpen(v.newest)
	if nanos > v.newest || step < newest-c.toleranceSteps() { // the latter corrects a time that was wrongly far ahead
		v.newest = nanos
	}
	v.lastReport = m.cycle
	m.count(c, v, +1)

	if step > newest && step > c.firstOpen(m.median) {
		if v.lastAhead == m.cycle {
			m.cycle++
			m.recount(c)
		}
		v.lastAhead = m.cycle
	}
	if 2*m.ahead > m.active {
		m.median = m.findMedian(c)
		m.base, m.since = m.median, m.now
		m.recount(c)
	}
}

func (m *watermark) isActive(c *Config, v *clock) bool {
	return v.counted && m.cycle-v.lastReport <= c.toleranceSteps()
}

func (m *watermark) count(c *Config, v *clock, sign int) {
	if m.isActive(c, v) {
		m.active += sign
		if c.firstOpen(v.newest) > c.firstOpen(m.median) {
			m.ahead += sign
		}
	}
}

func (m *watermark) recount(c *Config) {
	m.active, m.ahead = 0, 0
	for i := range m.clocks {
		m.count(c, &m.clocks[i], +1)
	}
}

// findMedian returns the latest time that more than half of the active clocks have reached.
func (m *watermark) findMedian(c *Config) int64 {
	times := make([]int64, 0, m.active)
	for i := range m.clocks {
		if m.isActive(c, &m.clocks[i]) {
			times = append(times, m.clocks[i].newest)
		}
	}
	slices.Sort(times)
	return times[(len(times)-1)/2]
}
