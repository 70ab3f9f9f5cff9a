package payload

import (
	"encoding/json"
	"iter"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

func (m *message) readJSON(data []byte) {
	root, ok := m.parse(data)
	if !ok {
		return
	}
	if m.RecordsPath != "" {
		if batch := lookup(root, m.RecordsPath); batch.Exists() {
			root = batch
		}
	}
	for record := range m.records(root) {
		if !m.wanted(record) {
			continue
		}
		var sensor string
		if id := lookup(record, m.SensorPath); id.Type == gjson.String {
			sensor = id.Str
		} else if id.Type == gjson.Number {
			sensor = strings.TrimSuffix(id.Raw, ".0")
		}
		m.add(sensor, text(lookup(record, m.ValuePath)), m.parseTime(text(lookup(record, m.TimePath))))
	}
}

func (m *message) wanted(record gjson.Result) bool {
	for path, want := range m.Where {
		if text(lookup(record, path)) != want {
			return false
		}
	}
	return true
}

// notFinite finds what Python and C write for a value that JSON cannot hold.
var notFinite = regexp.MustCompile(`(?i)(":\s*)(-?(?:nan|inf|infinity))(\s*[,}])`)

func (m *message) parse(data []byte) (gjson.Result, bool) {
	document := strings.TrimPrefix(string(data), "\ufeff")
	if !valid(document) {
		document = notFinite.ReplaceAllString(document, `$1"$2"$3`)
		if !valid(document) {
			m.refuse(Malformed, "not JSON: %.40q", data)
			return gjson.Result{}, false
		}
	}
	return gjson.Parse(document), true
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
	if value.Type != gjson.JSON {
		return found
	}
	value.ForEach(func(key, member gjson.Result) bool {
		name := key.Str
		if key.Type == gjson.Number {
			name = strconv.Itoa(int(key.Num))
		}
		if rest, ok := strings.CutPrefix(path, name); ok && rest == "" {
			found = member
		} else if ok && rest[0] == '.' {
			found = lookup(member, rest[1:])
		}
		return !found.Exists()
	})
	return found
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
