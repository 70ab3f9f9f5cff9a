package table

import (
	"fmt"
	"math"
	"strings"

	"ekmcd/imputer"
	"ekmcd/internal/input/valuetext"
)

// An extent describes the readings that do not look like a code. Its ends include zero.
type extent struct {
	least, greatest float64
	count, zeros    int
}

func (e *extent) add(v float64) {
	e.least, e.greatest = min(e.least, v), max(e.greatest, v)
	e.count++
	if v == 0 {
		e.zeros++
	}
}

type extents struct {
	file    extent
	sensors []extent
}

// isCode reports whether a sensor's value is an error code: a number that is used as one, far beyond the other readings.
func (t *Table) isCode(sensor int, v float64) bool {
	if !valuetext.IsCode(v) {
		return false
	}
	others := t.extents.file // an everyday code is compared with all sensors
	if own := t.extents.sensors[sensor]; own.count > 0 && (v < 0 || v >= valuetext.LeastRareCode) {
		others = own
	}
	switch least, greatest := t.Rule.Valid.Ends(); {
	case math.Abs(v) > maxValue:
		return true
	case v < 0 && !math.IsInf(least, 0) || v > 0 && !math.IsInf(greatest, 0): // the user has said how far real values go
		return false
	case v > 0 && v < valuetext.LeastRareCode && (t.Rule.Kind == imputer.Direction || t.Rule.Kind == imputer.Counter):
		return false
	case others.count == 0:
		return valuetext.IsCertainCode(v)
	case v == valuetext.ProbeReset && 4*others.zeros > others.count: // rain or counts: temperatures are seldom exactly zero
		return false
	}
	return v < valuetext.CodeFactor*others.least || v > valuetext.CodeFactor*others.greatest
}

// dropCodes removes the error codes from the readings, with a warning. The readings are in the file's order.
func (t *Table) dropCodes() {
	t.extents.sensors = make([]extent, len(t.sensorIndex.ids))
	for e := range t.entries.all() {
		if !valuetext.IsCode(e.value) {
			t.extents.file.add(e.value)
			t.extents.sensors[e.sensor].add(e.value)
		}
	}
	if t.extents.file.count == t.entries.len() {
		return
	}
	var found tally
	t.entries = t.entries.without(func(e entry) bool {
		isCode := t.isCode(int(e.sensor), e.value)
		if isCode {
			found.add(fmt.Sprint(e.value), t.rows[e.row].line)
		}
		return isCode
	})
	if found.count == 0 {
		return
	}
	advice := "to confirm that, add them to " + t.name("missing")
	if !t.InWith {
		advice += "; if they are real, set " + t.name("valid") + " to a range that includes them"
	}
	t.Warnings = append(t.Warnings, t.errorf(found.lines[0], "values left out as error codes (%s): %d; %s", strings.Join(found.texts, ", "), found.count, advice))
}
