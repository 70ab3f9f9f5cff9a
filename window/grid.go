package window

import (
	"fmt"
	"time"
)

// A Grid divides event time into steps, numbered from the Unix epoch plus Offset.
// The steps are of equal length, unless [Grid.In] makes them follow the clocks of a zone.
type Grid struct {
	Step   time.Duration
	Offset time.Duration

	zone *time.Location // nil: UTC
}

// Index returns the step that holds t.
func (g Grid) Index(t time.Time) int64 { return g.index(t.UnixNano()) }

// Start returns the first instant of a step, in UTC.
func (g Grid) Start(step int64) time.Time { return time.Unix(0, g.start(step)).UTC() }

// Steps returns how many steps of the usual length it takes to cover d.
func (g Grid) Steps(d time.Duration) int { return int((d + g.Step - 1) / g.Step) }

// Equal reports whether g == other. Packages that compare field by field need it, since the zone is not exported.
func (g Grid) Equal(other Grid) bool { return g == other }

// String returns the step and the offset, and the zone unless it is UTC.
func (g Grid) String() string {
	if g.zone == nil {
		return fmt.Sprintf("{%v %v}", g.Step, g.Offset)
	}
	return fmt.Sprintf("{%v %v %v}", g.Step, g.Offset, g.zone)
}

func (g Grid) index(nanos int64) int64 {
	if g.zone != nil {
		return g.localIndex(nanos)
	}
	return g.indexOnClock(nanos)
}

func (g Grid) start(step int64) int64 {
	clock := step*int64(g.Step) + int64(g.Offset)
	if g.zone != nil {
		return g.firstInstant(clock)
	}
	return clock
}

// indexOnClock returns the step of a time that the grid's clocks show.
func (g Grid) indexOnClock(clock int64) int64 {
	clock -= int64(g.Offset)
	step := clock / int64(g.Step)
	if clock%int64(g.Step) < 0 {
		step--
	}
	return step
}
