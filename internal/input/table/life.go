package table

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"ekmcd/internal/input/timetext"
	"ekmcd/internal/sensor"
)

var (
	installedNames = strings.Fields("installed installedon installedat installdate installationdate dateinstalled commissioned deployed " +
		"opened opendate dateopened activefrom validfrom startdate starttime start inbetriebnahme")
	retiredNames = strings.Fields("retired retiredon retiredat retiredate retirementdate dateretired decommissioned removed " +
		"closed closedate dateclosed activeto activeuntil validto validuntil enddate endtime end stilllegung")
	cadenceNames = withUnits(strings.Fields("cadence every reportsevery reportevery reportinginterval reportinterval " +
		"samplinginterval sampleinterval interval intervall reportingfrequency frequency"))

	// stillInPlace are the words that a list has for the end of a life that has not ended.
	stillInPlace = strings.Fields("present current ongoing active open now never no false")

	cadenceWords = map[string]time.Duration{"hourly": time.Hour, "daily": 24 * time.Hour, "weekly": 7 * 24 * time.Hour}
	cadenceUnits = map[time.Duration][]string{
		time.Second:    strings.Fields("s sec secs second seconds"),
		time.Minute:    strings.Fields("m min mins minute minutes"),
		time.Hour:      strings.Fields("h hr hrs hour hours hourly"),
		24 * time.Hour: strings.Fields("d day days"),
	}
	numberAndUnit = regexp.MustCompile(`^(\d+(?:[.,]\d+)?)[ -]?(\pL*)$`)
	isoDuration   = regexp.MustCompile(`^p(\d+d)?t?((?:\d+[hms])*)$`)
	clockDuration = regexp.MustCompile(`^(\d+):(\d\d):(\d\d)$`)
	year9999      = regexp.MustCompile(`^(\d\d?\D\d\d?\D)?9999`) // as databases write "no end"
	lastWord      = regexp.MustCompile(`(\pL+)\PL*$`)
)

// maxCadence is the longest step that a network may have.
const maxCadence = 366 * 24 * time.Hour

// withUnits returns the names, and then each of them as in interval_min.
func withUnits(names []string) []string {
	all := slices.Clone(names)
	for _, name := range names {
		for unit := range strings.FieldsSeq("s sec seconds min minutes h hours d days") {
			all = append(all, name+unit)
		}
	}
	return all
}

// lifeColumns are those of a list that say when its sensors are in place, and how often they report. A list may
// have a column of such a name for another purpose, so a cell that cannot be read is a warning, and no error.
type lifeColumns struct {
	installed, retired, cadence int
	zone                        *time.Location
	unit                        time.Duration    // of a cadence that is only a number; 0 if the header has none
	orders                      []timetext.Order // in which all the dates that have a choice exist
	header                      record
}

func (l *sensorFile) findLifeColumns() lifeColumns {
	find := func(names []string) int {
		column := l.header.named("", names)
		if column == l.id || column == l.x || column == l.y || slices.Contains(l.attributes, column) {
			return -1
		}
		return column
	}
	c := lifeColumns{installed: find(installedNames), retired: find(retiredNames), cadence: find(cadenceNames), zone: l.Zone, header: l.header}
	if word := lastWord.FindStringSubmatch(strings.ToLower(l.header.cell(c.cadence))); word != nil {
		c.unit = cadenceUnit(word[1])
	}
	if c.installed >= 0 || c.retired >= 0 {
		c.orders = l.dateOrders(c.installed, c.retired)
	}
	return c
}

// dateOrders returns the orders that suit every date in some columns. Among those, the format of the readings decides.
func (l *sensorFile) dateOrders(columns ...int) []timetext.Order {
	orders := anyOrder
	for r, err := range l.body() {
		if err != nil {
			break // the caller reads the rows too, and reports it
		}
		for _, column := range columns {
			e, ok := parseEdge(r.cell(column), nil)
			suited := slices.DeleteFunc(slices.Clone(orders), func(order timetext.Order) bool {
				return !ok || len(e.meanings(order)) == 0
			})
			if len(suited) > 0 && e.epoch.IsZero() && len(e.date.Orders()) > 1 {
				orders = suited
			}
		}
	}
	if given := timetext.Order(l.TimeFormat); slices.Contains(orders, given) {
		return []timetext.Order{given}
	}
	return orders
}

