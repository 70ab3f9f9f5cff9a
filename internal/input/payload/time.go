package payload

import (
	"fmt"
	"slices"
	"time"

	"ekmcd/internal/input/timetext"
)

// A moment is what a record says about its time.
type moment struct {
	first  time.Time
	second time.Time // the other instant that a local time means if the clocks went back over it
	fault  string    // why it is no time at all
}

// when reads a time: RFC 3339, a count since the epoch, or a date that can be read only one way.
func (m *message) when(text string) moment {
	if text == "" {
		return moment{first: m.stored}
	}
	if t, err := time.Parse(time.RFC3339, text); err == nil && timetext.Representable(t) {
		return moment{first: t.UTC()}
	}
	if t, ok := timetext.Epoch(text); ok {
		return moment{first: t}
	}
	var t time.Time
	date, ok := timetext.ParseDate(text)
	if ok {
		t, ok = date.In(date.Orders()[0])
	}
	switch {
	case !ok || len(date.Orders()) > 1:
		return moment{fault: fmt.Sprintf("%.40q is neither a time such as 2026-01-31T13:00:00Z nor a count since 1970", text)}
	case !date.Local:
		return moment{first: t}
	}
	first, second, ok := timetext.Instants(t, m.Zone)
	switch {
	case !ok:
		return moment{fault: fmt.Sprintf("the clocks of %s skipped %.40q", m.Zone, text)}
	case first.Equal(second):
		return moment{first: first}
	}
	return moment{first: first, second: second}
}

// A doubt is a reading in the hour that comes twice when the clocks go back.
type doubt struct {
	reading int
	moment
}

// settleRepeatedHour gives each reading in doubt the instant nearer to the message's arrival. If a
// sensor has that clock time twice in the message, their order decides instead.
func (m *message) settleRepeatedHour() {
	if len(m.doubts) == 0 {
		return
	}
	if newestFirst := m.readings[0].Time.After(m.readings[len(m.readings)-1].Time); newestFirst {
		slices.Reverse(m.doubts)
	}
	type key struct {
		sensor string
		nanos  int64
	}
	earlier := map[key]int{}
	for _, d := range m.doubts {
		r := &m.readings[d.reading]
		k := key{r.Sensor, d.first.UnixNano()}
		if twin, ok := earlier[k]; ok {
			m.readings[twin].Time, r.Time = d.first, d.second
		} else if m.stored.Sub(d.second).Abs() < m.stored.Sub(d.first).Abs() {
			r.Time = d.second
		}
		earlier[k] = d.reading
	}
}
