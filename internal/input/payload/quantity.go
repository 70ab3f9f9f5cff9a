package payload

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"ekmcd/internal/input/valuetext"
)

const (
	// mixedFor is how long a sensor counts as sending a quantity after it last did, or two steps if that is longer.
	// It covers a daily battery report, and lets a sensor return whose "type" has changed for good.
	mixedFor = 25 * time.Hour
	// subjectKey stands for the subject among the keys that name a quantity.
	subjectKey = "subject"
)

// subjectQuantity returns the part of the subject that names a quantity: its usual names or, for a bare value,
// whatever follows the sensor.
func (m *message) subjectQuantity() string {
	if m.keys.namedValue || slices.Contains(m.IgnoreKeys, subjectKey) {
		return ""
	}
	if m.Format == Value {
		rest, place := m.subject, m.SensorToken
		if place < 0 {
			place += strings.Count(m.subject, ".") + 2
		}
		for range place {
			_, rest, _ = strings.Cut(rest, ".")
		}
		if rest != "" {
			return rest[:min(len(rest), maxNoteLength)]
		}
	}
	return valuetext.QuantitiesIn(strings.TrimPrefix(m.subject, m.keys.subjectStart))
}

// A quantity is the last two values that a sensor's records had at one key.
type quantity struct {
	key             string
	last, other     string
	lastAt, otherAt time.Time // when a message with each was last stored
}

// quantityAt returns what is remembered of a key, or nil if there are too many keys.
func (s *memory) quantityAt(key string) *quantity {
	for i := range s.quantities {
		if s.quantities[i].key == key {
			return &s.quantities[i]
		}
	}
	if len(s.quantities) >= maxNotes {
		return nil
	}
	s.quantities = append(s.quantities, quantity{key: key})
	return &s.quantities[len(s.quantities)-1]
}

// quantityLabels yields each label that may name a reading's quantity, with what its sensor has had at that key.
func (c *comparison) quantityLabels(ofSubject string) iter.Seq2[label, *quantity] {
	return func(yield func(label, *quantity) bool) {
		visit := func(l label) bool {
			s := c.memoryOf(l.reading)
			if s == nil || l.kind != quantityKey && l.kind != nameKey {
				return true
			}
			q := s.quantityAt(l.key)
			return q == nil || yield(l, q)
		}
		for _, l := range c.labels {
			if !visit(l) {
				return
			}
		}
		for i := range c.readings {
			if ofSubject == "" || !visit(label{i, note{role{subjectKey, quantityKey}, ofSubject}}) {
				return
			}
		}
	}
}

// checkQuantities refuses the readings of a sensor that sends several quantities, since nothing says which is the network's.
func (c *comparison) checkQuantities() {
	ofSubject := c.subjectQuantity()
	if ofSubject == "" && len(c.labels) == 0 {
		return
	}
	c.checkNamedQuantity(ofSubject)
	for l, q := range c.quantityLabels(ofSubject) {
		if !strings.EqualFold(l.value, q.last) {
			q.other, q.otherAt, q.last = q.last, q.lastAt, strings.Clone(l.value)
		}
		q.lastAt = c.stored
	}
	for l, q := range c.quantityLabels(ofSubject) {
		if q.other == "" || c.stored.Sub(q.otherAt) > max(mixedFor, 2*c.Step) {
			continue
		}
		c.refuseReading(l.reading, OtherQuantity, fmt.Sprintf("its readings have both %.40q and %.40q in %.40q; %s", q.other, q.last, l.key, c.advice(l.key)))
	}
}

// namedQuantity returns the distinct quantity in a network's name, unless its keys choose the quantity themselves.
func namedQuantity(o *Options) string {
	if len(o.Where) > 0 || o.ValuePath != "" && o.ValuePath != "value" {
		return ""
	}
	return valuetext.DistinctQuantity(o.Network)
}

// checkNamedQuantity refuses a reading that is plainly of another quantity than the network is named after, even if
// it is its sensor's first. A word in the sensor's id or name, or in the network's subjects, does not show that.
func (c *comparison) checkNamedQuantity(ofSubject string) {
	if c.quantity == "" {
		return
	}
	var others []label
	own := map[int]bool{}
	for l := range c.quantityLabels(ofSubject) {
		switch named := valuetext.DistinctQuantity(l.value); {
		case named == c.quantity:
			own[l.reading] = true
		case named == "" || l.kind == nameKey:
		case l.key != subjectKey || !strings.Contains(c.readings[l.reading].Sensor+" "+strings.Join(c.Subjects, " "), l.value):
			others = append(others, l)
		}
	}
	for _, l := range others {
		if !own[l.reading] && !c.refused[l.reading] {
			c.refuseReading(l.reading, OtherQuantity, fmt.Sprintf("%.40q is %.40q, and the network is %q; %s", l.key, l.value, c.Network, c.advice(l.key)))
		}
	}
}

// advice names the options that settle what a key says of the quantity.
func (m *message) advice(key string) string {
	option := "where"
	if key == subjectKey {
		option = "subjects"
	} else if m.Format == SenML {
		option = "value_path"
	}
	return fmt.Sprintf("choose one quantity with %s or, if it names none, put %.40q in ignore_keys", option, key)
}
