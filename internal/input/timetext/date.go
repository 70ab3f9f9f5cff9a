package timetext

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// An Order says which of a date's three numbers is which.
type Order string

// The orders.
const (
	YearFirst  Order = "ymd"
	DayFirst   Order = "dmy"
	MonthFirst Order = "mdy"
)

// A Date is a calendar date as it was written, with its time of day and offset if it has them.
type Date struct {
	parts  [3]string
	dotted bool
	clock  time.Duration
	offset time.Duration

	Local   bool // it has no offset
	DayOnly bool // it has no time of day
}

const (
	weekdayPattern = `(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?`
	meridiemOffset = `(?: ?([ap])\.?m\.?)? ?(z|utc|gmt)?(?:([+-])(\d\d?):?(\d\d)?)?(?: utc)?$`
)

// Both patterns capture three parts of a date; hour, minute, second and fraction; am or pm; a name
// for UTC; and the sign, hours and minutes of an offset.
var (
	spacedDate = regexp.MustCompile(`^` + weekdayPattern + `(\d{1,4}|[a-z]{3,9})[-/. ]+(\d\d?|[a-z]{3,9})[-/., ]+(\d{1,4})` +
		`(?:[t_, ]+(\d\d?)(?:[:.](\d\d)(?:[:.](\d\d)([.,]\d+)?)?)?)?` + meridiemOffset)
	compactDate = regexp.MustCompile(`^((?:18|19|20|21)\d\d)(\d\d)(\d\d)` +
		`(?:[t_ ]?(\d\d?)(?::?(\d\d)(?::?(\d\d)([.,]\d+)?)?)?)?` + meridiemOffset)
)

// ordinalDate captures a year with a day of the year, and the rest.
var ordinalDate = regexp.MustCompile(`^((?:19|20)\d\d-\d{3})([t ].*)?$`)

// ParseDate reads the usual spellings: 2026-01-31T13:00:00+01:00, 31.01.2026 13:00,
// 1/31/26 1:00 PM, 31 Jan 2026, 20260131130000, 2026-031. [Date.In] says whether there is such a day.
func ParseDate(text string) (Date, bool) {
	if t, err := time.ParseInLocation(time.RFC3339, text, time.UTC); err == nil { // the commonest, and much faster so
		_, offset := t.Zone()
		midnight := time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, t.Location())
		return Date{parts: [3]string{text[:4], text[5:7], text[8:10]}, clock: t.Sub(midnight), offset: time.Duration(offset) * time.Second}, true
	}
	text = strings.ToLower(strings.Join(strings.Fields(text), " "))
	if m := ordinalDate.FindStringSubmatch(text); m != nil {
		day, err := time.Parse("2006-002", m[1])
		if err != nil {
			return Date{}, false
		}
		text = day.Format(time.DateOnly) + m[2]
	}
	m := spacedDate.FindStringSubmatch(text)
	if m == nil {
		m = compactDate.FindStringSubmatch(text)
		if m == nil {
			return Date{}, false
		}
	}
	hour, minute, second := number(m[4]), number(m[5]), number(m[6])
	if meridiem := m[8]; meridiem != "" {
		if hour > 12 {
			return Date{}, false
		}
		hour %= 12
		if meridiem == "p" {
			hour += 12
		}
	}
	nanos := number((strings.TrimLeft(m[7], ".,") + "000000000")[:9])
	d := Date{
		parts:  [3]string(m[1:4]),
		dotted: strings.HasPrefix(text, m[1]+"."),
		clock:  time.Duration(hour*3600+minute*60+second)*time.Second + time.Duration(nanos),
		offset: time.Duration(number(m[11])*60+number(m[12])) * time.Minute,
		Local:  m[9] == "" && m[10] == "",
	}
	d.DayOnly = m[4] == ""
	if m[10] == "-" {
		d.offset = -d.offset
	}
	return d, minute < 60 && second < 60 && d.clock <= 24*time.Hour && d.offset.Abs() < 24*time.Hour &&
		(m[4] != "" || d.offset == 0) // else the "offset" is likely a time of day: 2026-01-31-13
}

// Orders returns the orders in which people write a date of this shape.
func (d Date) Orders() []Order {
	switch {
	case isName(d.parts[0]):
		return []Order{MonthFirst}
	case len(d.parts[0]) == 4:
		return []Order{YearFirst}
	case isName(d.parts[1]) || d.dotted:
		return []Order{DayFirst}
	case len(d.parts[2]) == 4:
		return []Order{DayFirst, MonthFirst}
	}
	return []Order{DayFirst, MonthFirst, YearFirst}
}

// Unambiguous reports whether the date begins with a full year or a month's name, so that no order applies.
func (d Date) Unambiguous() bool { return len(d.parts[0]) > 2 }

// Offset returns how far the date's clock is ahead of UTC, or 0 if it is Local.
func (d Date) Offset() time.Duration { return d.offset }

// Swapped returns the date with its day and month exchanged.
func (d Date) Swapped() Date {
	if len(d.parts[0]) == 4 {
		d.parts[1], d.parts[2] = d.parts[2], d.parts[1]
	} else {
		d.parts[0], d.parts[1] = d.parts[1], d.parts[0]
	}
	return d
}

// In returns the date's instant or, if it is Local, what the clock showed, as if in UTC.
func (d Date) In(order Order) (time.Time, bool) {
	if d.Unambiguous() {
		order = d.Orders()[0]
	}
	y, m, day := d.parts[0], d.parts[1], d.parts[2]
	switch order {
	case DayFirst:
		day, y = y, day
	case MonthFirst:
		m, day, y = y, m, day
	}
	year, month := number(y), cmp.Or(time.Month(number(m)), monthNamed(m))
	if len(y) == 2 { // 1969 to 2068, as in POSIX
		year = 1969 + (year+31)%100
	}
	t := time.Date(year, month, number(day), 0, 0, 0, 0, time.UTC)
	return t.Add(d.clock - d.offset), t.Month() == month && t.Day() == number(day) && Representable(t)
}

func isName(part string) bool { return part[0] >= 'a' }

// number returns 0 for what is not one.
func number(digits string) int {
	if digits == "" {
		return 0
	}
	n, _ := strconv.Atoi(digits)
	return n
}

func monthNamed(name string) time.Month {
	for m := time.January; m <= time.December && isName(name); m++ {
		if strings.HasPrefix(strings.ToLower(m.String()), name) {
			return m
		}
	}
	return 0
}
