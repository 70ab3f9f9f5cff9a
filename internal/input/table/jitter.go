package table

import (
	"cmp"
	"slices"
	"time"
)

// maxJitter is how early or late a logger's timer may fire. It is also at most a tenth of a step.
const maxJitter = 5 * time.Second

// roundUnits are what loggers aim at, the longest first. At shorter steps, a second is not jitter.
var roundUnits = []time.Duration{time.Minute, 30 * time.Second, 15 * time.Second, 10 * time.Second}

// removeJitter moves times such as 09:59:59 to 10:00:00, if the file plainly aims at round times:
// nine in ten of its times are that close to one, and those are mostly whole steps apart.
func (t *Table) removeJitter() {
	isExact := func(r row) bool { return r.time == skippedTime || r.time%int64(time.Minute) == 0 }
	if !slices.ContainsFunc(t.rows, func(r row) bool { return !isExact(r) }) {
		return
	}
	series := t.rowsBySeries()
	for _, rows := range series {
		slices.SortFunc(rows, func(a, b int) int { return cmp.Compare(t.rows[a].time, t.rows[b].time) })
	}
	written := t.timesOf(series)
	rounded := roundTimes(written)
	for k, times := range rounded {
		for j, at := range times {
			// Two readings of a sensor stay apart, so that neither is lost.
			first, _ := slices.BinarySearch(times, at)
			_, taken := slices.BinarySearch(written[k], at)
			if !taken && written[k][first] == written[k][j] {
				t.rows[series[k][j]].time = at
			}
		}
	}
}

// roundTimes returns the sorted times of each series without their jitter, or nil if they do not aim at round times.
func roundTimes(written [][]int64) [][]int64 {
	step := time.Duration(usualStep(written))
	i := slices.IndexFunc(roundUnits, func(unit time.Duration) bool {
		return step.Round(unit) > 0 && (step-step.Round(unit)).Abs() <= 2*min(maxJitter, unit/10)
	})
	if i < 0 {
		return nil
	}
	unit, step := roundUnits[i], step.Round(roundUnits[i])
	rounded, errors := make([][]int64, len(written)), map[time.Duration]bool{}
	var all, near int
	for k, times := range written {
		for _, at := range times {
			exact := fromNanos(at)
			if round := exact.Round(unit); exact.Sub(round).Abs() <= min(maxJitter, unit/10) {
				at, errors[exact.Sub(round)] = round.UnixNano(), true
				near++
			}
			rounded[k] = append(rounded[k], at)
			all++
		}
	}
	distances := gaps(rounded)
	count := len(distances)
	uneven := slices.DeleteFunc(distances, func(gap int64) bool { return gap%int64(step) == 0 })
	// Times that are all off by the same amount are on a grid of their own.
	if len(errors) < 2 || 10*near < 9*all || 2*len(uneven) > count {
		return nil
	}
	return rounded
}
