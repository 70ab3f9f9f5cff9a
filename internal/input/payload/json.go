package payload

import (
	"cmp"
	"encoding/json"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"ekmcd/internal/input/valuetext"
)

// A record is what an object and its envelopes say of a reading. Its other keys go to the message's notes.
type record struct {
	sensor, value, time string
	where               map[string]string // what is at each path of Options.Where
}

func (m *message) readJSON(data []byte) {
	if root, ok := m.parse(data); ok {
		m.readRecords(root, m.RecordsPath, record{})
	}
}

// readRecords reads the records at a path below an object, or below each object of an array. The objects on
// the way are their envelopes. An object that does not have the path is a record itself.
func (m *message) readRecords(value gjson.Result, path string, envelope record) {
	if value.IsArray() {
		if element, rest, ok := towards(value, path); ok {
			m.readRecords(element, rest, envelope)
			return
		}
	}
	outerNotes := len(m.notes)
	for object := range m.records(value) {
		r := m.readObject(object, envelope)
		if inner, rest, ok := towards(object, path); ok {
			m.readRecords(inner, rest, r)
		} else if maps.Equal(r.where, m.Where) {
			m.add(r.sensor, r.value, m.parseTime(r.time))
		}
		m.notes = m.notes[:outerNotes]
	}
}

// towards returns the member at which a path to records begins, and the rest of the path.
func towards(value gjson.Result, path string) (inner gjson.Result, rest string, found bool) {
	if path == "" {
		return inner, "", false
	}
	value.ForEach(func(key, member gjson.Result) bool {
		rest, found = below(path, keyName(key))
		if found {
			inner = unquoted(member)
			found = rest == "" || inner.IsArray()
			if !found && inner.IsObject() {
				_, _, found = towards(inner, rest)
			}
		}
		return !found
	})
	return inner, rest, found
}

// readObject returns what an object says. What it does not say, apart from the value, comes from its envelope.
func (m *message) readObject(object gjson.Result, envelope record) record {
	var own record
	m.readMembers(object, paths{m.SensorPath, m.ValuePath, m.TimePath}, &own)
	own.sensor, own.time = cmp.Or(own.sensor, envelope.sensor), cmp.Or(own.time, envelope.time)
	if len(m.Where) > 0 {
		own.where = map[string]string{}
		for path := range m.Where {
			own.where[path] = cmp.Or(text(lookup(object, path)), envelope.where[path])
		}
	}
	if m.Values.FlagColumn != "" {
		m.note(role{m.Values.FlagColumn, flagKey}, text(lookup(object, m.Values.FlagColumn)))
	}
	return own
}

// paths say where a record's parts are below some object. A part that is not below it has no path.
type paths struct{ sensor, value, time string }

// readMembers finds a record's parts in one pass, and notes the keys that stand beside them.
func (m *message) readMembers(object gjson.Result, p paths, r *record) {
	object.ForEach(func(key, member gjson.Result) bool {
		name := keyName(key)
		var inner paths
		var toSensor, toValue, toTime bool
		inner.sensor, toSensor = below(p.sensor, name)
		inner.value, toValue = below(p.value, name)
		inner.time, toTime = below(p.time, name)
		if name == p.sensor && toSensor {
			r.sensor = cmp.Or(r.sensor, sensorID(member))
		}
		if name == p.value && toValue {
			r.value = cmp.Or(r.value, text(member))
		}
		if name == p.time && toTime {
			r.time = cmp.Or(r.time, text(member))
		}
		if inner != (paths{}) {
			member = unquoted(member)
			if member.Type == gjson.JSON {
				m.readMembers(member, inner, r)
			}
		} else if !toSensor && !toValue && !toTime {
			m.noteMember(name, member)
		}
		return true
	})
}

// noteMember notes a member that is on none of the paths.
func (m *message) noteMember(key string, member gjson.Result) {
	r := m.keys.role(key, member.Type == gjson.String || member.Type == gjson.JSON)
	switch {
	case member.Type != gjson.JSON:
		m.note(r, text(member))
	case member.IsArray() && r.kind == flagKey:
		m.note(r, m.listedFlags(member))
	case member.IsObject() && !slices.Contains(m.IgnoreKeys, key):
		m.noteObject(key, r, member)
	}
}

// listedFlags joins those flags of an array that are not good, or returns the first if all are.
func (m *message) listedFlags(array gjson.Result) string {
	var flags []string
	array.ForEach(func(_, flag gjson.Result) bool {
		if flag.Type != gjson.JSON && m.Values.Quality(text(flag)) != valuetext.Good {
			flags = append(flags, text(flag))
		}
		return len(flags) < maxNotes
	})
	return cmp.Or(strings.Join(flags, " "), array.Get("0").Str)
}

