package table

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"ekmcd/internal/sensor"
)

// ErrUnlisted means that a table names sensors that the list lacks.
var ErrUnlisted = errors.New("not in the sensor list")

// A sensorIndex numbers the sensors that a table names, and matches them with the sensor list if there is one.
type sensorIndex struct {
	ids    []string
	number map[string]int // by id, and by each spelling of it

	exact, anyCase    map[string]string // the list's ids by their spellings; "" where two share one
	anyPadding        map[string]string
	spelt             map[string]bool // the ids that the table has as they are listed; nil until it is needed
	unlistedNames     []string        // the names that are not in the list
	firstUnlistedLine int             // where the first of them is
}

// unlisted is the number of a sensor that is not in the list.
const unlisted = -1

func newSensorIndex(list []sensor.Sensor) sensorIndex {
	r := sensorIndex{number: map[string]int{}, exact: map[string]string{}, anyCase: map[string]string{}, anyPadding: map[string]string{}}
	add := func(ids map[string]string, spelling, id string) {
		if _, shared := ids[spelling]; shared {
			id = ""
		}
		ids[spelling] = id
	}
	for _, s := range list {
		r.exact[s.ID] = s.ID
		add(r.anyCase, strings.ToLower(asText(s.ID)), s.ID)
		add(r.anyPadding, unpadded(s.ID), s.ID)
	}
	return r
}

// match returns the listed id that a name stands for, or "".
func (r *sensorIndex) match(name string) string {
	if id := r.matchAsPadded(name); id != "" {
		return id
	}
	return r.anyPadding[unpadded(name)]
}

// matchAsPadded is like match, but the name may differ from the id only in letter case.
func (r *sensorIndex) matchAsPadded(name string) string {
	return cmp.Or(r.exact[name], r.anyCase[strings.ToLower(asText(name))])
}

// spells reports whether the table has a listed id with the list's own padding.
func (t *Table) spells(id string) bool {
	r := &t.sensorIndex
	if r.spelt == nil {
		r.spelt = map[string]bool{}
		for _, name := range t.header.cells {
			r.spelt[r.matchAsPadded(name)] = true
		}
		for row, err := range t.body() {
			if err != nil { // it is reported when the rows are read
				break
			}
			r.spelt[r.matchAsPadded(row.cell(t.sensorColumn))] = true
		}
	}
	return r.spelt[id]
}

func (r *sensorIndex) isListed(name string) bool { return r.match(name) != "" }

// sensorNumber returns the number of the sensor that a cell names.
func (t *Table) sensorNumber(name string, line int) (int, error) {
	r := &t.sensorIndex
	if n, ok := r.number[name]; ok {
		return n, nil
	}
	name = strings.Clone(name)
	id := name
	if len(r.exact) > 0 {
		id = r.match(name)
		// Where unlisted sensors are expected, 7 beside 007 is one of them.
		if id == "" || t.IgnoreUnlisted && r.matchAsPadded(name) == "" && t.spells(id) {
			r.number[name], r.unlistedNames, r.firstUnlistedLine = unlisted, append(r.unlistedNames, name), cmp.Or(r.firstUnlistedLine, line)
			return unlisted, nil
		}
	}
	if err := checkID(id); err != nil {
		return 0, t.errorf(line, "sensor %.60q: %v", id, err)
	}
	if _, ok := r.number[id]; !ok {
		if len(r.ids) == sensor.MaxCount {
			return 0, t.errorf(line, "more than %d sensors; split the network", sensor.MaxCount)
		}
		r.number[id], r.ids = len(r.ids), append(r.ids, id)
	}
	r.number[name] = r.number[id]
	return r.number[id], nil
}

// checkListed refuses sensors that are not in the list, unless they may be ignored and others remain.
func (t *Table) checkListed() error {
	r := &t.sensorIndex
	if len(r.unlistedNames) == 0 || t.IgnoreUnlisted && len(r.ids) > 0 {
		return nil
	}
	return fmt.Errorf("%s: %w: %s; %s", t.locate(r.firstUnlistedLine), ErrUnlisted, quoted(r.unlistedNames), t.unlistedAdvice())
}

func (t *Table) unlistedAdvice() string {
	r := &t.sensorIndex
	first := r.unlistedNames[0]
	if id, similar := r.anyPadding[unpadded(first)]; similar && id == "" {
		return fmt.Sprintf("%q may be any of several listed ids, which differ only in leading zeros or letter case; write it as the list does", first)
	}
	if isPlaceholder(first) {
		return fmt.Sprintf("%q is a placeholder, not an id; correct it, or set %s", first, t.name("ignore-unlisted"))
	}
	if len(r.ids) > 0 {
		return "add them to it, or set " + t.name("ignore-unlisted")
	}
	if columns := t.spreadColumns(); columns != nil {
		return fmt.Sprintf("the ids are spread over several columns; to join them, set %s to %q", t.name("sensor-column"), strings.Join(columns, ","))
	}
	advice := fmt.Sprintf("none of its ids, such as %q, is here; if it has others, choose them with %s", t.Sensors[0].ID, t.name("id-column"))
	if t.long() {
		return advice + fmt.Sprintf("; %s a,b joins an id from several columns", t.name("sensor-column"))
	}
	return advice + fmt.Sprintf("; if the table has a row for each reading, set %s (a,b joins several columns) and %s; if it is one sensor's, rename the file to that sensor's id",
		t.name("sensor-column"), t.name("value-column"))
}
