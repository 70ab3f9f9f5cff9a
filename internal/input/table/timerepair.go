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
	// apply returns nil if the file cannot have this fault. Doubtful is a row whose time it had to guess, or -1.
	apply func(c *chronology) (repaired [][]int64, doubtful int)
}

var repairs = []repair{
	{oldMidnight, "midnight seems to have the date of the day that it ends", (*chronology).moveMidnights},
	{twelveHour, "the clock seems to be a 12-hour one without AM or PM", (*chronology).addAfternoons},
	{swappedDates, "day and month seem to be in the other order in some rows", (*chronology).swapDates},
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
		c.leap = max(shortestLeap, 3*min(usualStep(c.written), 366*dayNanos)) // monthly rows do not leap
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
		if backwards == 0 && (leaps == 0 || r.name != swappedDates) {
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
			if move := repaired[k][j] - repaired[k][j-1]; c.isBreak(times[j-1], times[j]) && move > 0 && move/2 <= step {
				if closed == 0 {
					from, to = c.series[k][j-1], c.series[k][j]
				}
				closed++
				ranBackwards = ranBackwards || times[j] < times[j-1]
			}
		}
	}
	backwards, leaps := c.countBreaks(repaired)
	if r.name != swappedDates { // the others cannot close a leap, which is then a real gap
		leaps = 0
	}
	if left := backwards + leaps; closed <= 2*left || !ranBackwards && left > 0 {
		return nil
	}
	return c.describeBreak(r, c.rows[from], c.rows[to], ranBackwards)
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

// mapSeries returns the times that f gives for the rows of each series.
func (c *chronology) mapSeries(f func(rows []int, times []int64)) [][]int64 {
	repaired := make([][]int64, len(c.written))
	for k, times := range c.written {
		repaired[k] = slices.Clone(times)
		f(c.series[k], repaired[k])
	}
	return repaired
}

func (c *chronology) timestampOf(row int) *timestamp { return &c.timestamps[c.rows[row].timestamp] }

// clockOf returns the time of day that a row shows.
func (c *chronology) clockOf(row int) int64 {
	wall := c.timestampOf(row).wall()
	return int64(wall.Sub(wall.Truncate(24 * time.Hour)))
}

// moveMidnights reads 00:00 as 24:00, unless the row before shows that its date is right.
func (c *chronology) moveMidnights() (repaired [][]int64, doubtful int) {
	return c.mapSeries(func(rows []int, times []int64) {
		for j, row := range rows {
			followsEve := j > 0 && times[j-1] < times[j]
			startsDay := j+1 < len(rows) && times[j] < times[j+1] && times[j+1] < times[j]+dayNanos
			if c.clockOf(row) == 0 && !followsEve && !startsDay {
				times[j] += dayNanos
			}
		}
	}), -1
}

// addAfternoons reads the hours 12, 1, …, 11 as the morning until time runs backwards within a date, and then as the afternoon.
func (c *chronology) addAfternoons() (repaired [][]int64, doubtful int) {
	if slices.ContainsFunc(c.timestamps, func(s timestamp) bool { return s.wall().Hour() < 1 || s.wall().Hour() > 12 }) {
		return nil, -1
	}
	doubtful = -1
	repaired = c.mapSeries(func(rows []int, times []int64) {
		dates := make([]int64, len(rows))
		for j, row := range rows {
			dates[j] = c.timestampOf(row).wall().Truncate(24 * time.Hour).Unix()
			times[j] -= c.clockOf(row) / halfDayNanos * halfDayNanos
		}
		for start, end := 0, 0; start < len(rows); start = end {
			for end < len(rows) && dates[end] == dates[start] {
				end++
			}
			noon, certain := findNoon(times, start, end)
			if !certain {
				doubtful = rows[start]
			}
			for j := noon; j < end; j++ {
				times[j] += halfDayNanos
			}
		}
	})
	return repaired, doubtful
}

// findNoon returns where the afternoon begins in times[start:end], which have one date and are all read as AM.
// Rows that do not pass noon belong to the half of the day that joins the day before or the day after.
func findNoon(times []int64, start, end int) (noon int, certain bool) {
	for j := start + 1; j < end; j++ {
		if times[j] < times[j-1] {
			return j, true
		}
	}
	morning := start > 0 && times[start]-times[start-1] < halfDayNanos
	afternoon := end < len(times) && times[end]-times[end-1] < dayNanos
	if afternoon && !morning {
		return start, true
	}
	return end, morning != afternoon
}

// swapDates swaps day and month in those rows where that leaves the fewest breaks. A series
// that has no break either way follows the others.
func (c *chronology) swapDates() (repaired [][]int64, doubtful int) {
	shifts := make([]int64, len(c.timestamps))
	for i, s := range c.timestamps {
		wall := s.wall()
		if year, month, day := wall.Date(); day <= 12 {
			shifts[i] = int64(time.Date(year, time.Month(day), int(month), 0, 0, 0, 0, time.UTC).Sub(wall.Truncate(24 * time.Hour)))
		}
	}
	swapped := map[int64]bool{} // by shift, which stands for the day and the month
	for range 2 {
		repaired = c.mapSeries(func(rows []int, times []int64) {
			shift := func(j int) int64 { return shifts[c.rows[rows[j]].timestamp] }
			for j, swap := range c.chooseSwaps(times, shift, swapped) {
				if swap == 1 {
					times[j], swapped[shift(j)] = times[j]+shift(j), true
				}
			}
		})
	}
	return repaired, -1
}

// chooseSwaps returns 1 for each time to shift, and 0 for the others. It finds the cheapest choices
// by the Viterbi algorithm. Departing from the preferred choice only decides a tie.
func (c *chronology) chooseSwaps(times []int64, shift func(j int) int64, preferred map[int64]bool) []int64 {
	leapCost := int64(len(times)) + 1
	var cost [2]int64
	cameFrom := make([][2]uint8, len(times))
	for j := range times {
		var next [2]int64
		for swap := range int64(2) {
			via := cost
			for before := range int64(2) {
				if j == 0 {
					break
				}
				if from, to := times[j-1]+before*shift(j-1), times[j]+swap*shift(j); to < from {
					via[before] += 2 * leapCost
				} else if to-from > shortestLeap {
					via[before] += leapCost
				}
			}
			if via[1] < via[0] {
				cameFrom[j][swap] = 1
			}
			next[swap] = min(via[0], via[1])
			if preferred[shift(j)] != (swap == 1) {
				next[swap]++
			}
		}
		cost = next
	}
	swaps, swap := make([]int64, len(times)), uint8(0)
	if cost[1] < cost[0] {
		swap = 1
	}
	for j := range slices.Backward(times) {
		swaps[j], swap = int64(swap), cameFrom[j][swap]
	}
	return swaps
}
