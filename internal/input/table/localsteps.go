package table

import (
	"fmt"
	"slices"
	"time"

	"ekmcd/internal/engine"
	"ekmcd/internal/input/timetext"
	"ekmcd/window"
)

const day = 24 * time.Hour

// minSeason is the least time between two clock changes. Morocco's, around Ramadan, are five weeks apart.
const minSeason = 28 * day

// CheckLocalSteps says why steps of a length cannot follow the clocks of the zone, or returns nil.
func (o *Options) CheckLocalSteps(step time.Duration) error {
	switch {
	case o.Zone == nil:
		return fmt.Errorf("needs %s", o.name("timezone"))
	case step <= engine.ClockChange:
		return fmt.Errorf("needs a step of more than %s", timetext.FormatDuration(engine.ClockChange))
	}
	return nil
}

// localGrid returns the grid on the zone's clocks that all the times fall on, if there is one.
func (t *Table) localGrid(step time.Duration) (window.Grid, bool) {
	if t.CheckLocalSteps(step) != nil {
		return window.Grid{}, false
	}
	first, last := t.Span()
	for _, at := range []time.Time{first, last} { // one of them may be late, because the clocks skipped its usual time
		if g := gridThrough(clockAt(at, t.Zone).UnixNano(), step).In(t.Zone); t.isOn(g) {
			return g, true
		}
	}
	return window.Grid{}, false
}

// LastingGrid returns the grid that later readings are likely to fall on, given the table's own. That is a local one if
// the times fit it and the clocks will change, unless the times are round in UTC alone.
func (t *Table) LastingGrid(g window.Grid) window.Grid {
	local, ok := t.localGrid(g.Step)
	_, last := t.Span()
	if ok && timetext.ClocksChangeAfter(last, t.Zone) && (g.Offset%day != 0 || local.Offset%day == 0) {
		return local
	}
	return g
}

// SharedGrid returns the table's grid g, unless only a local grid fits the other table too.
// That is so if the clocks change within the other, or between the two.
func (t *Table) SharedGrid(g window.Grid, other *Table) window.Grid {
	if local, ok := t.localGrid(g.Step); ok && !other.isOn(g) && other.isOn(local) {
		return local
	}
	return g
}

// CheckGrouping is for a table whose times do not fall on its grid g, and so are grouped into steps. It warns if those are
// in UTC, and local ones look wanted. It fails if times that follow an unknown zone would go to the step before their own.
func (t *Table) CheckGrouping(g window.Grid) (warning, err error) {
	if t.LocalSteps {
		if err := t.CheckLocalSteps(g.Step); err != nil {
			return nil, fmt.Errorf("%s %w", t.name("local-steps"), err)
		}
		return nil, nil
	}
	if t.isOn(g) {
		return nil, nil
	}
	if at, ok := t.clockChange(g.Step); ok {
		late := func(at int64) bool { return gridThrough(at, g.Step).Offset > g.Step/2 }
		if t.Zone == nil && slices.ContainsFunc(t.times, late) {
			return nil, t.needsZone(at)
		}
		return t.needsZone(at), nil
	}
	if g.Step%day == 0 && t.Zone != nil && t.Zone != time.UTC {
		return t.errorf(0, "its readings are grouped into days of UTC; for those of %s, set %s", t.Zone, t.name("local-steps")), nil
	}
	return nil, nil
}

// CheckAsHistory returns a warning if the table has a row for each step, on other clocks than a network's grid g.
func (t *Table) CheckAsHistory(g window.Grid) error {
	if t.isOn(g) {
		return nil
	}
	const moved = "its rows start the steps of %s, but not the network's, so each counts for the step that began before it; set local_steps = %t and offset = %q"
	if own, ok := t.localGrid(g.Step); ok && own.Zone() != time.UTC && t.LastingGrid(t.GridOf(g.Step)) == own {
		return fmt.Errorf(moved, t.Zone, true, timetext.FormatDuration(own.Offset))
	}
	if own := gridThrough(t.times[0], g.Step); g.Zone() != time.UTC && t.isOn(own) {
		return fmt.Errorf(moved, time.UTC, false, timetext.FormatDuration(own.Offset))
	}
	if at, ok := t.clockChange(g.Step); ok {
		return fmt.Errorf("%w, and local_steps = true", t.needsZone(at))
	}
	return nil
}

// clockChange returns the first time after a clock change, if the times are whole steps apart but for such changes.
func (t *Table) clockChange(step time.Duration) (first int64, ok bool) {
	var changes []int64
	for i, at := range t.times[1:] {
		d := fromNanos(at).Sub(fromNanos(t.times[i]))
		switch shift := (d - d.Round(step)).Abs(); {
		case shift == 0:
		case step <= engine.ClockChange || d <= step/2 || shift != engine.ClockChange && shift != engine.ClockChange/2:
			return 0, false
		case len(changes) > 0 && fromNanos(at).Sub(fromNanos(changes[len(changes)-1])) < minSeason:
			return 0, false
		default:
			changes = append(changes, at)
		}
	}
	if len(changes) == 0 {
		return 0, false
	}
	return changes[0], true
}

func (t *Table) needsZone(change int64) error {
	return t.errorf(t.lineAt(change), "from %s on, the times are shifted as if the clocks had changed; set %s to the zone of those clocks",
		fromNanos(change).Format(time.RFC3339), t.name("timezone"))
}

// afterSkippedMidnight returns the first time that the clocks showed on a day, if they skipped its midnight and the table's
// steps are long. Any other time is returned as it is. With short steps, that first time has a row of its own.
func afterSkippedMidnight(clock time.Time, zone *time.Location, timestamps []timestamp) time.Time {
	days := window.Grid{Step: day}
	if !days.Start(days.Index(clock)).Equal(clock) {
		return clock
	}
	if _, _, exists := timetext.Instants(clock, zone); exists || slices.ContainsFunc(timestamps, func(other timestamp) bool {
		return !other.time.Equal(clock) && other.time.Sub(clock).Abs() <= engine.ClockChange
	}) {
		return clock
	}
	start := days.In(zone).Start(days.Index(clock))
	if shown := clockAt(start, zone); days.Index(shown) == days.Index(clock) {
		return shown
	}
	return clock // the whole day was skipped
}

// clockAt returns what a zone's clocks show at an instant, as if in UTC.
func clockAt(at time.Time, zone *time.Location) time.Time {
	_, ahead := at.In(zone).Zone()
	return at.Add(time.Duration(ahead) * time.Second)
}
