package table

import (
	"regexp"
	"slices"
	"strings"

	"ekmcd/internal/input/valuetext"
)

// The usual names of columns, normalised, the least ambiguous first.
var (
	timestampNames = strings.Fields("timestamp datetime zeitstempel")
	dateNames      = strings.Fields("date datum fecha day")
	clockNames     = strings.Fields("time hour zeit uhrzeit heure hora")
)

// timeAffixes may begin or end the name of a column of times, as in "Time GMT". Of several such
// columns, the one with the earlier affix is read.
var timeAffixes = append([]string{""}, strings.Fields("start begin from von début debut inicio desde utc gmt local lst")...)

// findTimeColumns finds the columns that make up a row's time, and the one that gives its zone.
func (t *Table) findTimeColumns() (err error) {
	f := newTimeFinder(t)
	if t.zoneColumn, err = f.zoneColumn(); err != nil {
		return err
	}
	if len(t.TimeColumn) > 0 {
		t.timeParts, err = f.given()
	} else {
		t.timeParts, err = f.find()
	}
	if err != nil {
		return err
	}
	t.vagueZoneColumn = f.vagueZoneColumn()
	f.addMeridiem(t.timeParts)
	t.clockDigits = t.countClockDigits()
	t.timeColumns = t.timeParts.columns()
	// Other times, such as the end of an interval, are not readings either.
	t.otherTimeColumns = append(f.holding(func(cell string) bool { return isWrittenTime(cell) || isClock(cell) }), t.zoneColumn)
	t.otherTimeColumns = append(t.otherTimeColumns, f.intervalEnds()...)
	return nil
}

// intervalEnds returns the columns such as TIMESTAMP_END that end the interval which the row's time starts. Their times may be plain numbers.
func (f *timeFinder) intervalEnds() []int {
	if start := f.timeColumns[0]; !f.hasAffix(start, "start") && !f.hasAffix(start, "begin") {
		return nil
	}
	return slices.DeleteFunc(f.holding(isTime), func(i int) bool { return !f.hasAffix(i, "end") && !f.hasAffix(i, "stop") })
}

// A timeFinder judges columns by their names and by the first rows.
type timeFinder struct {
	*Table
	sample     []record
	candidates []int // the columns that are not known to hold something else
	idColumn   int   // -1 if none is known
}

func newTimeFinder(t *Table) *timeFinder {
	f := &timeFinder{Table: t, idColumn: t.header.named(t.SensorColumn, sensorNames)}
	f.sample = slices.DeleteFunc(t.head(), func(r record) bool { return r.line <= t.header.line })
	if i, err := t.column("", "", t.SensorColumn, nil); err == nil {
		f.idColumn = i
	}
	taken := []int{f.idColumn}
	for _, name := range append([]string{t.ValueColumn}, t.IgnoreColumns...) {
		if i, err := t.column("", "", name, nil); err == nil {
			taken = append(taken, i)
		}
	}
	for i, name := range t.header.cells {
		if !slices.Contains(taken, i) && !t.sensorIndex.isListed(name) {
			f.candidates = append(f.candidates, i)
		}
	}
	return f
}

// holds reports whether most of a column's first cells are of a kind. Cells without a digit do not
// count, since they may be units or notes.
func (f *timeFinder) holds(column int, kind func(cell string) bool) bool {
	lead := 0
	for _, r := range f.sample {
		if cell := r.cell(column); kind(cell) {
			lead++
		} else if hasDigit(cell) {
			lead--
		}
	}
	return lead > 0
}

// holdsOnly reports whether a column has cells of a kind, and no others, in the first rows that have a digit.
func (f *timeFinder) holdsOnly(column int, kind func(cell string) bool) (some bool) {
	for _, r := range f.sample {
		if cell := r.cell(column); !isMissing(cell) && slices.ContainsFunc(r.cells, hasDigit) {
			some = kind(cell)
			if !some {
				break
			}
		}
	}
	return some
}

func (f *timeFinder) holding(kind func(cell string) bool) []int {
	return slices.DeleteFunc(slices.Clone(f.candidates), func(i int) bool { return !f.holds(i, kind) })
}

