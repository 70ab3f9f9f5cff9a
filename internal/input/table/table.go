// Package table reads sensor lists and tables of readings as people and spreadsheets save them, and
// writes tables with their gaps filled.
//
// A file gives the result of its clean form, or an error with the file, the line, the cause and the
// option that resolves it. If something can be read in two ways, it is never guessed.
package table

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"ekmcd/internal/sensor"
	"ekmcd/window"
)

// A Table holds a file's readings. The file is wide, with a column for each sensor, or long, with a
// row for each reading.
type Table struct {
	*csvFile
	layout
	qualifiers
	values

	sensorIndex sensorIndex
	rows        []row     // in the file's order
	entries     entryList // by time, then sensor
	times       []int64   // the rows' distinct times, ascending

	refused []entry // the readings that break the rule, in the file's order

	excluded map[place]bool // the readings that Exclude has taken out

	// Aggregate combines a step's readings when the table is written. Empty is their mean.
	Aggregate window.Aggregate

	// Warnings are possible mistakes that did not stop the file from being read.
	Warnings []error
}

type row struct {
	line      int
	timestamp int   // which of the file's distinct spellings of a time it has
	series    int   // in a long table, its sensor
	time      int64 // Unix nanoseconds, or skippedTime
}

// skippedTime is the time of an empty row at an hour that the clocks skipped.
const skippedTime = math.MinInt64

// ReadReadings reads a wide or a long table.
func ReadReadings(path string, o Options) (*Table, error) {
	s, err := openCSV(path, o)
	if err != nil {
		return nil, err
	}
	return readReadings(s)
}

func readReadings(s *csvFile) (t *Table, err error) {
	t = &Table{csvFile: s, sensorIndex: newSensorIndex(s.Sensors)}
	if err := t.findLayout(); err != nil {
		return nil, err
	}
	if err := t.prepareValues(); err != nil {
		return nil, err
	}
	timestamps, err := t.scan()
	if err != nil {
		return nil, err
	}
	t.dropCodes()
	if err := cmp.Or(t.checkListed(), t.checkValues(), t.setTimes(timestamps)); err != nil {
		return nil, err
	}
	if err := cmp.Or(t.checkSkipped(), t.sortEntries(t.conflictOfRows), t.checkOutlyingTimes()); err != nil {
		return nil, err
	}
	t.warnOfOmitted()
	t.warnOfRefused()
	return t, nil
}

// Span returns the times of the earliest and the latest row.
func (t *Table) Span() (first, last time.Time) {
	return fromNanos(t.times[0]), fromNanos(t.times[len(t.times)-1])
}

// Readings returns the readings in time order. They do not keep the file's text in memory.
func (t *Table) Readings() iter.Seq[sensor.Reading] {
	entries, ids, rows := t.entries, t.sensorIndex.ids, t.rows
	return func(yield func(sensor.Reading) bool) {
		for e := range entries.all() {
			if !yield(sensor.Reading{Sensor: ids[e.sensor], Time: fromNanos(rows[e.row].time), Value: e.value}) {
				return
			}
		}
	}
}

func fromNanos(nanos int64) time.Time { return time.Unix(0, nanos).UTC() }

// scan reads the rows and their values. Times must wait until all their spellings are known.
func (t *Table) scan() ([]timestamp, error) {
	var timestamps []timestamp
	index := map[string]int{}
	for r, err := range t.body() {
		if err != nil {
			return nil, err
		}
		if !t.isChosen(r) {
			continue
		}
		text := t.timeText(r)
		n, seen := index[text]
		if !seen && t.isNote(r, text) {
			if err := t.checkUnitRow(r); err != nil {
				return nil, err
			}
			continue
		}
		if t.long() && r.cell(t.sensorColumn) == "" {
			return nil, t.errorf(r.line, "the row for %.40q names no sensor; correct or remove it", text)
		}
		if err := t.checkCells(r); err != nil {
			return nil, err
		}
		if !seen {
			n, text = len(timestamps), strings.Clone(text)
			index[text] = n
			timestamps = append(timestamps, timestamp{text: text, line: r.line})
		}
		if err := t.addRow(r, n); err != nil {
			return nil, err
		}
	}
	if len(timestamps) == 0 && len(t.conditions) > 0 {
		return nil, t.noRowChosen()
	}
	return timestamps, nil
}

