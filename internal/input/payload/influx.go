package payload

import (
	"github.com/influxdata/line-protocol/v2/lineprotocol"

	"ekmcd/internal/input/valuetext"
)

func (m *message) readLines(data []byte) {
	lines := lineprotocol.NewDecoderWithBytes(data)
	for lines.Next() && !m.full() {
		if err := m.readLine(lines); err != nil {
			m.refuse(Malformed, "%.160v", err)
		}
	}
}

func (m *message) readLine(line *lineprotocol.Decoder) error {
	measurement, err := line.Measurement()
	if err != nil {
		return err
	}
	tags := map[string]string{"measurement": string(measurement)}
	m.notes = m.notes[:0]
	m.note(role{"measurement", quantityKey}, tags["measurement"])
	for {
		key, value, err := line.NextTag()
		if err != nil {
			return err
		}
		if key == nil {
			break
		}
		tags[string(key)] = string(value)
		if string(key) != m.SensorPath {
			m.noteField(key, value, true)
		}
	}
	for key, want := range m.Where {
		if tags[key] != want {
			return nil
		}
	}

	var value string
	for {
		key, kind, field, err := line.NextFieldBytes() // without an integer's suffix or a string's quotes
		if err != nil {
			return err
		}
		if key == nil {
			break
		}
		if string(key) == m.ValuePath {
			value = string(field)
		} else {
			m.noteField(key, field, kind == lineprotocol.String)
		}
	}
	stamp, err := line.TimeBytes()
	if err == nil {
		m.add(tags[m.SensorPath], value, m.parseTime(string(stamp)))
	}
	return err
}

// noteField notes a tag or a field, and copies only one that has a role.
func (m *message) noteField(key, value []byte, isText bool) {
	if m.Values.FlagColumn != "" && string(key) == m.Values.FlagColumn {
		m.note(role{m.Values.FlagColumn, flagKey}, string(value))
	} else if r := m.keys.role(string(key), isText); r.kind != otherKey || isText && valuetext.QuantityCalled(string(value)) != "" {
		m.note(r, string(value))
	}
}
