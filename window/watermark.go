package window

import (
	"math"
	"slices"
)

// never is earlier than any reading, and far enough from the limit to subtract a duration from.
const never = math.MinInt64 / 2

// A watermark is how far event time has come: the median of the newest times of the sensors that
// reported lately, plus the stored time that has passed since that median last closed a step.
//
// "Lately" cannot be a duration, since a replay takes no stored time and a wrong clock fakes event
// time. It is counted in rounds: a round ends when one sensor gets ahead of the median for the
// second time. A sensor unheard for a few rounds loses its vote until it reports again.
type watermark struct {
	Voters []voter
	Round  int64
	Median int64 // never, until a majority has reported
	Base   int64 // the median; before there is one, the earliest reading's time
	Since  int64 // the stored time at which Base was taken
	Now    int64 // the latest stored time

	Active, Ahead int // how many vote, and how many of those would close another step
}

type voter struct {
	Votes        bool
	Newest       int64
	Heard, Moved int64 // the rounds in which it last reported, and last got ahead
}

// firstOpen returns the first step that stays open when event time has reached nanos.
func (c *Config) firstOpen(nanos int64) int64 { return c.Grid.index(nanos - int64(c.Lateness)) }

// patience is for how many rounds a silent sensor keeps its vote.
func (c *Config) patience() int64 { return int64(c.Grid.Steps(c.Lateness)) + 3 }

func (m *watermark) time() int64 {
	if m.Base == never {
		return never
	}
	return m.Base + m.Now - m.Since
}

func (m *watermark) elect(c *Config, votes []bool) {
	for i, v := range votes {
		if i == len(m.Voters) {
			m.Voters = append(m.Voters, voter{Newest: never, Heard: m.Round, Moved: -1})
		}
		m.Voters[i].Votes = v
	}
	m.recount(c)
}

func (m *watermark) hear(c *Config, sensor int, nanos int64) {
	if m.Median == never && (m.Base == never || nanos < m.Base) {
		m.Base, m.Since = nanos, m.Now
	}
	v := &m.Voters[sensor]
	if !v.Votes {
		return
	}
	m.count(c, v, -1)
	step, newest := c.firstOpen(nanos), c.firstOpen(v.Newest)
	if nanos > v.Newest || step < newest-c.patience() { // the latter takes back a stray time
		v.Newest = nanos
	}
	v.Heard = m.Round
	m.count(c, v, +1)

	if step > newest && step > c.firstOpen(m.Median) {
		if v.Moved == m.Round {
			m.Round++
			m.recount(c)
		}
		v.Moved = m.Round
	}
	if 2*m.Ahead > m.Active {
		m.Median = m.median(c)
		m.Base, m.Since = m.Median, m.Now
		m.recount(c)
	}
}

func (m *watermark) active(c *Config, v *voter) bool {
	return v.Votes && m.Round-v.Heard <= c.patience()
}

func (m *watermark) count(c *Config, v *voter, sign int) {
	if m.active(c, v) {
		m.Active += sign
		if c.firstOpen(v.Newest) > c.firstOpen(m.Median) {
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

// median returns the latest time that more than half of the votes have reached.
func (m *watermark) median(c *Config) int64 {
	times := make([]int64, 0, m.Active)
	for i := range m.Voters {
		if m.active(c, &m.Voters[i]) {
			times = append(times, m.Voters[i].Newest)
		}
	}
	slices.Sort(times)
	return times[(len(times)-1)/2]
}