func (c lifeColumns) has(column int) bool {
	return column == c.installed || column == c.retired || column == c.cadence
}

// life returns what a row says.
func (c lifeColumns) life(r record) (life sensor.Life) {
	note := func(column int, problem string) {
		if problem != "" && life.Unread == "" {
			life.Unread = fmt.Sprintf("%.60s is %.40q, %s", c.header.cell(column), r.cell(column), problem)
		}
	}
	var problem string
	life.Installed, problem = c.instant(r, c.installed)
	note(c.installed, problem)
	if cell := strings.ToLower(r.cell(c.retired)); !slices.Contains(stillInPlace, cell) && !year9999.MatchString(cell) {
		life.Retired, problem = c.instant(r, c.retired)
		note(c.retired, problem)
	}
	if !life.Retired.IsZero() && !life.Retired.After(life.Installed) {
		life.Installed, life.Retired = time.Time{}, time.Time{}
		note(c.retired, "not after the sensor was installed")
	}
	life.Cadence, problem = c.duration(r.cell(c.cadence))
	note(c.cadence, problem)
	return life
}

func (c lifeColumns) instant(r record, column int) (t time.Time, problem string) {
	if isMissing(r.cell(column)) {
		return t, ""
	}
	e, ok := parseEdge(r.cell(column), c.zone)
	var times []time.Time
	if ok {
		times = e.meanings(c.orders...)
	}
	switch {
	case len(times) == 0:
		return t, "not a time such as 2026-01-31 or 2026-01-31 13:00"
	case len(times) > 1:
		return t, "whose day and month cannot be told apart; write the year first"
	}
	return e.instant(times[0], column == c.retired).UTC(), ""
}

func (c lifeColumns) duration(cell string) (d time.Duration, problem string) {
	if isMissing(cell) {
		return 0, ""
	}
	text := strings.TrimPrefix(strings.ToLower(cell), "every ")
	text = clockDuration.ReplaceAllString(isoDuration.ReplaceAllString(text, "$1$2"), "${1}h${2}m${3}s")
	d, _ = timetext.Duration(text) // 0 for the other forms
	if parts := numberAndUnit.FindStringSubmatch(text); parts != nil && d == 0 {
		unit := c.unit
		if parts[2] != "" {
			unit = cadenceUnit(parts[2])
		}
		n, _ := strconv.ParseFloat(strings.Replace(parts[1], ",", ".", 1), 64)
		d = time.Duration(min(n*float64(unit), float64(maxCadence+time.Hour)))
	}
	d = cmp.Or(d, cadenceWords[text])
	if d < time.Millisecond || d > maxCadence || isMonths(cell) {
		return 0, "not a duration from 1ms to 366d, such as 10m or 3h"
	}
	return d, ""
}

// isMonths reports whether a cell is an ISO 8601 duration such as P1M, whose M is not for minutes.
func isMonths(cell string) bool {
	text := strings.ToLower(cell)
	return isoDuration.MatchString(text) && strings.Contains(text, "m") && !strings.Contains(text, "t")
}

// cadenceUnit returns 0 for a word that is none.
func cadenceUnit(word string) time.Duration {
	for unit, words := range cadenceUnits {
		if slices.Contains(words, word) {
			return unit
		}
	}
	return 0
}

// lifeWarnings names the first sensors whose life could not be read.
func lifeWarnings(path string, list []sensor.Sensor) (warnings []error) {
	const named = 3
	unread := slices.DeleteFunc(slices.Clone(list), func(s sensor.Sensor) bool { return s.Life.Unread == "" })
	for _, s := range unread[:min(len(unread), named)] {
		warnings = append(warnings, fmt.Errorf("%s: sensor %.60q: %s; it is ignored", path, s.ID, s.Life.Unread))
	}
	if len(unread) > named {
		warnings = append(warnings, fmt.Errorf("%s: %d more sensors have such a cell; if the column means something else, rename it", path, len(unread)-named))
	}
	return warnings
}
