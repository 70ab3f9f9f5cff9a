package payload

import (
	"fmt"
	"slices"
	"time"

	"ekmcd/internal/input/timetext"
)

// A timestamp is what a record says about its time.
type timestamp struct {
	first   time.Time
	second  time.Time // the other instant that a local time means if the clocks went back over it
	problem string    // why it could not be read

	local       bool // it has no offset, and was read in the network's zone
	fromArrival bool // the record has no time, or only one that is relative to its arrival
}

// arrival is the timestamp of a record that has none.
func (m *message) arrival() timestamp { return timestamp{first: m.stored, fromArrival: true} }

// parseTime reads a time: RFC 3339, a count since the epoch, or a date that can be read only one way.
func (m *message) parseTime(text string) timestamp {
	if text == "" {
		return m.arrival()
	}
	if t, err := time.Parse(time.RFC3339, text); err == nil && timetext.Representable(t) {
		return timestamp{first: t.UTC()}
	}
	if t, ok := timetext.Epoch(text); ok {
		return timestamp{first: t}
	}
	var t time.Time
	date, ok := timetext.ParseDate(text)
	if ok {
		t, ok = date.In(date.Orders()[0])
	}
	switch {
	case !ok || len(date.Orders()) > 1:
		return timestamp{problem: fmt.Sprintf("%.40q is neither a time such as 2026-01-31T13:00:00Z nor a count since 1970", text)}
	case !date.Local:
		return timestamp{first: t}
	}
	first, second, ok := timetext.Instants(t, m.Zone)
	switch {
	case !ok:
		return timestamp{problem: fmt.Sprintf("the clocks of %s skipped %.40q", m.Zone, text)}
	case first.Equal(second):
		return timestamp{first: first, local: true}
	}
	return timestamp{first: first, second: second}
}

// An ambiguousReading is a reading in the hour that comes twice when the clocks go back.
type ambiguousReading struct {
	reading int
	timestamp
}

// resolveRepeatedHour gives each ambiguous reading the instant nearer to the message's arrival. If a
// sensor has that clock time twice in the message, their order decides instead.
func (m *message) resolveRepeatedHour() {
	if len(m.ambiguous) == 0 {
		return
	}
	if newestFirst := m.readings[0].Time.After(m.readings[len(m.readings)-1].Time); newestFirst {
		slices.Reverse(m.ambiguous)
	}
	type key struct {
		sensor string
		nanos  int64
	}
	earlier := map[key]int{}
	for _, d := range m.ambiguous {
		r := &m.readings[d.reading]
		k := key{r.Sensor, d.first.UnixNano()}
		if other, ok := earlier[k]; ok {
			m.readings[other].Time, r.Time = d.first, d.second
		} else if m.stored.Sub(d.second).Abs() < m.stored.Sub(d.first).Abs() {
			r.Time = d.second
		}
		earlier[k] = d.reading
	}
}
