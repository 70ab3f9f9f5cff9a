package payload

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// maxBase bounds a base field, which would otherwise be copied or parsed for every record of a pack.
const maxBase = 1024

func (m *message) readSenML(data []byte) {
	pack, ok := m.parse(data)
	if !ok {
		return
	}
	var baseName, baseTime, baseValue, baseUnit string
	for record := range m.records(pack) {
		var name, offset, value, unit string
		m.notes = m.notes[:0]
		record.ForEach(func(key, member gjson.Result) bool {
			switch field := text(member); key.Str {
			case "bn":
				baseName = field
			case "bt":
				baseTime = field
			case "bv":
				baseValue = field
			case "bu":
				baseUnit = field
			case "u":
				unit = field
			case "n":
				name = field
			case "t":
				offset = field
			case "v":
				value = field
			default:
				ok = !strings.HasSuffix(key.Str, "_")
				m.noteMember(key.Str, member)
			}
			return ok
		})
		if !ok || len(baseName)+len(baseTime)+len(baseValue)+len(baseUnit) > maxBase {
			m.dropReadings()
			m.refuse(Malformed, "the pack has an unknown field that must be understood, or base fields of over %d bytes", maxBase)
			return
		}
		if name+value == "" && record.Get("v").Raw == "" {
			continue // only base fields
		}
		m.note(role{"u", unitKey}, cmp.Or(unit, baseUnit))
		if m.SensorToken != 0 && m.ValuePath == "" { // the name is not the sensor, so it can only be the quantity
			m.note(role{"n", quantityKey}, cmp.Or(name, baseName))
		}
		if sensor, ok := m.sensorNamed(baseName, name); ok {
			m.add(sensor, sum(baseValue, value), m.senmlTime(baseTime, offset))
		}
	}
}

// sensorNamed returns a record's full name or, if a quantity is configured and ends that name, what comes before it.
func (m *message) sensorNamed(baseName, name string) (string, bool) {
	if m.ValuePath == "" {
		return baseName + name, true
	}
	before, ok := strings.CutSuffix(baseName+name, m.ValuePath)
	sensor := strings.TrimRight(before, ":/")
	return sensor, ok && (sensor != before || before == baseName || before == "")
}

// sum adds two numbers. If one is not a number it returns that one, to be refused.
func sum(base, value string) string {
	v, err := strconv.ParseFloat(value, 64)
	if base == "" || err != nil {
		return value
	}
	b, err := strconv.ParseFloat(base, 64)
	if err != nil {
		return base
	}
	return strconv.FormatFloat(b+v, 'g', -1, 64)
}

// senmlTime adds two counts of seconds. A sum below 2²⁸ is relative to now.
func (m *message) senmlTime(base, offset string) timestamp {
	b, errBase := seconds(base)
	t, errOffset := seconds(offset)
	total := b + t
	switch overflow := (total < b) != (t < 0); {
	case errBase != nil || errOffset != nil || overflow:
		return timestamp{problem: fmt.Sprintf("bt %.40q and t %.40q do not add up to a time in seconds", base, offset)}
	case total < 1<<28*time.Second:
		return timestamp{first: m.stored.Add(total), fromArrival: true}
	}
	return timestamp{first: time.Unix(0, 0).UTC().Add(total)}
}

// seconds keeps a number's decimal digits, which a float64 would round.
func seconds(number string) (time.Duration, error) {
	f, err := strconv.ParseFloat(cmp.Or(number, "0"), 64)
	if err != nil || f == 0 {
		return 0, err
	}
	if strings.ContainsAny(number, "eE") {
		number = strconv.FormatFloat(f, 'f', -1, 64)
	}
	return time.ParseDuration(number + "s")
}
