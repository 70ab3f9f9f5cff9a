package table

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"ekmcd/internal/input/timetext"
)

// A timestamp is one of a file's distinct spellings of a time.
type timestamp struct {
	text string
	line int // where it first appears

	time  time.Time
	local bool // time is what a clock showed, as if in UTC
}

func isTime(cell string) bool {
	_, ok := timetext.ParseDate(cell)
	return ok || isEpoch(cell)
}

// isEpoch leaves out counts too small to be recent, which are more likely row numbers or readings.
func isEpoch(cell string) bool {
	t, ok := timetext.Epoch(cell)
	return ok && t.Unix() >= 1e8 && !strings.ContainsAny(cell, "eE") // a spreadsheet's 1.77E+09 has lost its digits
}

// setTimes gives each row its time.
func (t *Table) setTimes(timestamps []timestamp) error {
	if len(t.rows) > 0 {
		if err := t.readTimestamps(timestamps); err != nil {
			return err
		}
		if err := t.applyZone(timestamps); err != nil {
			return err
		}
	}
	for _, r := range t.rows {
		if r.time != skippedTime {
			t.times = append(t.times, r.time)
		}
	}
	slices.Sort(t.times)
	t.times = slices.Compact(t.times)
	if len(t.times) == 0 {
		return t.errorf(0, "there is no row with a time below the header")
	}
	return nil
}

// readTimestamps reads all times in one format: the user's, or the one that the first time has.
func (t *Table) readTimestamps(timestamps []timestamp) error {
	format := t.TimeFormat
	if format == "" && isEpoch(timestamps[0].text) {
		format = unixTime
		if d, ok := timetext.ParseDate(timestamps[0].text); ok {
			if _, ok := d.In(timetext.YearFirst); ok {
				format = "" // 2014010100
			}
		}
	}
	if format != unixTime && format != excelTime {
		return t.readDates(timestamps)
	}
	for i := range timestamps {
		s, ok := &timestamps[i], false
		s.local = format == excelTime
		if s.local {
			s.time, ok = serialDate(s.text)
		} else if t.TimeFormat != "" || isEpoch(s.text) {
			s.time, ok = timetext.Epoch(s.text)
		}
		if !ok {
			return t.errorf(s.line, "%.40q is not a time in the %s format; correct or remove the row, or set %s", s.text, format, t.name("time-format"))
		}
	}
	return nil
}

// serialDate reads a spreadsheet's count of days, to the second.
func serialDate(text string) (time.Time, bool) {
	days, ok := point.parse(strings.Replace(text, ",", ".", 1))
	origin := time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)
	return origin.Add(time.Duration(days * float64(24*time.Hour))).Round(time.Second), ok && 61 <= days && days < 100_000
}

// readDates finds the order of day, month and year that fits every date, and requires that no
// other order fits them all with another meaning.
func (t *Table) readDates(timestamps []timestamp) error {
	orders := []timetext.Order{timetext.DayFirst, timetext.MonthFirst, timetext.YearFirst}
	if t.TimeFormat != "" {
		orders = []timetext.Order{timetext.Order(t.TimeFormat)}
	}
	dates := make([]timetext.Date, len(timestamps))
	for i, s := range timestamps {
		d, ok := timetext.ParseDate(s.text)
		if !ok {
			return t.notATime(s)
		}
		usual := d.Orders()
		orders = slices.DeleteFunc(orders, func(order timetext.Order) bool {
			_, exists := d.In(order)
			return !exists || t.TimeFormat == "" && !d.Unambiguous() && !slices.Contains(usual, order)
		})
		if len(orders) == 0 {
			return t.errorf(s.line, "%.40q is not a date, or has its day and month in another order than the rows above or %s", s.text, t.name("time-format"))
		}
		dates[i] = d
	}
	for i, d := range dates {
		s := &timestamps[i]
		s.time, _ = d.In(orders[0])
		s.local = d.Local
		for _, order := range orders[1:] {
			if other, _ := d.In(order); !other.Equal(s.time) {
				const layout = "2 January 2006"
				return t.errorf(s.line, "%q may be %s or %s; set %s to %s or %s",
					s.text, s.time.Format(layout), other.Format(layout), t.name("time-format"), orders[0], order)
			}
		}
	}
	return nil
}

func (t *Table) notATime(s timestamp) error {
	if isNumber(s.text) {
		return t.errorf(s.line, "%q is not a date; set %s to excel for a spreadsheet's days or to unix for seconds, or name another column with %s",
			s.text, t.name("time-format"), t.name("time-column"))
	}
	return t.errorf(s.line, "%.40q is not a time such as 2026-01-31 13:00; correct or remove the row, or name another column with %s", s.text, t.name("time-column"))
}

// applyZone turns clock times into instants. When the clocks go back, the order of a sensor's
// rows, oldest or newest first, tells the two passes through the hour apart.
func (t *Table) applyZone(timestamps []timestamp) error {
	zone := cmp.Or(t.Zone, time.UTC)
	for i, s := range timestamps {
		if s.local && zone != time.UTC {
			timestamps[i].time = afterSkippedMidnight(s.time, zone, timestamps)
		}
	}
	inOrder := slices.All(t.rows)
	if timestamps[t.rows[0].timestamp].time.After(timestamps[t.rows[len(t.rows)-1].timestamp].time) {
		inOrder = slices.Backward(t.rows)
	}
	previous := make([]time.Time, len(t.sensorIndex.ids))
	for i, r := range inOrder {
		s := timestamps[r.timestamp]
		at := s.time
		if s.local && zone != time.UTC {
			first, second, ok := timetext.Instants(s.time, zone)
			switch before := previous[r.series]; {
			case !ok:
				t.rows[i].time = skippedTime
				continue
			case first.Equal(second) || before.Before(first):
				at = first
			case !before.After(second):
				at = second
			default:
				return t.errorf(r.line, "%q came twice in %s, and the rows are not in order; sort them, or give the times their offsets", s.text, zone)
			}
		}
		t.rows[i].time, previous[r.series] = at.UnixNano(), at
	}
	showsClock := func(s timestamp) bool { return s.local && (strings.Contains(s.text, ":") || s.time.Hour() > 0) }
	if i := slices.IndexFunc(timestamps, showsClock); i >= 0 && t.Zone == nil {
		t.Warnings = append(t.Warnings, t.errorf(timestamps[i].line, "%q has no offset and is taken as UTC; %s sets the zone", timestamps[i].text, t.name("timezone")))
	}
	return nil
}