// noteObject notes what an object beside the value says of it, as "parameter":{"name":"no2","units":"ppb"}
// and "attributes":{"unit":"°F"} do. Any other object may describe another value.
func (m *message) noteObject(key string, r role, object gjson.Result) {
	if r.kind == quantityKey || r.kind == unitKey {
		for _, inner := range []string{"symbol", "name", "code"} {
			if name := object.Get(inner).Str; name != "" {
				m.note(role{key + "." + inner, r.kind}, name) // the whole path, as where needs it
				break
			}
		}
	}
	if r.kind != quantityKey && key != "attributes" {
		return
	}
	object.ForEach(func(key, member gjson.Result) bool {
		if inner := m.keys.role(key.Str, member.Type == gjson.String); inner.kind == unitKey {
			m.note(inner, member.Str)
		}
		return true
	})
}

func sensorID(id gjson.Result) string {
	if id.Type == gjson.Number {
		return strings.TrimSuffix(id.Raw, ".0")
	}
	return id.Str
}

// notFinite finds what Python and C write for a value that JSON cannot hold.
var notFinite = regexp.MustCompile(`(?i)(":\s*)(-?(?:nan|inf|infinity))(\s*[,}])`)

func (m *message) parse(data []byte) (gjson.Result, bool) {
	root, ok := parseDocument(strings.TrimPrefix(string(data), "\ufeff"))
	if !ok {
		m.refuse(Malformed, "not JSON: %.40q", data)
	}
	return unquoted(root), ok
}

func parseDocument(document string) (gjson.Result, bool) {
	if !valid(document) {
		document = notFinite.ReplaceAllString(document, `$1"$2"$3`)
		if !valid(document) {
			return gjson.Result{}, false
		}
	}
	return gjson.Parse(document), true
}

// unquoted returns the object or array that a string holds as JSON. It returns any other value as it is.
func unquoted(value gjson.Result) gjson.Result {
	if content := strings.TrimSpace(value.Str); strings.HasPrefix(content, "{") || strings.HasPrefix(content, "[") {
		if inner, ok := parseDocument(content); ok {
			return inner
		}
	}
	return value
}

// valid refuses nesting beyond encoding/json's limit. The faster gjson has none, and would overflow the stack.
func valid(document string) bool {
	const maxDepth = 10_000
	if len(document) <= maxDepth {
		return gjson.Valid(document)
	}
	return json.Valid([]byte(document))
}

// records yields an object, or the objects of an array, and refuses anything else.
func (m *message) records(root gjson.Result) iter.Seq[gjson.Result] {
	return func(yield func(gjson.Result) bool) {
		visit := func(_, record gjson.Result) bool {
			record = unquoted(record)
			if record.IsObject() {
				return yield(record) && !m.full()
			}
			m.refuse(Malformed, "not a JSON object: %.40q", record.Raw)
			return !m.full()
		}
		if root.IsArray() {
			root.ForEach(visit)
		} else {
			visit(gjson.Result{}, root)
		}
	}
}

// lookup follows a path of keys and array indices joined by dots. Keys may hold dots themselves, and
// no character is special, so PMS5003.PM2.5 finds {"PMS5003":{"PM2.5":7}}.
func lookup(value gjson.Result, path string) (found gjson.Result) {
	value = unquoted(value)
	if value.Type != gjson.JSON {
		return found
	}
	value.ForEach(func(key, member gjson.Result) bool {
		if rest, ok := below(path, keyName(key)); ok && rest == "" {
			found = member
		} else if ok {
			found = lookup(member, rest)
		}
		return !found.Exists()
	})
	return found
}

// below reports whether a path begins with a key, and returns the rest of it.
func below(path, key string) (rest string, ok bool) {
	rest, ok = strings.CutPrefix(path, key)
	switch {
	case !ok || path == "":
		return "", false
	case rest == "":
		return "", true
	case rest[0] == '.':
		return rest[1:], true
	}
	return "", false
}

// keyName returns an object's key, or an array's index.
func keyName(key gjson.Result) string {
	if key.Type == gjson.Number {
		return strconv.Itoa(int(key.Num))
	}
	return key.Str
}

// text returns a string's content, a number's own digits, and "" for null.
func text(value gjson.Result) string {
	switch value.Type {
	case gjson.String:
		return value.Str
	case gjson.Null:
		return ""
	}
	return value.Raw
}
