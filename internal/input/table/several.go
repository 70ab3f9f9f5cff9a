package table

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"
	"time"

	"ekmcd/internal/input/valuetext"
)

// Paths are the files of one table, such as a file for each month or for each logger.
type Paths []string

// String names the files in a message.
func (p Paths) String() string {
	const most = 3
	if len(p) > most {
		return fmt.Sprintf("%s and %d more files", p[0], len(p)-1)
	}
	return strings.Join(p, " + ")
}

// Read reads each file by itself, and returns one table of all their readings.
func (p Paths) Read(o Options) (*Table, error) {
	if len(p) == 0 {
		return nil, errors.New("no file of readings is named")
	}
	parts, err := p.readEach(o)
	if err != nil {
		return nil, err
	}
	return join(parts)
}

func (p Paths) readEach(o Options) (parts []*Table, err error) {
	parts = make([]*Table, len(p))
	for i, path := range p {
		if parts[i], err = ReadReadings(path, o); err != nil {
			return nil, err
		}
	}
	return parts, nil
}

// AreParts reports whether the files look like parts of one table, rather than tables of different quantities.
// They do if no two share more than half of the shorter one's period, except for the files of different loggers.
func (p Paths) AreParts(o Options) bool {
	parts, err := p.readEach(o)
	for i, a := range parts {
		for _, b := range parts[:i] {
			firstA, lastA := a.times[0], a.times[len(a.times)-1]
			firstB, lastB := b.times[0], b.times[len(b.times)-1]
			shared, shorter := min(lastA, lastB)-max(firstA, firstB), min(lastA-firstA, lastB-firstB)
			if shared >= 0 && shared >= shorter-shared && (a.logger == "" || b.logger == "" || a.logger == b.logger) {
				return false
			}
		}
	}
	return err == nil
}

// join makes one table of several, with the delimiter and the decimal mark of the earliest.
// Its lines are numbered through all the files, as if each followed the one before.
func join(parts []*Table) (*Table, error) {
	if len(parts) == 1 {
		return parts[0], nil
	}
	if !parts[0].KeepLast { // with it, the user's order says which file wins
		slices.SortFunc(parts, func(a, b *Table) int {
			return cmp.Or(cmp.Compare(a.times[0], b.times[0]), strings.Compare(a.path, b.path))
		})
	}
	file := *parts[0].csvFile
	t := &Table{csvFile: &file, layout: parts[0].layout, sensorIndex: newSensorIndex(file.Sensors)}
	t.mark = parts[0].mark
	for _, q := range parts[0].quantities {
		t.quantities = append(t.quantities, quantityTally{column: q.column})
	}
	paths, linesBefore := Paths{}, []int{0}
	for i, part := range parts {
		if err := t.addPart(part, linesBefore[i]); err != nil {
			return nil, err
		}
		paths, linesBefore = append(paths, part.path), append(linesBefore, t.rows[len(t.rows)-1].line)
	}
	t.path, t.joined = paths.String(), true
	t.locate = func(line int) string {
		i := sort.SearchInts(linesBefore, line) - 1
		return fmt.Sprintf("%s:%d", paths[i], line-linesBefore[i])
	}
	t.warnOfValueNames(parts)
	slices.Sort(t.times)
	t.times = slices.Compact(t.times)
	t.dropCodes() // a file may have no reading but codes
	return t, cmp.Or(t.checkValues(), t.sortEntries(t.conflictOfFiles), t.checkOutlyingTimes())
}

func (t *Table) addPart(part *Table, linesBefore int) (err error) {
	numbers := make([]int, len(part.sensorIndex.ids))
	for i, id := range part.sensorIndex.ids {
		if numbers[i], err = t.sensorNumber(id, 0); err != nil {
			return err
		}
	}
	for e := range part.entries.all() {
		e.row, e.sensor = e.row+int32(len(t.rows)), int32(numbers[e.sensor])
		t.entries.add(e)
	}
	for _, r := range part.rows {
		r.line += linesBefore
		t.rows = append(t.rows, r)
	}
	t.times, t.Warnings = append(t.times, part.times...), append(t.Warnings, part.Warnings...)
	t.addTallies(part, linesBefore)
	return nil
}

// addTallies collects a file's units, flags and quantities, since the files must agree in them as the rows of one do.
func (t *Table) addTallies(part *Table, linesBefore int) {
	merge := func(into, from *tally) {
		for k, text := range from.texts {
			into.add(text, from.lines[k]+linesBefore)
		}
	}
	merge(&t.units, &part.units)
	for _, found := range part.flags {
		i := slices.IndexFunc(t.flags, func(y *tally) bool { return y.place == found.place })
		if i < 0 {
			i, t.flags = len(t.flags), append(t.flags, &tally{place: found.place})
		}
		merge(t.flags[i], found)
	}
	for _, found := range part.quantities {
		for i, q := range t.quantities {
			if strings.EqualFold(t.header.cell(q.column), part.header.cell(found.column)) {
				merge(&t.quantities[i].tally, &found.tally)
			}
		}
	}
}

// warnOfValueNames warns if the files have their values in columns with different names, such as level and temperature.
// It is no error, since a logger may put its serial number in the name.
func (t *Table) warnOfValueNames(parts []*Table) {
	var names []string
	for _, part := range parts {
		name := part.header.cell(part.valueColumns[0])
		isKnown := func(other string) bool { return valuetext.Simplify(other) == valuetext.Simplify(name) }
		if (part.long() || part.logger != "") && !slices.Contains(valueNames, valuetext.Simplify(name)) && !slices.ContainsFunc(names, isKnown) {
			names = append(names, name)
		}
	}
	if len(names) > 1 {
		t.Warnings = append(t.Warnings, t.errorf(0, "the columns %s are read as one quantity in one unit; if they are not, give only the files of one", quoted(names)))
	}
}

// conflictOfFiles refuses two files' readings of one sensor and time that differ.
func (t *Table) conflictOfFiles(earlier, later entry) error {
	if earlier.value == later.value || t.KeepLast {
		return nil
	}
	r := t.rows[later.row]
	return t.errorf(r.line, "sensor %q reads %v at %s, but %v %s; the files conflict, so correct one, or set %s to prefer the file that is given later",
		t.sensorIndex.ids[later.sensor], later.value, fromNanos(r.time).Format(time.RFC3339), earlier.value, t.onLine(t.rows[earlier.row].line), t.name("keep-last"))
}
