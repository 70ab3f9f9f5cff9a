package table

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"ekmcd/internal/sensor"
)

// nearOrigin is how many degrees from 0°, 0° a network may be and still have a sensor there. The nearest land is over four away.
const nearOrigin = 3

// SensorWarnings returns the possible mistakes in a list that did not stop it from being read.
func SensorWarnings(path string, list []sensor.Sensor) (warnings []error) {
	var atOrigin []string
	nearest := math.Inf(1)
	for _, s := range list {
		if s.Geographic && s.X == 0 && s.Y == 0 {
			atOrigin = append(atOrigin, s.ID)
		} else {
			nearest = min(nearest, math.Hypot(math.Remainder(s.X, 360), s.Y))
		}
	}
	if len(atOrigin) > 0 && len(atOrigin) < len(list) && nearest > nearOrigin {
		warnings = append(warnings, fmt.Errorf("%s: at 0°, 0°, far from the other sensors: %s; that often stands for an unknown position, so correct it or remove the row",
			path, quoted(atOrigin)))
	}
	if ids := doubtfulIDs(list); len(ids) > 0 {
		warnings = append(warnings, fmt.Errorf("%s: may be a placeholder or a comment, not a sensor's id: %s; to take a row out, begin it with # and a space", path, quoted(ids)))
	}
	return append(warnings, lifeWarnings(path, list)...)
}

// doubtfulIDs returns the ids such as N/A, and those that begin with # where most do not.
func doubtfulIDs(list []sensor.Sensor) []string {
	var placeholders, marked []string
	for _, s := range list {
		if isPlaceholder(s.ID) {
			placeholders = append(placeholders, s.ID)
		} else if strings.HasPrefix(s.ID, "#") {
			marked = append(marked, s.ID)
		}
	}
	if 2*len(marked) > len(list) {
		return placeholders
	}
	return append(placeholders, marked...)
}

// DropDoubtful takes the sensors with a doubtful id out of the table's list, unless they are hidden or
// the table names them. It returns their ids.
func (t *Table) DropDoubtful() (dropped []string) {
	doubtful := doubtfulIDs(t.Sensors)
	t.Sensors = slices.DeleteFunc(slices.Clone(t.Sensors), func(s sensor.Sensor) bool {
		_, named := t.sensorIndex.number[s.ID]
		drop := !named && !s.Hidden && slices.Contains(doubtful, s.ID)
		if drop {
			dropped = append(dropped, s.ID)
		}
		return drop
	})
	return dropped
}
