package table

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"ekmcd/internal/sensor"
)

var (
	leadingZeros   = regexp.MustCompile(`(^|[^\d.])0+(\d)`)
	beginsWithYear = regexp.MustCompile(`^(19|20)\d\d`)
	wholeNumber    = regexp.MustCompile(`^(\d+)[.,]0+$`)
)

// unpadded reduces an id to what a spreadsheet or a fixed width leaves unchanged: 00417 and 417.0 are both 417.
func unpadded(id string) string {
	id = wholeNumber.ReplaceAllString(strings.Join(strings.Fields(strings.ToLower(id)), ""), "$1")
	return leadingZeros.ReplaceAllString(id, "$1$2")
}

// isPlaceholder reports whether an id is what people write where there is none yet.
func isPlaceholder(id string) bool {
	return isMissing(id) || slices.Contains(strings.Fields("tbd tba tbc todo pending planned ?? ???"), strings.ToLower(id))
}

// findIDColumns prepares the rows to be read with one id, if the options spread it over several columns.
// The first of them then holds the whole id, and the others are ignored.
func (t *Table) findIDColumns() error {
	names := strings.Split(t.SensorColumn, ",")
	if len(names) == 1 || t.header.named(t.SensorColumn, nil) >= 0 || slices.ContainsFunc(t.header.cells, t.sensorIndex.isListed) {
		return nil
	}
	var columns []int
	for _, name := range names {
		i, err := t.column("a part of the ids", "sensor-column", strings.TrimSpace(name), nil)
		if err != nil {
			return err
		}
		columns = append(columns, i)
	}
	t.SensorColumn, t.IgnoreColumns = t.header.cells[columns[0]], slices.Clone(t.IgnoreColumns)
	for _, i := range columns[1:] {
		t.IgnoreColumns = append(t.IgnoreColumns, strconv.Itoa(i+1))
	}
	ids, parts := map[string]string{}, make([]string, len(columns))
	t.joinID = func(r record) {
		for i, column := range columns {
			parts[i] = r.cell(column)
		}
		if slices.Contains(parts, "") {
			parts = make([]string, len(columns)) // a part of an id names no sensor
		}
		key := strings.Join(parts, "\n")
		if _, known := ids[key]; !known {
			ids[key] = t.sensorIndex.joined(parts)
		}
		if columns[0] < len(r.cells) {
			r.cells[columns[0]] = ids[key]
		}
	}
	return nil
}

// joined returns the parts of an id with the separator that the list has or, if it lacks the id, with hyphens.
func (r *sensorIndex) joined(parts []string) string {
	for _, separator := range []string{"-", "_", ".", ":", "/", ""} {
		if id := strings.Join(parts, separator); r.isListed(id) || parts[0] == "" && id == "" {
			return id
		}
	}
	return strings.Join(parts, "-")
}

// spreadColumns returns the names of neighbouring columns that together give a listed id in one of the first rows.
func (t *Table) spreadColumns() []string {
	const mostParts, mostColumns = 4, 20 // an id stands near the start of a row, and a wide table has thousands of columns
	for _, r := range t.head() {
		width := min(r.width(), t.header.width(), mostColumns)
		for from := range width {
			for to := from + 2; to <= min(from+mostParts, width); to++ {
				if parts := r.cells[from:to]; !slices.Contains(parts, "") && t.sensorIndex.isListed(t.sensorIndex.joined(parts)) {
					return t.header.cells[from:to]
				}
			}
		}
	}
	return nil
}

// findLogger returns the listed sensor that the file is named after, if no column names one. It returns "" otherwise.
// The header has only the columns that may hold sensors or values.
func (t *Table) findLogger(header record) string {
	if header.named(t.SensorColumn, sensorNames) >= 0 || slices.ContainsFunc(header.cells, t.sensorIndex.isListed) {
		return ""
	}
	name := BaseName(t.path)
	if id := t.sensorIndex.match(name); id != "" {
		return id
	}
	// The name may go on after the id, as pond_2025-07 does. Of pond and pond_north, the longer id is meant.
	for end := len(name) - 1; end > 0; end-- {
		if id := t.sensorIndex.match(name[:end]); id != "" && strings.ContainsRune("_-. ", rune(name[end])) {
			if t.mayBeAnother(name[:end+1], name[end+1:]) {
				return ""
			}
			return id
		}
	}
	return ""
}

// mayBeAnother reports whether a file's name, which has an id and a separator as its prefix, may mean another sensor.
// It may name a second, as in pond_ditch, or one that is not listed, as pond_3 does beside pond and pond_2. A year does neither.
func (t *Table) mayBeAnother(prefix, rest string) bool {
	words := strings.FieldsFunc(rest, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return slices.ContainsFunc(words, func(word string) bool { return !isNumber(word) && t.sensorIndex.isListed(word) }) ||
		!beginsWithYear.MatchString(rest) && slices.ContainsFunc(t.Sensors, func(s sensor.Sensor) bool { return strings.HasPrefix(s.ID, prefix) })
}

// findLoggerColumn finds the one column of readings in a logger's file.
func (t *Table) findLoggerColumn(columns []int) error {
	t.sensorColumn, t.valueColumns = -1, slices.DeleteFunc(columns, func(i int) bool { return t.header.cells[i] == "" })
	if len(t.valueColumns) != 1 || t.ValueColumn != "" {
		i, err := t.column(fmt.Sprintf("the values of sensor %q, which the file is named after", t.logger), "value-column", t.ValueColumn, valueNames)
		if err != nil {
			return err
		}
		t.valueColumns = []int{i}
	}
	number, err := t.sensorNumber(t.logger, t.header.line)
	t.sensorOfColumn = []int{number}
	return err
}
