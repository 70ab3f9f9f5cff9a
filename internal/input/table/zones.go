package table

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"ekmcd/internal/input/timetext"
	"ekmcd/internal/input/valuetext"
)

// zoneNames are the usual names of a column of zones or offsets, normalised.
var zoneNames = strings.Fields("utcoffset gmtoffset tzoffset timezoneoffset offsetutc tzcd timezone tz tzname tzid zeitzone fuseauhoraire zonahoraria")

// vagueZoneNames may also be those of a calibration or a district.
var vagueZoneNames = strings.Fields("offset zone")

// offsetUnits may end the name of a column of offsets.
var offsetUnits = strings.Fields("h hr hrs hours min mins minutes s sec seconds")

// abbreviations gives the hours east of UTC. It leaves out those with several common meanings,
// such as CST (Chicago, China, Cuba), IST (India, Ireland, Israel), BST and AST.
var abbreviations = map[string]float64{
	"Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2, "EET": 2, "EEST": 3,
	"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "AKST": -9, "AKDT": -8, "HST": -10,
	"JST": 9, "KST": 9, "AWST": 8, "ACST": 9.5, "ACDT": 10.5, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13,
}

// ambiguousAbbreviations are recognised as zones, but only the option timezone can say which.
var ambiguousAbbreviations = strings.Fields("CST IST BST AST ADT")

func isAbbreviation(text string) bool {
	_, known := abbreviations[text]
	return known || slices.Contains(ambiguousAbbreviations, text)
}

// usgsAbbreviations have one meaning in the column tz_cd, which the US Geological Survey writes.
var usgsAbbreviations = map[string]float64{"CST": -6, "AST": -4}

var (
	offsetPattern = regexp.MustCompile(`^(?:UTC|GMT)? ?([+-]?)(\d\d?(?:\.\d+)?)(?::(\d\d)(?::00)?)?$|^(?:UTC|GMT)? ?([+-])(\d\d)(\d\d)$`)
	paddedOffset  = regexp.MustCompile(`^[+-]0\d[03]0$|^\+1[0-4][03]0$`)
	zoneInName    = regexp.MustCompile(`(?:^(?:UTC|GMT)|(?:UTC|GMT)\b|(?:UTC|GMT)_)(?: ?([+-]\d[\d:.]*))?`)
)

// parseZone reads a name such as Europe/Berlin, an abbreviation, or an offset such as -05:00 or -5.
// It returns nil for anything else.
func parseZone(text string) *time.Location {
	upper := strings.ReplaceAll(strings.ToUpper(text), "\u2212", "-")
	hours, ok := abbreviations[upper]
	if m := offsetPattern.FindStringSubmatch(upper); m != nil {
		hours, _ = strconv.ParseFloat(m[2]+m[5], 64)
		minutes, _ := strconv.ParseFloat(m[3]+m[6], 64) // 0 if there are none
		hours += minutes / 60
		ok = isOffset(time.Duration(hours * float64(time.Hour)))
		if m[1]+m[4] == "-" {
			hours = -hours
		}
	}
	if ok {
		return time.FixedZone(text, int(hours*3600))
	}
	if !strings.Contains(text, "/") {
		return nil
	}
	zone, _ := timetext.Zone(text) // nil if there is none
	return zone
}

// cutZone splits a text such as "2026-01-31 13:00[-05:00]" or "2026-01-31 13:00 EST" into its time and its zone.
func cutZone(text string) (timeText, zone string) {
	if before, after, found := strings.Cut(text, "["); found && strings.HasSuffix(after, "]") {
		return before, strings.TrimSuffix(after, "]")
	}
	if i := strings.LastIndexByte(text, ' '); i > 0 && isAbbreviation(text[i+1:]) && !isDate(text) {
		return text[:i], text[i+1:]
	}
	return text, ""
}

// zoneColumn returns the column that gives each row's zone, or -1. Under another name than the
// usual ones, its cells must be zones that cannot be mistaken for numbers.
func (f *timeFinder) zoneColumn() (int, error) {
	if f.ZoneColumn != "" {
		return f.column("the zones", "zone-column", f.ZoneColumn, nil)
	}
	for _, unit := range append([]string{""}, offsetUnits...) {
		if i := f.called(zoneNames, unit); i >= 0 {
			return i, nil
		}
	}
	for _, i := range f.candidates {
		if f.holdsOnly(i, func(cell string) bool { return isPlainlyZone(cell) && !f.sensorIndex.isListed(cell) }) {
			return i, nil
		}
	}
	return -1, nil
}

