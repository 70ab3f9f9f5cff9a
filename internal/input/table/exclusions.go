package table

import (
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"

	"ekmcd/internal/input/timetext"
	"ekmcd/internal/sensor"
)

const (
	// MaxExclusions is how many rows a file of exclusions may have.
	MaxExclusions = 100_000
	// MaxReasonLength is the length in characters of the longest reason, which the log and the status repeat.
	MaxReasonLength = 500
	// maxNamedRows is how many malformed rows one error names.
	maxNamedRows = 10
)

var (
	fromNames   = strings.Fields("from start begin since starttime startdate von beginn début debut desde")
	toNames     = strings.Fields("to end until endtime enddate bis ende fin hasta")
	reasonNames = strings.Fields("reason comment note remark grund raison motivo")
)

// An exclusionFile is a file of exclusions that is being read.
type exclusionFile struct {
	*csvFile
	id, from, to, reason int // columns
	listed               sensorIndex
}

// ReadExclusions reads a table with the columns sensor, from, to and optionally reason. Each sensor must be among
// o.Sensors; with o.IgnoreUnlisted, another gets a warning instead. If any row is malformed, it returns no exclusion.
func ReadExclusions(path string, o Options) (all sensor.Exclusions, warnings []error, err error) {
	o.Delimiter = "" // that option is for the tables that devices and agencies write
	s, err := openCSV(path, o)
	if err != nil {
		return nil, nil, err
	}
	f := exclusionFile{csvFile: s, listed: newSensorIndex(o.Sensors)}
	if err := f.findColumns(); err != nil {
		return nil, nil, err
	}
	all = sensor.Exclusions{}
	var malformed []error
	rows := 0
	for r, err := range f.body() {
		rows++
		if err == nil && rows > MaxExclusions {
			return nil, nil, f.errorf(r.line, "more than %d exclusions; join those that follow each other", MaxExclusions)
		}
		var x sensor.Exclusion
		if err == nil {
			x, err = f.exclusion(r)
		}
		switch id := f.listed.match(r.cell(f.id)); {
		case err != nil:
			malformed = append(malformed, err)
		case id != "":
			all[id] = append(all[id], x)
		case o.IgnoreUnlisted:
			warnings = append(warnings, f.errorf(r.line, "sensor %.60q is not in the sensor list, so the row is passed over", r.cell(f.id)))
		default:
			malformed = append(malformed, f.errorf(r.line, "sensor %.60q is not in the sensor list; correct the id, remove the row, or set %s",
				r.cell(f.id), f.name("ignore-unlisted")))
		}
		if len(malformed) == maxNamedRows {
			break
		}
	}
	if malformed != nil {
		return nil, nil, errors.Join(malformed...)
	}
	return all, warnings[:min(len(warnings), maxNamedRows)], nil
}

func (f *exclusionFile) findColumns() error {
	head := f.head()
	at := slices.IndexFunc(head, func(r record) bool {
		return r.named("", sensorNames) >= 0 && r.named("", fromNames) >= 0 && r.named("", toNames) >= 0
	})
	if at < 0 {
		return f.errorf(0, "there is no header with the columns sensor, from and to; begin the file with sensor,from,to,reason")
	}
	f.header = head[at]
	for _, r := range unmarked(head[:at]) {
		if r.width() > 1 && f.listed.isListed(r.cell(f.header.named("", sensorNames))) {
			return f.errorf(r.line, "the row is above the header on line %d; move it below", f.header.line)
		}
	}
	f.id, f.from, f.to = f.header.named("", sensorNames), f.header.named("", fromNames), f.header.named("", toNames)
	f.reason = f.header.named("", reasonNames)
	return nil
}

func (f *exclusionFile) exclusion(r record) (x sensor.Exclusion, err error) {
	// A row that lacks the cell of its end may have been cut short, and must not exclude all that follows.
	if err := f.checkWidth(r, max(f.id, f.from, f.to)+1); err != nil {
		return x, err
	}
	switch {
	case r.cell(f.id) == "":
		return x, f.errorf(r.line, "the row names no sensor")
	case r.cell(f.from) == "":
		return x, f.errorf(r.line, "from is empty; only to may be")
	}
	x.Reason = strings.Join(strings.FieldsFunc(strings.ToValidUTF8(r.cell(f.reason), "\ufffd"), func(c rune) bool {
		return unicode.IsSpace(c) || unicode.IsControl(c)
	}), " ")
	if len([]rune(x.Reason)) > MaxReasonLength {
		return x, f.errorf(r.line, "the reason has more than %d characters", MaxReasonLength)
	}
	x.From, err = f.instant(r, f.from)
	if err != nil || r.cell(f.to) == "" {
		return x, err
	}
	x.To, err = f.instant(r, f.to)
	switch {
	case err != nil:
	case x.To.Equal(x.From) && !isWholeDay(r.cell(f.to)): // one reading
		x.To = x.To.Add(1)
	case !x.To.After(x.From):
		err = f.errorf(r.line, "to (%.40q) is before from (%.40q)", r.cell(f.to), r.cell(f.from))
	}
	return x, err
}

func isWholeDay(cell string) bool {
	e, ok := parseEdge(cell, nil)
	return ok && e.date.DayOnly
}

// instant reads the start or the end of a period. The format of the network's tables decides between a date's meanings.
func (f *exclusionFile) instant(r record, column int) (time.Time, error) {
	cell := r.cell(column)
	e, ok := parseEdge(cell, f.Zone)
	var times []time.Time
	if ok {
		times = e.meanings(timetext.Order(f.TimeFormat))
	}
	if ok && len(times) == 0 {
		times = e.meanings(anyOrder...)
	}
	switch {
	case len(times) == 0:
		return time.Time{}, f.errorf(r.line, "%s: %.40q is not a time such as 2026-01-31 or 2026-01-31 13:00", f.header.cell(column), cell)
	case len(times) > 1:
		const layout = "2 January 2006"
		return time.Time{}, f.errorf(r.line, "%s: %q may be %s or %s; write the year first, as in 2026-01-31",
			f.header.cell(column), cell, times[0].Format(layout), times[1].Format(layout))
	}
	return e.instant(times[0], column == f.to), nil
}

// A place is where a table has a reading.
type place struct{ line, sensor int }

// Exclude takes out the readings that a test picks, and returns how many. Their cells are then written like gaps.
func (t *Table) Exclude(excluded func(id string, at time.Time) bool) int {
	before := t.entries.len()
	t.excluded = map[place]bool{}
	t.entries = t.entries.without(func(e entry) bool {
		return excluded(t.sensorIndex.ids[e.sensor], fromNanos(t.rows[e.row].time))
	})
	for _, row := range t.rows { // not the entries, which lack a row that repeats a time
		for _, i := range t.sensorOfColumn {
			if i != unlisted && row.time != skippedTime && excluded(t.sensorIndex.ids[i], fromNanos(row.time)) {
				t.excluded[place{row.line, i}] = true
			}
		}
	}
	return before - t.entries.len()
}
