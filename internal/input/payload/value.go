package payload

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"ekmcd/imputer"
	"ekmcd/internal/angle"
	"ekmcd/internal/input/valuetext"
	"ekmcd/internal/sensor"
)

// readValue returns a record's value and unit, or the reason to refuse it with the cause for a person.
func (m *message) readValue(text string) (v float64, unit string, reason Reason, cause string) {
	if text == "" {
		return 0, "", NoValue, `the value is ""`
	}
	v, parts, ok := m.number(text)
	if math.IsNaN(v) && parts.Bound == valuetext.Exact || !ok && meansNoReading(text) ||
		sensor.IsMissing(text, m.Missing) || parts.Number != "" && sensor.IsMissing(parts.Number, m.Missing) {
		return 0, "", NoValue, fmt.Sprintf("the value is %.40q", text)
	}
	suffixQuality := valuetext.Good
	if parts.Suffix != "" && m.Values.IsUnit(parts.Suffix) {
		unit = parts.Suffix
	} else {
		suffixQuality = m.Values.Quality(parts.Suffix)
	}
	unit = cmp.Or(unit, m.notedUnit())
	v, chosen := m.Values.BelowLimit.Value(parts.Bound, v)
	switch flag := m.badFlag(); {
	case !ok || math.IsInf(v, 0) || suffixQuality == valuetext.Unknown:
		return 0, "", BadValue, fmt.Sprintf("%.40q is not a finite number", text)
	case suffixQuality == valuetext.Bad:
		return 0, "", Flagged, fmt.Sprintf("%.40q has a flag that is not in accept_flags", text)
	case flag.value != "":
		return 0, "", Flagged, fmt.Sprintf("%.40q is %.40q, which is not in accept_flags", flag.key, flag.value)
	case !m.Values.AcceptsUnit(unit):
		return 0, "", OtherUnit, fmt.Sprintf("the value is in %.40q, and unit is %q", unit, m.Values.Unit)
	case !chosen:
		return 0, "", BeyondLimit, fmt.Sprintf("%.40q is beyond a detection limit; below_limit says what it counts as", text)
	case math.IsNaN(v):
		return 0, "", NoValue, fmt.Sprintf("the value is %.40q", text)
	case m.Rule.Check(v) != "":
		return 0, "", Reason(m.Rule.Check(v)), m.Rule.Explain(v)
	}
	return v, unit, "", ""
}

// number reads a plain number, a compass point for a direction, or a text such as "<0.5 mg/l", which has parts.
func (m *message) number(text string) (v float64, parts valuetext.Parts, ok bool) {
	v, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err == nil {
		return v, parts, true
	}
	if m.Rule.Kind == imputer.Direction {
		if degrees, ok := angle.Compass(text); ok {
			return degrees, parts, true
		}
	}
	parts, ok = valuetext.Split(text)
	if !ok {
		return 0, valuetext.Parts{}, false
	}
	if parts.Number == "" {
		return math.NaN(), parts, true
	}
	v, err = strconv.ParseFloat(parts.Number, 64)
	return v, parts, err == nil
}

func meansNoReading(value string) bool {
	switch strings.ToLower(value) {
	case "null", "none", "unknown", "unavailable":
		return true
	}
	return false
}

// notedUnit returns the unit that is written nearest to the value.
func (m *message) notedUnit() string {
	for _, n := range slices.Backward(m.notes) {
		if n.kind == unitKey {
			return n.value
		}
	}
	return ""
}
