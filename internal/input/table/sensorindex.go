package table

import (
	"cmp"
	"fmt"
	"strings"

	"ekmcd/internal/sensor"
)

// A sensorIndex numbers the sensors that a table names, and matches them with the sensor list if there is one.
type sensorIndex struct {
	ids    []string
	number map[string]int // by id, and by each spelling of it

	exact, anyCase    map[string]string // the list's ids by their spellings; "" where two share one
	unlistedNames     []string          // the names that are not in the list
	firstUnlistedLine int               // where the first of them is
}

// unlisted is the number of a sensor that is not in the list.
const unlisted = -1

func newSensorIndex(list []sensor.Sensor) sensorIndex {
	r := sensorIndex{number: map[string]int{}, exact: map[string]string{}, anyCase: map[string]string{}}
	for _, s := range list {
		r.exact[s.ID] = s.ID
		lower := strings.ToLower(asText(s.ID))
		if _, shared := r.anyCase[lower]; shared {
			s.ID = ""
		}
		r.anyCase[lower] = s.ID
	}
	return r
}

// match returns the listed id that a name stands for, or "".
func (r *sensorIndex) match(name string) string {
	return cmp.Or(r.exact[name], r.anyCase[strings.ToLower(asText(name))])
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
		if id == "" {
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
	advice := "add them to it, or set " + t.name("ignore-unlisted")
	if len(r.ids) == 0 {
		advice = fmt.Sprintf("none of its ids, such as %q, is here", t.Sensors[0].ID)
		if !t.long() {
			advice += fmt.Sprintf("; if the table has a row for each reading, set %s and %s", t.name("sensor-column"), t.name("value-column"))
		}
	}
	for _, s := range t.Sensors {
		if strings.TrimLeft(s.ID, "0") == strings.TrimLeft(r.unlistedNames[0], "0") {
			advice = fmt.Sprintf("it has %q, so a spreadsheet may have dropped leading zeros; save the ids as text", s.ID)
		}
	}
	return t.errorf(r.firstUnlistedLine, "not in the sensor list: %s; %s", quoted(r.unlistedNames), advice)
}
