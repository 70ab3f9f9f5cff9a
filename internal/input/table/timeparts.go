package table

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A timePart is what one column says about a row's time.
type timePart int

const (
	datePart timePart = iota // with or without a time of day
	yearPart
	monthPart
	dayPart
	dayOfYearPart
	clockPart // an hour, or a whole time of day
	minutePart
	secondPart
	meridiemPart // AM or PM
	endPart      // the end of an interval, which is not read
	textPart     // this and all above it are joined with spaces, in order
)

// partNames are the usual names of each part's column, normalised.
var partNames = [...][]string{
	datePart:      strings.Fields("date datum fecha"),
	yearPart:      strings.Fields("year yyyy yr yy jahr année annee año ano anno jaar rok år"),
	monthPart:     strings.Fields("month mon mo mm monat mois mes mês mese maand"),
	dayPart:       strings.Fields("day dayofmonth mday dd dy da tag jour día dia giorno dag"),
	dayOfYearPart: strings.Fields("doy dayofyear yday yearday julianday jday julian jd daynumber daynum tagdesjahres tagimjahr jourjulien jourdelannée díadelaño diadelano diajuliano díajuliano"),
	clockPart:     slices.Concat(clockNames, strings.Fields("timeofday hhmm hourminute hrmn hr hh stunde ora uur tijd hourending")),
	minutePart:    strings.Fields("minute minutes min mi mn minuto minuut"),
	secondPart:    strings.Fields("second seconds sec ss sekunde seconde segundo"),
	meridiemPart:  strings.Fields("ampm meridiem"),
}

// timeParts gives the column of each part that a table has.
type timeParts map[timePart]int

func (p timeParts) has(part timePart) bool {
	_, ok := p[part]
	return ok
}

func (p timeParts) hasCalendarDate() bool {
	return p.has(yearPart) && (p.has(dayPart) || p.has(dayOfYearPart))
}

// columns returns the columns in the order of their parts.
func (p timeParts) columns() (columns []int) {
	for _, part := range slices.Sorted(maps.Keys(p)) {
		columns = append(columns, p[part])
	}
	return slices.Compact(columns)
}

// freePartCalled returns the part that a column's name stands for, unless it has a column already.
func (p timeParts) freePartCalled(name string) (timePart, bool) {
	for part, names := range partNames {
		if !p.has(timePart(part)) && (record{cells: []string{name}}).named("", names) == 0 {
			return timePart(part), true
		}
	}
	return 0, false
}

// cutPart splits an item of the option time-column, such as doy=JD, into a part and a column.
func cutPart(item string) (part timePart, column string, found bool) {
	label, column, found := strings.Cut(item, "=")
	if part, ok := (timeParts{}).freePartCalled(label); found && ok {
		return part, column, true
	}
	return 0, item, false
}

// utcSuffix may follow a time of day that is a number, as in "0930 UTC".
const utcSuffix = " UTC"

// countClockDigits returns 4 if the time of day is a number such as 930 for 09:30, 6 if that
// has seconds too, and otherwise 0. Only the whole column can tell whether 10 is 00:10 or 10:00.
func (t *Table) countClockDigits() int {
	column, ok := t.timeParts[clockPart]
	if !ok || t.timeParts.has(minutePart) {
		return 0
	}
	longest := 0
	if normalise(t.header.cell(column)) == "hhmm" {
		longest = len("hhmm")
	}
	for r, err := range t.body() {
		cell := asInteger(strings.TrimSuffix(r.cell(column), utcSuffix))
		if err != nil || isClock(cell) {
			break
		}
		if isDigits(cell) {
			longest = max(longest, len(cell))
		}
	}
	if longest <= len("hh") {
		return 0
	}
	return longest + longest%2
}

// timeText returns a row's time as one text. The cell of a zone column follows in square brackets.
func (l *layout) timeText(r record) string {
	var text string
	switch {
	case len(l.timeColumns) == 1:
		text = r.cell(l.timeColumns[0])
	case l.timeParts.has(textPart):
		for _, column := range l.timeColumns {
			text += " " + r.cell(column)
		}
	default:
		text = l.dateText(r) + " " + l.clockText(r)
	}
	text = strings.TrimSpace(text)
	if half := l.partText(r, meridiemPart); half != "" && isDate(text+" "+half) { // 17:00 needs no PM
		text += " " + half
	}
	if zone := r.cell(l.zoneColumn); zone != "" && text != "" {
		return text + "[" + zone + "]"
	}
	return text
}

func (l *layout) partText(r record, part timePart) string {
	if column, ok := l.timeParts[part]; ok {
		return r.cell(column)
	}
	return ""
}

// asInteger drops the fraction that a data frame adds to a column of integers.
func asInteger(cell string) string { return strings.TrimSuffix(cell, ".0") }

func (l *layout) dateText(r record) string {
	year := asInteger(l.partText(r, yearPart))
	if l.timeParts.has(datePart) || !isDigits(year) {
		return cmp.Or(l.partText(r, datePart), year)
	}
	if short, err := time.Parse("06", year); err == nil {
		year = strconv.Itoa(short.Year())
	}
	day := asInteger(l.partText(r, dayPart))
	if l.timeParts.has(monthPart) && l.timeParts.has(dayPart) {
		return year + "-" + asInteger(l.partText(r, monthPart)) + "-" + day
	}
	day = cmp.Or(asInteger(l.partText(r, dayOfYearPart)), day)
	text := fmt.Sprintf("%s, day %03s", year, day)
	if date, err := time.Parse("2006, day 002", text); err == nil {
		return date.Format(time.DateOnly)
	}
	return text
}

func (l *layout) clockText(r record) string {
	clock := l.partText(r, clockPart)
	if isInteger(clock) {
		clock = asInteger(clock)
	}
	if hour, ok := strings.CutSuffix(clock, ".5"); ok && isDigits(hour) && !l.timeParts.has(minutePart) {
		return hour + ":30"
	}
	if number := strings.TrimSuffix(clock, utcSuffix); l.clockDigits > 0 && isDigits(number) {
		digits := fmt.Sprintf("%0*s", l.clockDigits, number)
		return strings.TrimSuffix(digits[:2]+":"+digits[2:4]+":"+digits[4:], ":") + clock[len(number):]
	}
	for _, part := range []timePart{minutePart, secondPart} {
		if cell := asInteger(l.partText(r, part)); cell != "" {
			clock += fmt.Sprintf(":%02s", cell)
		}
	}
	return clock
}
