package payload

import (
	"fmt"
	"time"

	"ekmcd/internal/sensor"
)

// A Feed reads one network's messages in their order. It refuses what shows only beside other readings:
// a second quantity, another unit or flag, or an error code. It is not safe for concurrent use.
type Feed struct {
	decoder     *Decoder
	thermometer bool   // the names say that the network measures a temperature
	quantity    string // the distinct quantity that the network is named after, if records are to be held to it

	network memory             // of all the sensors together
	flag    string             // the flag of unknown meaning that the first readings all had
	sensors map[string]*memory // of the listed sensors only, which bounds it

	clocks clockCheck
	spare  message // the last, whose lists the next one uses again
}

// A memory is what the earlier readings of a sensor, or of the network, were like.
type memory struct {
	unit       string // the first
	values     valueRange
	quantities []quantity // one for each key
}

// A label is the unit of a reading, its flag of unknown meaning, or a note that may name its quantity.
type label struct {
	reading int // its index in the message
	note
}

// NewFeed returns a feed that has seen no message. Readings of other sensors than these pass unchecked.
func NewFeed(d *Decoder, sensors []sensor.Sensor) *Feed {
	f := &Feed{decoder: d, thermometer: namesTemperature(&d.options), quantity: namedQuantity(&d.options), sensors: make(map[string]*memory, len(sensors))}
	for _, s := range sensors {
		f.sensors[s.ID] = new(memory)
	}
	return f
}

// Decode is [Decoder.Decode] for the feed's next message.
func (f *Feed) Decode(subject string, data []byte, stored time.Time) ([]sensor.Reading, []Refusal) {
	m := f.decoder.newMessage(subject, stored)
	m.notes, m.labels = f.spare.notes[:0], f.spare.labels[:0]
	m.read(data)
	f.clocks.finding = ""
	if f.sensors[m.newestLocal.Sensor] != nil {
		f.clocks.observe(m.newestLocal, m.stored)
	}
	f.compare(&m)
	f.spare.notes, f.spare.labels = m.notes, m.labels
	return m.readings, m.refusals
}

// addLabels keeps what is to be compared of the record that becomes the next reading.
func (m *message) addLabels(unit string) {
	if unit != "" {
		m.labels = append(m.labels, label{len(m.readings), note{role{kind: unitKey}, unit}})
	}
	if flag := m.unknownFlag(); flag.value != "" {
		m.labels = append(m.labels, label{len(m.readings), flag})
	}
	for i, n := range m.notes {
		if (n.kind == quantityKey || n.kind == nameKey) && !m.overridden(i) {
			m.labels = append(m.labels, label{len(m.readings), n})
		}
	}
}

// A comparison is one message on its way through a feed's checks.
type comparison struct {
	*Feed
	*message
	refused map[int]bool // by the reading's index
}

// compare refuses the readings of a message that do not fit the others, and remembers the rest.
func (f *Feed) compare(m *message) {
	c := comparison{Feed: f, message: m}
	c.checkQuantities()
	c.checkUnits()
	c.checkFlags()
	c.checkCodes()
	if len(c.refused) == 0 {
		return
	}
	var kept []sensor.Reading
	for i, r := range m.readings {
		if !c.refused[i] {
			kept = append(kept, r)
		}
	}
	m.readings = kept
}

// memoryOf returns the memory of a reading's sensor, or nil if the reading is not to be checked, or not any further.
func (c *comparison) memoryOf(reading int) *memory {
	if c.refused[reading] {
		return nil
	}
	return c.sensors[c.readings[reading].Sensor]
}

func (c *comparison) refuseReading(reading int, reason Reason, cause string) {
	if c.refused == nil {
		c.refused = map[int]bool{}
	}
	id := c.readings[reading].Sensor
	c.refused[reading] = true
	c.refusals = append(c.refusals, Refusal{reason, fmt.Sprintf("sensor %.80q: %s", id, cause), id, c.readings[reading].Time})
}
