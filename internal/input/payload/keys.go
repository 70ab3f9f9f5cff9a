package payload

import (
	"slices"
	"strings"
	"sync"

	"ekmcd/internal/input/valuetext"
)

const (
	// maxKnownKeys bounds the cache of roles. A device has tens of keys, unless it uses times or ids as keys.
	maxKnownKeys = 1024
	// maxNotes bounds the work for each record. A real one has a few flags, a unit and a quantity.
	maxNotes = 16
	// maxNoteLength bounds the keys and values that are compared and remembered. Real ones are a few words.
	maxNoteLength = 100
)

// A keyKind is what a key beside a value says of that value.
type keyKind int

const (
	otherKey keyKind = iota
	flagKey
	unitKey
	quantityKey
	nameKey // free text, of which only the usual names of quantities count
)

// A role is a key that has been recognised.
type role struct {
	key  string
	kind keyKind
}

// A note is a recognised key of a record, with its value.
type note struct {
	role
	value string
}

// note adds to the notes of the record that is being read.
func (m *message) note(r role, value string) {
	if r.kind == otherKey && r.key != "" && !m.keys.namedValue && valuetext.QuantityCalled(value) != "" {
		r.kind = nameKey // whatever the key, as in "what":"humidity"
	}
	if r.kind == otherKey || len(m.notes) == maxNotes || slices.Contains(m.IgnoreKeys, r.key) {
		return
	}
	if r.kind == nameKey {
		value = valuetext.QuantitiesIn(value)
	}
	value = strings.TrimSpace(value)
	if value != "" && (r.kind != quantityKey || !isOccasion(value)) {
		m.notes = append(m.notes, note{r, value[:min(len(value), maxNoteLength)]})
	}
}

// overridden reports whether the record has a note of its own in place of this one of its envelope.
func (m *message) overridden(i int) bool {
	return slices.ContainsFunc(m.notes[i+1:], func(later note) bool { return later.key == m.notes[i].key })
}

// keyRoles recognises keys by their names. That takes longer than reading a message, so it keeps its answers.
type keyRoles struct {
	valueKey   string // the last key of the value's path
	namedValue bool   // that key names a quantity, so a "type" or a subject does not
	findsFlags bool
	// subjectStart is what every subject begins with, and so tells no quantities apart.
	subjectStart string

	mu    sync.RWMutex
	known map[string]role
}

func newKeyRoles(o Options) *keyRoles {
	k := &keyRoles{
		valueKey:   o.ValuePath[strings.LastIndexByte(o.ValuePath, '.')+1:],
		namedValue: valuetext.QuantitiesIn(o.ValuePath) != "", findsFlags: o.Values.FlagColumn == "", known: map[string]role{},
	}
	if len(o.Subjects) == 1 {
		k.subjectStart, _, _ = strings.Cut(strings.TrimSuffix(o.Subjects[0], ">"), "*")
	}
	return k
}

// role returns the role of a key whose value is text, or else a number or a boolean.
func (k *keyRoles) role(key string, isText bool) role {
	k.mu.RLock()
	r, ok := k.known[key]
	k.mu.RUnlock()
	if !ok && len(key) <= maxNoteLength {
		r.key = strings.Clone(key)
		r.kind = k.kindOf(r.key)
		k.mu.Lock()
		if len(k.known) >= maxKnownKeys {
			clear(k.known)
		}
		k.known[r.key] = r
		k.mu.Unlock()
	}
	if !isText && r.kind != flagKey && (r.kind != quantityKey || !mayBeNumbered(r.key)) {
		return role{}
	}
	return r
}

func (k *keyRoles) kindOf(key string) keyKind {
	switch {
	case k.findsFlags && (valuetext.IsFlagName(key) || valuetext.IsFlagNameOf(key, k.valueKey)):
		return flagKey
	case valuetext.IsUnitName(key) || valuetext.IsUnitNameOf(key, k.valueKey):
		return unitKey
	case valuetext.IsQuantityName(key) || valuetext.MayBeQuantityName(key) && !k.namedValue:
		return quantityKey
	case !k.namedValue && slices.Contains([]string{"name", "label", "topic"}, strings.ToLower(key)):
		return nameKey
	}
	return otherKey
}

// mayBeNumbered reports whether a number at this key stands for a quantity. At "channel" or "measurement"
// it is more often a radio's channel or a count.
func mayBeNumbered(key string) bool {
	return slices.ContainsFunc([]string{"param", "variable", "type"}, func(start string) bool {
		return len(key) >= len(start) && strings.EqualFold(key[:len(start)], start)
	})
}

// occasions say why a message was sent. A "type" holds one of these about as often as a quantity.
var occasions = strings.Fields("periodic scheduled interval regular alarm alert event change changed trigger triggered threshold heartbeat " +
	"keepalive boot startup manual auto poll live realtime backlog buffered history retry uplink report update telemetry reading data")

func isOccasion(text string) bool {
	return slices.ContainsFunc(occasions, func(word string) bool { return len(word) == len(text) && strings.EqualFold(word, text) })
}