// checkCells refuses a row that does not fit the header. Its last cell may lie beyond the named columns, if that column is ignored.
func (t *Table) checkCells(r record) error {
	last := r.width()
	if last > t.header.width() && len(r.cells) <= max(last, len(t.header.cells)) {
		if slices.Contains(t.IgnoreColumns, strconv.Itoa(last)) {
			r.cells = r.cells[:last-1]
			return t.checkCells(r)
		}
		if last <= len(t.header.cells) {
			return t.unnamed(r, last-1)
		}
	}
	return t.checkWidth(r, t.header.width())
}

func (t *Table) unnamed(r record, column int) error {
	return t.errorf(r.line, "%.40q is in column %d, which has no name; name it, or give its number with %s", r.cell(column), column+1, t.name("ignore-columns"))
}

// isNote reports whether a record has neither a time nor a value, like a row of units or a footnote.
func (t *Table) isNote(r record, timeText string) bool {
	if slices.ContainsFunc(t.valueColumns, func(column int) bool { return isNumber(r.cell(column)) }) {
		return false
	}
	return timeText == "" || !hasDigit(timeText[:1]) && !isTime(timeText)
}

func (t *Table) addRow(r record, timestamp int) error {
	added, sensors := row{line: r.line, timestamp: timestamp}, t.sensorOfColumn
	if t.long() {
		sensor, err := t.sensorNumber(r.cell(t.sensorColumn), r.line)
		if err != nil || sensor == unlisted {
			return err
		}
		added.series, sensors = sensor, []int{sensor}
	}
	for _, column := range t.unnamedColumns {
		if r.cell(column) != "" {
			return t.unnamed(r, column)
		}
	}
	for i, sensor := range sensors {
		v, err := t.readValue(r, i, sensor)
		switch e := (entry{int32(len(t.rows)), int32(sensor), v}); {
		case err != nil:
			return err
		case math.IsNaN(v):
		case t.Rule.Check(v) != "":
			t.refused = append(t.refused, e)
		default:
			t.entries.add(e)
		}
	}
	t.rows = append(t.rows, added)
	return nil
}

// warnOfRefused says how many readings break the rule, and shows the first.
func (t *Table) warnOfRefused() {
	if len(t.refused) > 0 {
		first := t.refused[0]
		t.Warnings = append(t.Warnings, t.errorf(t.rows[first.row].line, "sensor %q: %s; readings refused in this file: %d",
			t.sensorIndex.ids[first.sensor], t.Rule.Explain(first.value), len(t.refused)))
	}
}

// checkSkipped refuses a reading at a time that the clocks skipped.
func (t *Table) checkSkipped() error {
	var skipped []run
	for _, r := range t.entries.runs {
		if t.timeOf(r) == skippedTime {
			skipped = append(skipped, r)
		}
	}
	if len(skipped) == 0 {
		return nil
	}
	first := slices.MinFunc(skipped, func(a, b run) int { return cmp.Compare(a.sensor, b.sensor) })
	return t.errorf(t.rows[first.row].line, "the clocks of %s skipped this time; if the file has no summer time, set %s to an offset such as +01:00", t.Zone, t.name("timezone"))
}

// conflictOfRows refuses two readings of one sensor and time that differ.
func (t *Table) conflictOfRows(earlier, later entry) error {
	if earlier.value == later.value || t.KeepLast {
		return nil
	}
	return t.errorf(t.rows[later.row].line, "sensor %q reads %v, but %v at the same time on line %d; if the clocks went back, set %s; if the rows are of different quantities, choose one with %s; to keep the later row, set %s",
		t.sensorIndex.ids[later.sensor], later.value, earlier.value, t.rows[earlier.row].line, t.name("timezone"), t.name(WhereFlag), t.name("keep-last"))
}