// isPlainlyZone leaves out what may be a reading, a time of day, or a word such as WET.
func isPlainlyZone(cell string) bool {
	if isAbbreviation(cell) {
		return !slices.Contains([]string{"Z", "WET", "WEST"}, cell)
	}
	if isNumber(cell) && !paddedOffset.MatchString(cell) {
		return false
	}
	return !isClock(cell) && (hasDigit(cell) || strings.Contains(cell, "/")) && parseZone(cell) != nil
}

// vagueZoneColumn returns a column such as "offset" whose cells, such as -5, may be offsets or not. It returns -1 if there is none.
func (f *timeFinder) vagueZoneColumn() int {
	i := f.called(vagueZoneNames, "")
	mayBeOffset := func(cell string) bool {
		digits := strings.TrimLeft(cell, "+-")
		return isDigits(digits) && parseZone(cell) != nil && (digits != cell || normalise(f.header.cell(i)) == "offset")
	}
	if i < 0 || i == f.Table.zoneColumn || !f.holdsOnly(i, mayBeOffset) || f.holdsOnly(i, func(cell string) bool { return cell == "0" }) {
		return -1
	}
	return i
}

// zoneOfHeader returns the zone in a name such as "Time GMT" or "Date (UTC+1)", and that name.
func (t *Table) zoneOfHeader() (zone *time.Location, name string) {
	for _, column := range slices.Backward(t.timeColumns) {
		name = t.header.cell(column)
		upper := strings.ToUpper(name)
		if m := zoneInName.FindStringSubmatch(upper); m != nil && !strings.Contains(upper, "LOCAL") && !strings.Contains(upper, "BST") {
			return parseZone(cmp.Or(m[1], "UTC")), name
		}
	}
	return nil, ""
}

// abbreviationInHeader returns the zone in a name such as "Time (EST)". One such as "Time (CET/CEST)" gives none.
func (t *Table) abbreviationInHeader() *time.Location {
	var words []string
	for _, column := range t.timeColumns {
		words = append(words, strings.FieldsFunc(t.header.cell(column), func(r rune) bool { return !unicode.IsLetter(r) })...)
	}
	words = slices.Compact(slices.DeleteFunc(words, func(word string) bool { return !isAbbreviation(word) }))
	if len(words) != 1 || !isPlainlyZone(words[0]) {
		return nil
	}
	return parseZone(words[0])
}

// setZones gives a zone to each time that has no offset: that in the name of the times' column,
// that in the row's zone column, or the option's. Dates without a time of day take only the last.
func (t *Table) setZones(timestamps []timestamp) error {
	showsClock := func(s timestamp) bool { return s.local && (strings.Contains(s.text, ":") || s.time.Hour() > 0) }
	first := slices.IndexFunc(timestamps, showsClock)
	ofHeader, name := t.zoneOfHeader()
	abbreviated := t.abbreviationInHeader()
	zones := map[string]*time.Location{}
	var warning error
	for i := range timestamps {
		s := &timestamps[i]
		s.zone = cmp.Or(t.Zone, time.UTC)
		switch {
		case !s.local || first < 0:
		case ofHeader != nil && t.ZoneColumn == "":
			s.zone = ofHeader
			if warning == nil && t.contradictsOption(s) {
				warning = t.errorf(t.header.line, "the times are read in the zone that the name %q gives, and not in %s %s", name, t.name("timezone"), t.Zone)
			}
		case s.zoneText != "" && !isMissing(s.zoneText):
			if _, seen := zones[s.zoneText]; !seen {
				zones[s.zoneText] = t.zoneOfCell(s.zoneText)
			}
			if err := t.setZoneOfCell(s, zones[s.zoneText]); err != nil {
				return err
			}
		case t.Zone != nil:
		case len(zones) > 0:
			return t.errorf(s.line, "%q has no zone, but rows above have one; fill it in, or set %s", s.text, t.name("timezone"))
		case t.vagueZoneColumn >= 0:
			return t.errorf(t.header.line, "column %q may give each row's offset from UTC; if so, name it with %s; otherwise set %s",
				t.header.cell(t.vagueZoneColumn), t.name("zone-column"), t.name("timezone"))
		case abbreviated != nil:
			s.zone = abbreviated
			if warning == nil {
				warning = t.errorf(t.header.line, "the times are read in %s all year, as the header says; if their clocks change, set %s", abbreviated, t.name("timezone"))
			}
		case warning == nil && i >= first:
			warning = t.errorf(s.line, "%q has no offset and is taken as UTC; %s sets the zone", s.text, t.name("timezone"))
		}
	}
	if warning != nil {
		t.Warnings = append(t.Warnings, warning)
	}
	return nil
}

