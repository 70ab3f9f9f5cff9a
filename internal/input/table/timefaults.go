package table

import (
	"slices"
	"time"
)

// This file has the repairs themselves. The rule that detects the need for one is in timerepair.go.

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

// moveMidnights reads the hour 00 as 24 where it follows a later hour of its date. A first row is moved if the next is not of its date.
func (c *chronology) moveMidnights() (repaired [][]int64, doubtful int) {
	return c.mapSeries(func(rows []int, times []int64) {
		for j, row := range rows {
			clock, nextDay := time.Duration(c.clockOf(row)), times[j]+dayNanos
			goesBack := j > 0 && times[j] < times[j-1] && times[j-1] < nextDay
			standsAlone := j == 0 && len(rows) > 1 && times[1] > nextDay
			if goesBack && clock < time.Hour || standsAlone && clock < time.Minute {
				times[j] = nextDay
			}
		}
	}), -1
}

// addAfternoons reads the hours 12 (or 0), 1, …, 11 as the morning until time runs backwards within a date, and then as the afternoon.
func (c *chronology) addAfternoons() (repaired [][]int64, doubtful int) {
	if slices.ContainsFunc(c.timestamps, func(s timestamp) bool { return s.wall().Hour() > 12 }) {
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
