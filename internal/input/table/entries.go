package table

import (
	"cmp"
	"iter"
	"slices"
)

// An entry is a reading.
type entry struct {
	row, sensor int32
	value       float64
}

// An entryList holds readings. Those of a wide table take little more than four bytes each.
type entryList struct {
	runs   []run
	values *numberList
}

// A run is the readings of consecutive sensors in one row.
type run struct {
	row, sensor int32  // of the first
	count       int32  // at least 1
	start       uint32 // where its values begin
}

// cut returns the readings from one place in a run up to another.
func (r run) cut(from, to int32) run {
	return run{r.row, r.sensor + from, to - from, r.start + uint32(from)}
}

func (l *entryList) add(e entry) {
	if l.values == nil {
		l.values = new(numberList)
	}
	at := l.values.add(e.value)
	if n := len(l.runs); n > 0 {
		if last := &l.runs[n-1]; last.row == e.row && last.sensor+last.count == e.sensor && last.start+uint32(last.count) == at {
			last.count++
			return
		}
	}
	l.runs = append(l.runs, run{e.row, e.sensor, 1, at})
}

func (l entryList) len() (n int) {
	for _, r := range l.runs {
		n += int(r.count)
	}
	return n
}

// at returns the ith reading of a run.
func (l entryList) at(r run, i int32) entry {
	return entry{r.row, r.sensor + i, l.values.at(r.start + uint32(i))}
}

func (l entryList) all() iter.Seq[entry] {
	return func(yield func(entry) bool) {
		for _, r := range l.runs {
			for i := range r.count {
				if !yield(l.at(r, i)) {
					return
				}
			}
		}
	}
}

// without returns the list less the readings that a test picks. It tests each once, in order.
func (l entryList) without(picks func(entry) bool) entryList {
	kept := make([]run, 0, len(l.runs))
	for _, r := range l.runs {
		var from int32
		for i := range r.count + 1 {
			if i < r.count && !picks(l.at(r, i)) {
				continue
			}
			if from < i {
				kept = append(kept, r.cut(from, i))
			}
			from = i + 1
		}
	}
	return entryList{kept, l.values}
}

// sortEntries puts the readings in order of time and sensor, and keeps the later row's where two have both in common.
// It stops at the first such pair for which conflict returns an error.
func (t *Table) sortEntries(conflict func(earlier, later entry) error) error {
	l := t.entries
	inOrder := func(a, b run) int {
		return cmp.Or(cmp.Compare(t.timeOf(a), t.timeOf(b)), cmp.Compare(a.sensor, b.sensor), cmp.Compare(a.row, b.row))
	}
	slices.SortFunc(l.runs, inOrder)
	kept := make([]run, 0, len(l.runs))
	for runs := range t.byTime(l.runs) {
		if !overlap(runs) {
			kept = append(kept, runs...)
			continue
		}
		singles := slices.SortedFunc(singly(runs), inOrder)
		for i, r := range singles {
			if i+1 == len(singles) || singles[i+1].sensor != r.sensor {
				kept = append(kept, r)
			} else if err := conflict(l.at(r, 0), l.at(singles[i+1], 0)); err != nil {
				return err
			}
		}
	}
	t.entries.runs = kept
	return nil
}

func (t *Table) timeOf(r run) int64 { return t.rows[r.row].time }

// byTime yields the sorted runs of each time in turn.
func (t *Table) byTime(runs []run) iter.Seq[[]run] {
	return func(yield func([]run) bool) {
		for first, i := 0, 1; i <= len(runs); i++ {
			if i < len(runs) && t.timeOf(runs[i]) == t.timeOf(runs[first]) {
				continue
			}
			if !yield(runs[first:i]) {
				return
			}
			first = i
		}
	}
}

// overlap reports whether two of some runs, sorted by their first sensors, have a sensor in common.
func overlap(runs []run) bool {
	for i, r := range runs[1:] {
		if r.sensor < runs[i].sensor+runs[i].count {
			return true
		}
	}
	return false
}

// singly yields a run for each reading.
func singly(runs []run) iter.Seq[run] {
	return func(yield func(run) bool) {
		for _, r := range runs {
			for i := range r.count {
				if !yield(r.cut(i, i+1)) {
					return
				}
			}
		}
	}
}