// called returns the candidate with the first of the names that is there, or -1.
func (f *timeFinder) called(names []string, affix string) int {
	header := record{cells: make([]string, len(f.header.cells))}
	for _, i := range f.candidates {
		header.cells[i] = f.header.cells[i]
	}
	var affixed []string
	for _, name := range names {
		affixed = append(affixed, name+affix, affix+name)
	}
	return header.named("", affixed)
}

// find tries the usual names of a date and a time, then those of a date's parts, and then the cells.
func (f *timeFinder) find() (timeParts, error) {
	parts, err := f.byName()
	if err != nil || f.TimeFormat == unixTime || f.TimeFormat == excelTime {
		return parts, err
	}
	date := parts[datePart]
	if clock, ok := parts[clockPart]; ok && f.holds(clock, isTime) {
		return timeParts{datePart: clock}, nil
	}
	if !f.holds(date, isTime) || !namesTime(f.header) {
		if calendar := f.calendar(); calendar != nil {
			return calendar, nil
		}
		if date, err = f.byContent(date); err != nil {
			return nil, err
		}
		if year := f.called(partNames[yearPart], ""); year >= 0 && f.holds(year, isYear) && !f.holds(date, isTime) {
			return nil, f.errorf(f.header.line, "column %q gives only a year; name the columns of a whole date with %s, as in year=A,month=B,day=C or year=A,doy=B",
				f.header.cell(year), f.name("time-column"))
		}
	}
	if date != parts[datePart] && !f.holds(date, isBareDate) {
		return timeParts{datePart: date}, nil
	}
	parts[datePart] = date
	if f.holds(date, isBareDate) {
		err = f.addTimeOfDay(parts)
	}
	return parts, err
}

func namesTime(header record) bool {
	return header.named("", slices.Concat(timestampNames, dateNames, clockNames)) >= 0
}

// byName returns the columns that have a usual name or, if none has, the first column.
func (f *timeFinder) byName() (timeParts, error) {
	whole, date, clock := f.header.named("", timestampNames), f.header.named("", dateNames), f.header.named("", clockNames)
	switch {
	case whole < 0 && date >= 0 && clock >= 0:
		return timeParts{datePart: date, clockPart: clock}, nil
	case !namesTime(f.header):
		return timeParts{datePart: 0}, nil
	}
	i, err := f.column("the times", "time-column", "", slices.Concat(timestampNames, dateNames, clockNames))
	return timeParts{datePart: i}, err
}

// byContent returns the column whose cells are times, or fallback if there is none.
func (f *timeFinder) byContent(fallback int) (int, error) {
	columns := f.holding(isWrittenTime)
	isFallback := slices.Contains(f.holding(isTime), fallback)
	if len(columns) == 0 && !isFallback {
		columns = f.holding(isTime)
	}
	for _, affix := range timeAffixes[1:] {
		if isFallback && affix == "utc" { // only the start of an interval goes before the first column
			break
		}
		if i := slices.IndexFunc(columns, func(i int) bool { return f.hasAffix(i, affix) }); i >= 0 {
			return columns[i], nil
		}
	}
	switch {
	case isFallback || len(columns) == 0:
		return fallback, nil
	case len(columns) > 1:
		return 0, f.severalColumns(columns)
	}
	return columns[0], nil
}

func (f *timeFinder) hasAffix(column int, affix string) bool {
	name := valuetext.Simplify(f.header.cell(column))
	return strings.HasPrefix(name, affix) || strings.HasSuffix(name, affix)
}

func (f *timeFinder) severalColumns(columns []int) error {
	return f.errorf(f.header.line, "columns %q and %q both hold times; name those to read with %s",
		f.header.cell(columns[0]), f.header.cell(columns[1]), f.name("time-column"))
}

// calendar returns the columns of a year, a day and so on, or nil if the table has no such date.
func (f *timeFinder) calendar() timeParts {
	parts := timeParts{}
	for _, part := range []timePart{yearPart, monthPart, dayPart, dayOfYearPart} {
		if i := f.called(partNames[part], ""); i >= 0 && (part == monthPart || f.holds(i, isInteger)) {
			parts[part] = i
		}
	}
	if i := slices.Index(f.header.cells, "MM"); i >= 0 && f.header.cell(parts[monthPart]) == "mm" { // the minute
		parts[monthPart] = i
	}
	if !parts.hasCalendarDate() {
		return nil
	}
	for _, affix := range timeAffixes {
		if i := f.called(partNames[clockPart], affix); i >= 0 {
			parts[clockPart] = i
			f.addMinutes(parts)
			break
		}
	}
	return parts
}

