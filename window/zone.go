package window

import (
	"sync"
	"time"
)

// zones holds one *time.Location for each name, so that == can compare grids.
var zones sync.Map

// In returns the grid with Step and Offset read on the clocks of a zone. A step starts when those clocks first reach
// its time, or jump over it. So a step of 24 hours starts at the same local time on every day, and may last 23 or 25.
//
// Step must be longer than the zone's clock changes, or a step may be empty. Zones are told apart by their names.
// Nil is UTC.
func (g Grid) In(zone *time.Location) Grid {
	g.zone = nil
	if zone != nil && zone != time.UTC {
		shared, _ := zones.LoadOrStore(zone.String(), zone)
		g.zone = shared.(*time.Location)
	}
	return g
}

// Zone returns the zone whose clocks the steps follow. It is [time.UTC] unless [Grid.In] has set another.
func (g Grid) Zone() *time.Location {
	if g.zone == nil {
		return time.UTC
	}
	return g.zone
}

func (g Grid) localIndex(nanos int64) int64 {
	step := g.indexOnClock(nanos + g.zoneOffset(nanos))
	if g.start(step+1) <= nanos { // the clocks have gone back over that start, and a step does not begin twice
		step++
	}
	return step
}

// firstInstant returns when the zone's clocks first showed a time, or jumped over it.
func (g Grid) firstInstant(clock int64) int64 {
	const day = int64(24 * time.Hour) // more than any zone is from UTC
	before, after := g.zoneOffset(clock-day), g.zoneOffset(clock+day)
	switch {
	case before == after || g.zoneOffset(clock-before) == before:
		return clock - before
	case g.zoneOffset(clock-after) == after:
		return clock - after
	}
	jump, _ := time.Unix(0, clock-before).In(g.zone).ZoneBounds()
	return jump.UnixNano()
}

// zoneOffset returns by how many nanoseconds the zone's clocks are ahead of UTC at an instant.
func (g Grid) zoneOffset(nanos int64) int64 {
	_, seconds := time.Unix(0, nanos).In(g.zone).Zone()
	return int64(seconds) * int64(time.Second)
}
