package table

import (
	"slices"
)

// A layout says what the columns of a table hold.
type layout struct {
	timeParts        timeParts
	timeColumns      []int // those of the parts
	otherTimeColumns []int // those that hold the zone, or times that are not read
	zoneColumn       int   // -1 if there is none
	vagueZoneColumn  int   // one that may hold offsets or something else, or -1
	clockDigits      int   // see countClockDigits

	sensorColumn   int // -1 in a wide table
	valueColumns   []int
	sensorOfColumn []int // in a wide table, the sensor of each value column
	unnamedColumns []int // in a wide table, those that must stay empty
}

func (l *layout) long() bool { return l.sensorColumn >= 0 }

func (t *Table) findLayout() error {
	if err := t.findHeader(); err != nil {
		return err
	}
	if err := t.findTimeColumns(); err != nil {
		return err
	}
	if err := t.findQualifiers(); err != nil {
		return err
	}
	if err := t.findIDColumns(); err != nil {
		return err
	}
	columns, rest := t.freeColumns()
	t.logger = t.findLogger(rest)
	if t.logger != "" {
		return t.findLoggerColumn(columns)
	}
	if t.looksLong(rest) {
		return t.findLongColumns(columns)
	}
	t.sensorColumn = -1
	return t.findWideColumns(columns)
}

// freeColumns returns the columns that may hold sensors or values, and their part of the header.
func (t *Table) freeColumns() (columns []int, rest record) {
	taken := slices.Concat(t.timeColumns, t.otherTimeColumns, t.qualifierColumns)
	for _, name := range t.IgnoreColumns {
		// The options serve several files, so this one need not have the column.
		if i, err := t.column("", "", name, nil); err == nil {
			taken = append(taken, i)
		}
	}
	for i := range t.header.width() {
		if !slices.Contains(taken, i) {
			columns, rest.cells = append(columns, i), append(rest.cells, t.header.cells[i])
		}
	}
	return columns, rest
}

// looksLong judges by the names of the columns that do not hold the time.
func (t *Table) looksLong(header record) bool {
	if t.SensorColumn != "" && header.named(t.SensorColumn, nil) >= 0 {
		return true
	}
	return !slices.ContainsFunc(header.cells, t.sensorIndex.isListed) && (t.SensorColumn+t.ValueColumn != "" || header.named("", sensorNames) >= 0)
}

// findHeader takes the row that names the time or, failing that, the one above the first time.
func (t *Table) findHeader() error {
	var given string
	if len(t.TimeColumn) > 0 && !isNumber(t.TimeColumn[0]) {
		_, given, _ = cutPart(t.TimeColumn[0])
	}
	head := t.head()
	var naming, above []record
	for i, r := range head {
		switch {
		case r.width() < 2 || isTime(r.cells[0]):
		case r.named(given, slices.Concat(timestampNames, dateNames, clockNames)) >= 0:
			naming = append(naming, r)
		case i+1 < len(head) && isTime(head[i+1].cells[0]):
			above = append(above, r)
		}
	}
	var found bool
	t.header, found = mostFilled(slices.Concat(naming, above[:min(len(above), 1)]))
	if found {
		return nil
	}
	t.header, found = mostFilled(head)
	if found && len(t.TimeColumn) > 0 && !isTime(t.header.cells[0]) {
		return nil
	}
	if header, found := headerAboveTimes(head); found {
		t.header = header
		return nil
	}
	return t.errorf(t.header.line, "there is no header with a column of times, such as time%ca%cb; add one, or name the column with %s",
		t.delimiter, t.delimiter, t.name("time-column"))
}

// headerAboveTimes finds the header of a table whose times have no usual name and are not in the first column.
func headerAboveTimes(head []record) (header record, found bool) {
	hasTime := func(r record) bool { return slices.ContainsFunc(r.cells, isTime) }
	header, found = mostFilled(slices.DeleteFunc(slices.Clone(head), hasTime))
	namesYear := func(r record) bool { return r.named("", partNames[yearPart]) >= 0 && r.width() >= header.width() }
	if i := slices.IndexFunc(head, namesYear); i >= 0 {
		return head[i], true
	}
	return header, found && header.width() > 1 && slices.ContainsFunc(head, func(r record) bool { return r.line > header.line && hasTime(r) })
}

func (t *Table) findLongColumns(columns []int) (err error) {
	if t.sensorColumn, err = t.column("the sensors", "sensor-column", t.SensorColumn, sensorNames); err != nil {
		return err
	}
	t.valueColumns = slices.DeleteFunc(columns, func(i int) bool { return i == t.sensorColumn || t.header.cells[i] == "" })
	if len(t.valueColumns) != 1 || t.ValueColumn != "" {
		i, err := t.column("the values", "value-column", t.ValueColumn, valueNames)
		t.valueColumns = []int{i}
		return err
	}
	return nil
}

func (t *Table) findWideColumns(columns []int) error {
	columnOf := map[int]int{}
	for _, i := range columns {
		name := t.header.cells[i]
		if name == "" {
			if i > 0 { // the first is a data frame's index
				t.unnamedColumns = append(t.unnamedColumns, i)
			}
			continue
		}
		sensor, err := t.sensorNumber(name, t.header.line)
		if err != nil {
			return err
		}
		if sensor == unlisted {
			continue
		}
		if earlier, ok := columnOf[sensor]; ok {
			return t.errorf(t.header.line, "columns %d and %d are both sensor %q; give the number of one with %s", earlier+1, i+1, name, t.name("ignore-columns"))
		}
		columnOf[sensor] = i
		t.valueColumns, t.sensorOfColumn = append(t.valueColumns, i), append(t.sensorOfColumn, sensor)
	}
	if err := t.checkListed(); err != nil || len(t.valueColumns) > 0 {
		return err
	}
	return t.errorf(t.header.line, "there is no column of readings; if the table has a row for each reading, set %s and %s", t.name("sensor-column"), t.name("value-column"))
}
