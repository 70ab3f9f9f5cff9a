package table

import (
	"fmt"
	"slices"
	"time"
)

// Some faults leave every time valid, but wrong. They have one sign: in a file that is otherwise in
// order, time runs backwards or leaps. Such a file is refused if a repair turns those breaks into
// ordinary steps, which does not happen to shuffled rows, joined files or real gaps.

// The values of the option repair-times.
const (
	swappedDates = "swapped-dates"
	twelveHour   = "12-hour"
	oldMidnight  = "midnight"
	noRepair     = "none"
)

const (
	dayNanos     = int64(24 * time.Hour)
	halfDayNanos = dayNanos / 2

	// shortestLeap is just under the shortest month, which is what a day becomes when the two are swapped.
	shortestLeap = 26 * dayNanos
)

// A repair reads the times of each series in another way.
type repair struct {
	name, cause string
	closesLeaps bool // otherwise a leap is a real gap
	// apply returns nil if the file cannot have this fault. Doubtful is a row whose time it had to guess, or -1.
	apply func(c *chronology) (repaired [][]int64, doubtful int)
}

var repairs = []repair{
	{oldMidnight, "midnight seems to have the date of the day that it ends", false, (*chronology).moveMidnights},
	{twelveHour, "the clock seems to be a 12-hour one without AM or PM", false, (*chronology).addAfternoons},
	{swappedDates, "day and month seem to be in the other order in some rows", true, (*chronology).swapDates},
}

// A chronology is a table's rows by series, on the assumption that they are oldest first or newest first.
type chronology struct {
	*Table
	timestamps []timestamp
	series     [][]int   // the rows of each, from the oldest
	written    [][]int64 // their times
	leap       int64     // a longer move forwards is a break
}

// rowsBySeries returns the rows of each sensor of a long table, or all the rows of a wide one.
func (t *Table) rowsBySeries() [][]int {
	series := make([][]int, max(len(t.sensorIndex.ids), 1))
	for i, r := range t.rows {
		if r.time != skippedTime {
			series[r.series] = append(series[r.series], i)
		}
	}
	return series
}

func (t *Table) timesOf(series [][]int) [][]int64 {
	times := make([][]int64, len(series))
	for k, rows := range series {
		times[k] = make([]int64, len(rows))
		for j, i := range rows {
			times[k][j] = t.rows[i].time
		}
	}
	return times
}

// gaps returns the distances between the neighbouring times of each series, ascending.
func gaps(series [][]int64) (all []int64) {
	for _, times := range series {
		times = slices.Clone(times)
		slices.Sort(times)
		for j := 1; j < len(times); j++ {
			if gap := times[j] - times[j-1]; gap > 0 {
				all = append(all, gap)
			}
		}
	}
	slices.Sort(all)
	return all
}

// usualStep returns the median of the gaps, or 0 if there is none.
func usualStep(series [][]int64) int64 {
	all := gaps(series)
	if len(all) == 0 {
		return 0
	}
	return all[(len(all)-1)/2]
}

// chronologies returns the table oldest first and newest first or, if it is in one of these orders, only that.
func (t *Table) chronologies(timestamps []timestamp) (both []*chronology) {
	for _, newestFirst := range []bool{false, true} {
		c := &chronology{Table: t, timestamps: timestamps, series: t.rowsBySeries()}
		for _, rows := range c.series {
			if newestFirst {
				slices.Reverse(rows)
			}
		}
		c.written = t.timesOf(c.series)
		c.leap = shortestLeap
		if !timestamps[0].orderAssumed { // monthly rows do not leap, unless they may be daily ones
			c.leap = max(shortestLeap, 3*min(usualStep(c.written), 366*dayNanos))
		}
		if !slices.ContainsFunc(c.written, func(times []int64) bool { return !slices.IsSorted(times) }) && t.RepairTimes == "" {
			return []*chronology{c}
		}
		both = append(both, c)
	}
	return both
}

func (c *chronology) isBreak(from, to int64) bool { return to < from || to-from > c.leap }

func (c *chronology) countBreaks(series [][]int64) (backwards, leaps int) {
	for _, times := range series {
		for j := 1; j < len(times); j++ {
			if times[j] < times[j-1] {
				backwards++
			} else if c.isBreak(times[j-1], times[j]) {
				leaps++
			}
		}
	}
	return backwards, leaps
}

