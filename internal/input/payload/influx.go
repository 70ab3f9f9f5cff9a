package payload

import (
	"github.com/influxdata/line-protocol/v2/lineprotocol"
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
	for {
		key, value, err := line.NextTag()
		if err != nil {
			return err
		}
		if key == nil {
			break
		}
		tags[string(key)] = string(value)
	}
	for key, want := range m.Where {
		if tags[key] != want {
			return nil
		}
	}

	var value string
	for {
		key, _, field, err := line.NextFieldBytes() // without an integer's suffix or a string's quotes
		if err != nil {
			return err
		}
		if key == nil {
			break
		}
		if string(key) == m.ValuePath {
			value = string(field)
		}
	}
	stamp, err := line.TimeBytes()
	if err == nil {
		m.add(tags[m.SensorPath], value, m.parseTime(string(stamp)))
	}
	return err
}