// zoneOfCell returns nil for a zone that is unknown or ambiguous, unless the option says which it is.
func (t *Table) zoneOfCell(text string) *time.Location {
	if hours, ok := usgsAbbreviations[text]; ok && normalise(t.header.cell(t.zoneColumn)) == "tzcd" {
		return time.FixedZone(text, int(hours*3600))
	}
	if seconds, ok := t.countedOffset(text); ok {
		return time.FixedZone(text, seconds)
	}
	if t.Zone == time.UTC {
		return parseZone(text)
	}
	return cmp.Or(parseZone(text), t.Zone)
}

// countedOffset reads an offset in seconds, which its size shows, or in minutes, if the column's name says so.
func (t *Table) countedOffset(text string) (seconds int, ok bool) {
	n, err := strconv.ParseInt(text, 10, 20) // no more bits, so that the products cannot overflow
	offset := time.Duration(n) * time.Second
	if strings.Contains(valuetext.Simplify(t.header.cell(t.zoneColumn)), "min") {
		offset = time.Duration(n) * time.Minute
	} else if offset.Abs() < time.Hour {
		return 0, false
	}
	return int(offset.Seconds()), err == nil && isOffset(offset)
}

// isOffset reports whether some zone may be so far from UTC.
func isOffset(d time.Duration) bool { return d.Abs() <= 14*time.Hour && d%(15*time.Minute) == 0 }

func (t *Table) setZoneOfCell(s *timestamp, zone *time.Location) error {
	s.zone = zone
	switch column := t.header.cell(t.zoneColumn); {
	case zone == nil && t.zoneColumn < 0:
		return t.errorf(s.line, "%.40q is not a zone, or may mean several; set %s to the zone that it means", s.zoneText, t.name("timezone"))
	case zone == nil:
		return t.errorf(s.line, "%.40q in column %q is not a zone, or may mean several; set %s to the zone that it means, or add the column to %s",
			s.zoneText, column, t.name("timezone"), t.name("ignore-columns"))
	case t.zoneColumn >= 0 && t.ZoneColumn == "" && t.contradictsOption(s):
		return t.errorf(s.line, "%.40q in column %q disagrees with %s %s; to follow the column, name it with %s; otherwise add it to %s",
			s.zoneText, column, t.name("timezone"), t.Zone, t.name("zone-column"), t.name("ignore-columns"))
	}
	return nil
}

// contradictsOption reports whether the clocks of the option's zone showed another time than s.
func (t *Table) contradictsOption(s *timestamp) bool {
	at, _, ok := timetext.Instants(s.time, s.zone)
	if t.Zone == nil || !ok {
		return false
	}
	_, offset := at.In(t.Zone).Zone()
	return s.time.Sub(at) != time.Duration(offset)*time.Second
}

// applyZones turns the rows' clock times into instants. When the clocks go back, the order of a
// sensor's rows, oldest or newest first, tells the two passes through the hour apart.
func (t *Table) applyZones(timestamps []timestamp) error {
	inOrder := slices.All(t.rows)
	if t.rows[0].time > t.rows[len(t.rows)-1].time {
		inOrder = slices.Backward(t.rows)
	}
	previous := make([]time.Time, len(t.sensorIndex.ids))
	for i, r := range inOrder {
		s, at := &timestamps[r.timestamp], fromNanos(r.time)
		if s.local && s.zone != time.UTC {
			first, second, ok := timetext.Instants(at, s.zone)
			if !ok {
				first, second, ok = timetext.Instants(afterSkippedMidnight(at, s.zone, timestamps), s.zone)
			}
			switch before := previous[r.series]; {
			case !ok:
				t.rows[i].time = skippedTime
				continue
			case first.Equal(second) || before.Before(first):
				at = first
			case !before.After(second):
				at = second
			default:
				return t.errorf(r.line, "%q came twice in %s, and the rows are not in order; sort them, or give the times their offsets", s.text, s.zone)
			}
		}
		t.rows[i].time, previous[r.series] = at.UnixNano(), at
	}
	return nil
}