// addTimeOfDay adds the column of clock times that belongs to a column of dates, if there is one.
func (f *timeFinder) addTimeOfDay(parts timeParts) error {
	date := parts[datePart]
	if !parts.has(clockPart) {
		var clocks []int
		for _, affix := range timeAffixes {
			i := f.called(partNames[clockPart], affix)
			if i < 0 || i == date || !f.holds(i, startsWithDigit) || f.holds(i, isTime) {
				continue
			}
			if affix == "" && !f.holds(i, isClock) && !f.variesWithinDay(date, i) { // it may be a duration, or the humidity as HR
				continue
			}
			if affix != "" && f.hasAffix(date, affix) {
				clocks = []int{i}
				break
			}
			clocks = append(clocks, i)
		}
		if len(clocks) == 0 {
			// A table of daily values may give the time of the day's maximum, which is not the row's.
			clocks = slices.DeleteFunc(f.holding(isClock), func(i int) bool { return !f.variesWithinDay(date, i) })
		}
		if len(clocks) == 0 {
			return nil
		}
		if len(clocks) > 1 {
			return f.severalColumns(clocks)
		}
		parts[clockPart] = clocks[0]
	}
	f.addMinutes(parts)
	return nil
}

// variesWithinDay reports whether a sensor has two rows in succession with one date and different clock times.
func (f *timeFinder) variesWithinDay(date, clock int) bool {
	last := map[string][2]string{}
	for r, err := range f.body() {
		id, now := r.cell(f.idColumn), [2]string{r.cell(date), r.cell(clock)}
		if before, ok := last[id]; err == nil && ok && before[0] == now[0] && before[1] != now[1] {
			return true
		}
		last[id] = now
	}
	return false
}

// addMinutes adds the columns of minutes and seconds that follow a column of hours.
func (f *timeFinder) addMinutes(parts timeParts) {
	before := parts[clockPart]
	for _, part := range []timePart{minutePart, secondPart} {
		i := f.called(partNames[part], "")
		if i < 0 && part == minutePart && normalise(f.header.cell(before)) == "hh" {
			i = slices.Index(f.header.cells, "mm")
		}
		isMinimum := normalise(f.header.cell(i)) == "min" && f.header.named("", []string{"max"}) >= 0
		if isMinimum || !f.holds(before, isInteger) || !f.holds(i, isInteger) || slices.Contains(parts.columns(), i) {
			return
		}
		parts[part], before = i, i
	}
}

// addMeridiem adds a column of AM and PM that follows the time. PM alone may mean particulate matter, unless the name says otherwise.
func (f *timeFinder) addMeridiem(parts timeParts) {
	i := slices.Max(parts.columns()) + 1
	if parts.has(textPart) || !slices.Contains(f.candidates, i) || !f.holds(i, isMeridiem) {
		return
	}
	certain := f.called(partNames[meridiemPart], "") == i
	for r, err := range f.body() {
		certain = certain || strings.EqualFold(r.cell(i), "am")
		if certain || err != nil {
			break
		}
	}
	if certain {
		parts[meridiemPart] = i
	}
}

var clockPattern = regexp.MustCompile(`^\d\d?:\d\d\b`)

func isClock(cell string) bool         { return clockPattern.MatchString(cell) }
func isDigits(cell string) bool        { return cell != "" && strings.Trim(cell, "0123456789") == "" }
func startsWithDigit(cell string) bool { return cell != "" && isDigits(cell[:1]) }

func isInteger(cell string) bool { return isDigits(asInteger(cell)) }
func isYear(cell string) bool    { return isInteger(cell) && len(asInteger(cell)) == len("2026") }
func isMeridiem(cell string) bool {
	return strings.EqualFold(cell, "am") || strings.EqualFold(cell, "pm")
}

// isWrittenTime leaves out plain numbers, which may be ids or readings.
func isWrittenTime(cell string) bool { return !isNumber(cell) && isTime(cell) }

// isBareDate reports whether a cell is a date that a time of day can follow.
func isBareDate(cell string) bool { return isDate(cell + " 00:00") }
