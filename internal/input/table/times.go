package table

import (
	"slices"
	"strings"
	"time"

	"ekmcd/internal/input/timetext"
)

// A timestamp is one of a file's distinct spellings of a time.
type timestamp struct {
	text string
	line int // where it first appears

	time         time.Time
	offset       time.Duration // that the text has
	local        bool          // time is what a clock showed, as if in UTC
	orderAssumed bool          // it is read day first only because it has dots

	zoneText string // the cell of the zone column
	zone     *time.Location
}

// wall returns what the clock showed, as if in UTC.
func (s *timestamp) wall() time.Time { return s.time.Add(s.offset) }

func isDate(text string) bool {
	_, ok := timetext.ParseDate(text)
	return ok
}

func isTime(cell string) bool {
	cell, _ = cutZone(cell)
	if isDate(cell) || isEpoch(cell) {
		return true
	}
	_, ok := intervalStart(cell)
	return ok
}

// isEpoch leaves out counts too small to be recent, which are more likely row numbers or readings.
func isEpoch(cell string) bool {
	t, ok := timetext.Epoch(cell)
	return ok && t.Unix() >= 1e8 && !strings.ContainsAny(cell, "eE") // a spreadsheet's 1.77E+09 has lost its digits
}

// setTimes gives each row its time.
func (t *Table) setTimes(timestamps []timestamp) error {
	if len(t.rows) > 0 {
		if err := t.setRowTimes(timestamps); err != nil {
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

func (t *Table) setRowTimes(timestamps []timestamp) error {
	for i, s := range timestamps {
		timestamps[i].text, timestamps[i].zoneText = cutZone(s.text)
	}
	cutClockRanges(timestamps)
	if err := t.readTimestamps(timestamps); err != nil {
		return err
	}
	for i, r := range t.rows {
		t.rows[i].time = timestamps[r.timestamp].time.UnixNano()
	}
	if err := t.repairTimes(timestamps); err != nil {
		return err
	}
	if err := t.setZones(timestamps); err != nil {
		return err
	}
	if err := t.applyZones(timestamps); err != nil {
		return err
	}
	t.removeJitter()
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
		d, ok := parseDateOrInterval(s.text)
		if !ok {
			return t.notATime(s)
		}
		usual := d.Orders()
		fitting := slices.DeleteFunc(slices.Clone(orders), func(order timetext.Order) bool {
			_, exists := d.In(order)
			return !exists || t.TimeFormat == "" && !d.Unambiguous() && !slices.Contains(usual, order)
		})
		_, fitsSwapped := d.Swapped().In(orders[0])
		switch {
		case len(fitting) > 0:
			orders = fitting
		case !fitsSwapped:
			return t.errorf(s.line, "%.40q is not a date, or has its parts in another order than the rows above or %s", s.text, t.name("time-format"))
		case t.RepairTimes == swappedDates:
			d, orders = d.Swapped(), orders[:1]
		default:
			return t.errorf(s.line, "%.40q has its day and month in another order than expected; set %s if all rows have, or set %s to %s if only some have",
				s.text, t.name("time-format"), t.name("repair-times"), swappedDates)
		}
		dates[i] = d
	}
	for i, d := range dates {
		s := &timestamps[i]
		s.time, _ = d.In(orders[0])
		s.local, s.offset, s.orderAssumed = d.Local, d.Offset(), t.TimeFormat == "" && !d.Unambiguous()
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

// parseDateOrInterval reads a date, or the start of an interval.
func parseDateOrInterval(text string) (timetext.Date, bool) {
	if d, ok := timetext.ParseDate(text); ok {
		return d, true
	}
	start, _ := intervalStart(text)
	return timetext.ParseDate(start)
}

func (t *Table) notATime(s timestamp) error {
	if isNumber(s.text) {
		return t.errorf(s.line, "%q is not a date; set %s to excel for a spreadsheet's days or to unix for seconds, or name another column with %s",
			s.text, t.name("time-format"), t.name("time-column"))
	}
	return t.errorf(s.line, "%.40q is not a time such as 2026-01-31 13:00; correct or remove the row, or name another column with %s", s.text, t.name("time-column"))
}
