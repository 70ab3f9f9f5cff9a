// Package payload turns messages into readings.
//
// The result depends on the subject, the data and the stored time alone, so a stream that is
// replayed gives the same readings.
package payload

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"ekmcd/imputer"
	"ekmcd/internal/angle"
	"ekmcd/internal/sensor"
)

// Limits on a message. Past them, all of it is refused.
const (
	MaxSize    = 8 << 20 // bytes
	MaxRecords = 100_000 // readings and refusals
)

// A Format is a kind of payload.
type Format string

// The formats.
const (
	JSON   Format = "json"
	Influx Format = "influx" // line protocol
	SenML  Format = "senml"  // RFC 8428, as JSON
	Value  Format = "value"  // a bare number
)

// Options say how a network's messages are read. The zero value reads the default JSON payload.
type Options struct {
	Format Format
	Zone   *time.Location // of times that carry no offset; nil: UTC

	// SensorToken takes the sensor from the subject: 1 is its first token, and -1 its last.
	SensorToken int

	SensorPath  string // JSON: a path; line protocol: a tag. Default "sensor".
	ValuePath   string // JSON: a path; line protocol: a field. Default "value". SenML: the end of the name.
	TimePath    string // JSON. Default "time".
	RecordsPath string // JSON: where a batch keeps its records

	// Where skips records that lack these values: at paths in JSON, and in line protocol as
	// tags or as "measurement".
	Where map[string]string

	Missing []string    // values that mean no reading
	Rule    sensor.Rule // a value that breaks it is refused, with the violation as the reason
	// Shared says that other networks read these messages too, so a record without this value is not refused.
	Shared bool
}

// A Reason is a short, stable name for why something was refused. It suits a metric's label.
type Reason string

// The reasons.
const (
	TooLarge  Reason = "too_large" // past MaxSize or MaxRecords
	Malformed Reason = "malformed" // not in the network's format
	NoSensor  Reason = "no_sensor"
	NoValue   Reason = "no_value" // absent, or a word for no reading
	BadValue  Reason = "bad_value"
	BadTime   Reason = "bad_time"
)

// A Refusal is a message, or a part of one, that gave no reading.
type Refusal struct {
	Reason Reason
	Detail string // one short line for a person
}

// A Decoder reads one network's messages. It is safe for concurrent use.
type Decoder struct{ options Options }

// NewDecoder returns a decoder with the defaults filled in.
func NewDecoder(o Options) *Decoder {
	o.Format, o.Zone = cmp.Or(o.Format, JSON), cmp.Or(o.Zone, time.UTC)
	o.SensorPath, o.TimePath = cmp.Or(o.SensorPath, "sensor"), cmp.Or(o.TimePath, "time")
	if o.Format != SenML {
		o.ValuePath = cmp.Or(o.ValuePath, "value")
	}
	if o.Format == Value {
		o.SensorToken = cmp.Or(o.SensorToken, -1)
	}
	return &Decoder{o}
}

// Sharing returns a decoder like d for messages that other networks read too.
func (d *Decoder) Sharing() *Decoder {
	o := d.options
	o.Shared = true
	return &Decoder{o}
}

// Unchecked returns a decoder like d that takes any number as a reading.
func (d *Decoder) Unchecked() *Decoder {
	o := d.options
	o.Missing, o.Rule = nil, sensor.Rule{}
	return &Decoder{o}
}

// ValuePath returns where a message has the value.
func (d *Decoder) ValuePath() string { return d.options.ValuePath }

