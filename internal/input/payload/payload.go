// Package payload turns messages into readings.
//
// A [Decoder] reads a message on its own. A [Feed] also compares it with the messages before it, and its memory
// is saved in the checkpoint. Neither reads a clock, so a stream that is replayed gives the same readings.
package payload

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"ekmcd/internal/input/valuetext"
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

	RequireTime bool          // a record without a time is refused
	Early       time.Duration // added to each reading's time
	IgnoreKeys  []string      // keys that say nothing of the value, whatever their names suggest; "subject" is the subject
	// Values.FlagColumn is a path in JSON, and a tag or a field in line protocol.
	Values valuetext.Options

	// Network, Subjects and Step are those of the network, for a [Feed]. They may be left out.
	Network  string
	Subjects []string
	Step     time.Duration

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
	NoTime    Reason = "no_time" // see Options.RequireTime

	Flagged       Reason = "flagged"      // by a quality flag
	BeyondLimit   Reason = "beyond_limit" // such as <0.5
	ErrorCode     Reason = "error_code"
	OtherUnit     Reason = "other_unit"
	OtherQuantity Reason = "other_quantity" // perhaps: the sensor sends several, and nothing says which to take
)

// A Refusal is a message, or a part of one, that gave no reading.
type Refusal struct {
	Reason Reason
	Detail string    // one short line for a person
	Sensor string    // set if it takes this sensor's earlier messages to see the cause
	Time   time.Time // of the reading, if Sensor is set
}

// A Decoder reads one network's messages. It is safe for concurrent use.
type Decoder struct {
	options Options
	keys    *keyRoles
}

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
	return &Decoder{o, newKeyRoles(o)}
}

// Sharing returns a decoder like d for messages that other networks read too.
func (d *Decoder) Sharing() *Decoder {
	o := d.options
	o.Shared = true
	return NewDecoder(o)
}

// Unchecked returns a decoder like d that takes any number as a reading.
func (d *Decoder) Unchecked() *Decoder {
	o := d.options
	o.Missing, o.Rule, o.Early = nil, sensor.Rule{}, 0
	return NewDecoder(o)
}

// ValuePath returns where a message has the value.
func (d *Decoder) ValuePath() string { return d.options.ValuePath }

// Decode returns the readings in a message, and a refusal for each part of it that gave none.
// A reading without a time takes the time at which the broker stored it.
func (d *Decoder) Decode(subject string, data []byte, stored time.Time) ([]sensor.Reading, []Refusal) {
	m := d.newMessage(subject, stored)
	m.read(data)
	return m.readings, m.refusals
}

// A message collects what one payload gives.
type message struct {
	*Options
	keys    *keyRoles
	subject string
	stored  time.Time

	notes []note // of the record being read, after those of its envelopes

	readings    []sensor.Reading
	refusals    []Refusal
	labels      []label // in the order of the readings
	ambiguous   []ambiguousReading
	newestLocal sensor.Reading // of those whose time has no offset
}

func (d *Decoder) newMessage(subject string, stored time.Time) message {
	return message{Options: &d.options, keys: d.keys, subject: subject, stored: stored.UTC()}
}

func (m *message) read(data []byte) {
	if len(data) > MaxSize {
		m.refuse(TooLarge, "%d bytes, of at most %d", len(data), MaxSize)
		return
	}
	switch m.Format {
	case JSON:
		m.readJSON(data)
	case Influx:
		m.readLines(data)
	case SenML:
		m.readSenML(data)
	case Value:
		m.add("", strings.Trim(string(data), "\" \t\r\n\x00"), m.arrival())
	}
	if m.full() {
		m.dropReadings()
		m.refusals = nil
		m.refuse(TooLarge, "more than %d records", MaxRecords)
	}
	m.resolveRepeatedHour()
	for i := range m.readings {
		m.readings[i].Time = m.readings[i].Time.Add(m.Early)
	}
}

func (m *message) full() bool { return len(m.readings)+len(m.refusals) > MaxRecords }

func (m *message) dropReadings() { m.readings, m.labels, m.ambiguous = nil, nil, nil }

func (m *message) refuse(reason Reason, format string, args ...any) {
	m.refusals = append(m.refusals, Refusal{Reason: reason, Detail: fmt.Sprintf(format, args...)})
}

// add takes a record's sensor and value as text, and makes it a reading or a refusal. The record's other keys are in m.notes.
func (m *message) add(id, value string, at timestamp) {
	if m.SensorToken != 0 {
		id = token(m.subject, m.SensorToken)
	}
	id = strings.TrimSpace(id)
	v, unit, reason, cause := m.readValue(value)
	switch {
	case value == "" && m.Shared && m.Format != Value:
	case id == "" && m.SensorToken != 0:
		m.refuse(NoSensor, "subject %.80q has no token %d", m.subject, m.SensorToken)
	case id == "":
		m.refuse(NoSensor, "no sensor at %q", m.SensorPath)
	case value == "" && m.Format != Value:
		m.refuse(NoValue, "sensor %.80q: no value at %q", id, cmp.Or(m.ValuePath, "v"))
	case reason != "":
		m.refuse(reason, "sensor %.80q: %s", id, cause)
	case at.problem != "":
		m.refuse(BadTime, "sensor %.80q: %s", id, at.problem)
	case at.fromArrival && m.RequireTime:
		m.refuse(NoTime, "sensor %.80q: the record has no time of its own, and require_time is set", id)
	default:
		// Without the clone, the id would keep the whole payload in memory.
		r := sensor.Reading{Sensor: strings.Clone(id), Time: at.first, Value: v}
		if !at.second.IsZero() {
			m.ambiguous = append(m.ambiguous, ambiguousReading{len(m.readings), at})
		} else if at.local && r.Time.After(m.newestLocal.Time) {
			m.newestLocal = r
		}
		m.addLabels(unit)
		m.readings = append(m.readings, r)
	}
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