// repairTimes makes the repair that the user chose. If none was chosen, it refuses a file that needs one.
func (t *Table) repairTimes(timestamps []timestamp) error {
	if t.RepairTimes == noRepair {
		return nil
	}
	chronologies := t.chronologies(timestamps)
	if i := slices.IndexFunc(repairs, func(r repair) bool { return r.name == t.RepairTimes }); i >= 0 {
		return t.makeRepair(repairs[i], chronologies)
	}
	for _, c := range chronologies {
		if backwards, leaps := c.countBreaks(c.written); backwards+leaps == 0 {
			return nil
		}
		for _, r := range repairs {
			if err := c.checkFor(r); err != nil {
				return err
			}
		}
	}
	return nil
}

// makeRepair takes the direction in which the repair leaves time running backwards least often.
// A file that needs no repair stays as it is, since the option serves several files.
func (t *Table) makeRepair(r repair, chronologies []*chronology) error {
	var best *chronology
	var times [][]int64
	fewest, doubtful := 0, -1
	for _, c := range chronologies {
		backwards, leaps := c.countBreaks(c.written)
		if backwards == 0 && (leaps == 0 || !r.closesLeaps) {
			return nil
		}
		repaired, row := r.apply(c)
		backwards, leaps = c.countBreaks(repaired)
		if breaks := 2*backwards + leaps; repaired != nil && (best == nil || breaks < fewest) {
			best, times, fewest, doubtful = c, repaired, breaks, row
		}
	}
	if doubtful >= 0 {
		row := t.rows[doubtful]
		return t.errorf(row.line, "the order of the rows does not tell whether %q is AM or PM; export the file with a 24-hour clock, or remove that day", best.timestamps[row.timestamp].text)
	}
	for k := range times {
		for j, at := range times[k] {
			t.rows[best.series[k][j]].time = at
		}
	}
	return nil
}

// checkFor returns an error if a repair closes more than twice as many breaks as it leaves. A break is
// closed if it becomes at most two steps. Leaps alone are weak evidence, so then no break may be left.
func (c *chronology) checkFor(r repair) error {
	repaired, _ := r.apply(c)
	if repaired == nil {
		return nil
	}
	step := min(usualStep(c.written), usualStep(repaired))
	var closed, from, to int
	var ranBackwards bool
	for k, times := range c.written {
		for j := 1; j < len(times); j++ {
			isBreak := times[j] < times[j-1] || r.closesLeaps && c.isBreak(times[j-1], times[j])
			if move := repaired[k][j] - repaired[k][j-1]; isBreak && isOrdinary(move, step) {
				if closed == 0 {
					from, to = c.series[k][j-1], c.series[k][j]
				}
				closed++
				ranBackwards = ranBackwards || times[j] < times[j-1]
			}
		}
	}
	backwards, leaps := c.countBreaks(repaired)
	if !r.closesLeaps {
		leaps = 0
	}
	if left := backwards + leaps; closed <= 2*left || !ranBackwards && left > 0 {
		return nil
	}
	return c.describeBreak(r, c.rows[from], c.rows[to], ranBackwards)
}

// isOrdinary reports whether a move is at most two steps.
// Where rows are days apart, a swapped date often lands that near by chance, so it must be exact.
func isOrdinary(move, step int64) bool {
	return move > 0 && move/2 <= step && (step < 2*dayNanos || move%step == 0)
}

func (c *chronology) describeBreak(r repair, from, to row, ranBackwards bool) error {
	move := "goes back"
	if to.time > from.time {
		move = "leaps"
	}
	first, second := c.timestamps[from.timestamp], c.timestamps[to.timestamp]
	advice := fmt.Sprintf("%s; set %s to %s, or to %s if the times are right", r.cause, c.name("repair-times"), r.name, noRepair)
	if r.name == swappedDates && !slices.ContainsFunc(c.timestamps, func(s timestamp) bool { return s.wall().Day() > 12 }) {
		switch {
		case first.orderAssumed:
			advice = fmt.Sprintf("day and month may be in the other order; set %s to mdy or dmy", c.name("time-format"))
		case !ranBackwards: // the order is known, and nothing in the file contradicts it
			return nil
		}
	}
	return c.errorf(to.line, "time %s from %q on line %d to %q: %s", move, first.text, from.line, second.text, advice)
}