// Decode returns the readings in a message, and a refusal for each part of it that gave none.
// A reading without a time takes the time at which the broker stored it.
func (d *Decoder) Decode(subject string, data []byte, stored time.Time) ([]sensor.Reading, []Refusal) {
	if len(data) > MaxSize {
		return nil, []Refusal{{TooLarge, fmt.Sprintf("%d bytes, of at most %d", len(data), MaxSize)}}
	}
	m := message{Options: &d.options, subject: subject, stored: stored.UTC()}
	switch m.Format {
	case JSON:
		m.readJSON(data)
	case Influx:
		m.readLines(data)
	case SenML:
		m.readSenML(data)
	case Value:
		m.add("", strings.Trim(string(data), "\" \t\r\n\x00"), timestamp{first: m.stored})
	}
	if m.full() {
		return nil, []Refusal{{TooLarge, fmt.Sprintf("more than %d records", MaxRecords)}}
	}
	m.resolveRepeatedHour()
	return m.readings, m.refusals
}

// A message collects what one payload gives.
type message struct {
	*Options
	subject string
	stored  time.Time

	readings  []sensor.Reading
	refusals  []Refusal
	ambiguous []ambiguousReading
}

func (m *message) full() bool { return len(m.readings)+len(m.refusals) > MaxRecords }

func (m *message) refuse(reason Reason, format string, args ...any) {
	m.refusals = append(m.refusals, Refusal{reason, fmt.Sprintf(format, args...)})
}

// add takes a record's sensor and value as text, and makes it a reading or a refusal.
func (m *message) add(id, value string, at timestamp) {
	if m.SensorToken != 0 {
		id = token(m.subject, m.SensorToken)
	}
	id = strings.TrimSpace(id)
	v, err := m.number(value)
	switch {
	case value == "" && m.Shared && m.Format != Value:
	case id == "" && m.SensorToken != 0:
		m.refuse(NoSensor, "subject %.80q has no token %d", m.subject, m.SensorToken)
	case id == "":
		m.refuse(NoSensor, "no sensor at %q", m.SensorPath)
	case value == "" && m.Format != Value:
		m.refuse(NoValue, "sensor %.80q: no value at %q", id, cmp.Or(m.ValuePath, "v"))
	case math.IsNaN(v) || err != nil && meansNoReading(value) || sensor.IsMissing(value, m.Missing):
		m.refuse(NoValue, "sensor %.80q: the value is %.40q", id, value)
	case err != nil || math.IsInf(v, 0):
		m.refuse(BadValue, "sensor %.80q: %.40q is not a finite number", id, value)
	case m.Rule.Check(v) != "":
		m.refuse(Reason(m.Rule.Check(v)), "sensor %.80q: %s", id, m.Rule.Explain(v))
	case at.problem != "":
		m.refuse(BadTime, "sensor %.80q: %s", id, at.problem)
	default:
		if !at.second.IsZero() {
			m.ambiguous = append(m.ambiguous, ambiguousReading{len(m.readings), at})
		}
		// Without the clone, the id would keep the whole payload in memory.
		m.readings = append(m.readings, sensor.Reading{Sensor: strings.Clone(id), Time: at.first, Value: v})
	}
}

// number reads a value, which for a direction may be a compass point.
func (m *message) number(value string) (float64, error) {
	v, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
	if err != nil && m.Rule.Kind == imputer.Direction {
		if degrees, ok := angle.Compass(value); ok {
			return degrees, nil
		}
	}
	return v, err
}

func meansNoReading(value string) bool {
	switch strings.ToLower(value) {
	case "", "null", "none", "unknown", "unavailable":
		return true
	}
	return false
}

// token returns a subject's nth token, counting from the end if n is negative, or "".
func token(subject string, n int) string {
	tokens := strings.Split(subject, ".")
	if n < 0 {
		n += len(tokens) + 1
	}
	if n < 1 || n > len(tokens) {
		return ""
	}
	return strings.ReplaceAll(tokens[n-1], "//", ".") // how NATS writes a dot in an MQTT topic
}

// SensorToken returns which token of a subject names the sensor, or 0 if none does.
func (d *Decoder) SensorToken() int { return d.options.SensorToken }

// SubjectSensor returns the sensor that a subject names.
func (d *Decoder) SubjectSensor(subject string) string { return token(subject, d.options.SensorToken) }
