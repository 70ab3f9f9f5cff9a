package released

import (
	"bytes"
	"encoding"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"ekmcd/internal/stateformat"
	"ekmcd/storage"
)

// partTypes has the newest frozen type of each kind of part, by the start of its name.
var partTypes = map[string]reflect.Type{
	"stream":  reflect.TypeFor[stateformat.StreamV1](),
	"engine":  reflect.TypeFor[stateformat.EngineV2](),
	"window":  reflect.TypeFor[stateformat.WindowV1](),
	"closed":  reflect.TypeFor[stateformat.ClosedV1](),
	"history": reflect.TypeFor[stateformat.HistoryV1](),
	"recent":  reflect.TypeFor[stateformat.HistoryV1](),
	"survey":  reflect.TypeFor[stateformat.SurveyV2](),
	"model":   reflect.TypeFor[stateformat.ModelV2](),
	"blank":   reflect.TypeFor[stateformat.HistoryV1](),

	"lacking":  reflect.TypeFor[stateformat.HistoryV1](),
	"withheld": reflect.TypeFor[stateformat.HistoryV1](),
	"feeds":    reflect.TypeFor[stateformat.FeedsV1](),
	"backfill": reflect.TypeFor[stateformat.BackfillV1](),
	"refusals": reflect.TypeFor[stateformat.RefusalsV1](),
}

// firstTypes has the types of release 40eb015: of its parts, and of what is stored beside them or within one.
var firstTypes = map[string]reflect.Type{
	"stream":  reflect.TypeFor[stateformat.StreamV1](),
	"engine":  reflect.TypeFor[stateformat.EngineV1](),
	"window":  reflect.TypeFor[stateformat.WindowV1](),
	"closed":  reflect.TypeFor[stateformat.ClosedV1](),
	"history": reflect.TypeFor[stateformat.HistoryV1](),
	"recent":  reflect.TypeFor[stateformat.HistoryV1](),
	"survey":  reflect.TypeFor[stateformat.SurveyV1](),
	"model":   reflect.TypeFor[stateformat.ModelV1](),
	"blank":   reflect.TypeFor[stateformat.HistoryV1](),
	"monitor": reflect.TypeFor[stateformat.MonitorV1](),
	"file":    reflect.TypeFor[stateformat.FileV1](),
	"object":  reflect.TypeFor[stateformat.ObjectV1](),
	"record":  reflect.TypeFor[stateformat.ShardRecord](),
	"layout":  reflect.TypeFor[stateformat.LayoutCut](),
}

// laterTypes has those that have been released since.
var laterTypes = map[string]reflect.Type{
	"engine2":  reflect.TypeFor[stateformat.EngineV2](),
	"survey2":  reflect.TypeFor[stateformat.SurveyV2](),
	"model2":   reflect.TypeFor[stateformat.ModelV2](),
	"monitor2": reflect.TypeFor[stateformat.MonitorV2](),
	"feeds":    reflect.TypeFor[stateformat.FeedsV1](),
	"backfill": reflect.TypeFor[stateformat.BackfillV1](),
	"refusals": reflect.TypeFor[stateformat.RefusalsV1](),
}

func frozenTypes() map[string]reflect.Type {
	types := maps.Clone(firstTypes)
	maps.Copy(types, laterTypes)
	return types
}

func isFrozenStruct(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.PkgPath() == reflect.TypeFor[stateformat.Part]().PkgPath()
}

// eachLeaf calls visit for each value that a type holds, with the path of field names and containers that leads to it.
func eachLeaf(t reflect.Type, path string, visit func(path string, leaf reflect.Type), field func(owner reflect.Type, name string)) {
	switch {
	case reflect.PointerTo(t).Implements(reflect.TypeFor[gob.GobDecoder]()), reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.BinaryUnmarshaler]()):
		visit(path+" (encodes itself)", t)
	case t.Kind() == reflect.Pointer:
		eachLeaf(t.Elem(), path+"*", visit, field)
	case t.Kind() == reflect.Slice:
		eachLeaf(t.Elem(), path+"[]", visit, field)
	case t.Kind() == reflect.Array:
		eachLeaf(t.Elem(), fmt.Sprintf("%s[%d]", path, t.Len()), visit, field)
	case t.Kind() == reflect.Map:
		eachLeaf(t.Elem(), fmt.Sprintf("%s[%v]", path, t.Key().Kind()), visit, field)
	case isFrozenStruct(t):
		for f := range t.Fields() {
			field(t, f.Name)
			name := f.Name
			if tag, ok := f.Tag.Lookup("json"); ok {
				name = `"` + tag + `"`
			}
			eachLeaf(f.Type, path+"."+name, visit, field)
		}
	default:
		visit(path, t)
	}
}

// The fields are listed in their order, which the flat encoding depends on.
func TestTheFrozenTypesHaveNotChanged(t *testing.T) {
	var got []string
	types := frozenTypes()
	for _, name := range slices.Sorted(maps.Keys(types)) {
		eachLeaf(types[name], name, func(path string, leaf reflect.Type) {
			if pkg := leaf.PkgPath(); strings.HasPrefix(pkg, "ekmcd/") && pkg != "ekmcd/internal/stateformat" {
				t.Errorf("%s has the live type %v", path, leaf)
			}
			got = append(got, fmt.Sprintf("%s %v", path, leaf.Kind()))
		}, func(reflect.Type, string) {})
	}
	want, err := os.ReadFile("testdata/types.txt")
	check(t, err)
	if diff := cmp.Diff(strings.Split(strings.TrimSpace(string(want)), "\n"), got); diff != "" {
		t.Errorf("a released type must not change; add a type for the part's next version instead (-released +now):\n%s", diff)
	}
}

func TestEveryTypeOfTheFormatIsFrozen(t *testing.T) {
	frozen := map[string]bool{}
	for name, root := range frozenTypes() {
		frozen[root.Name()] = true
		eachLeaf(root, name, func(_ string, leaf reflect.Type) { frozen[leaf.Name()] = true }, func(owner reflect.Type, _ string) { frozen[owner.Name()] = true })
	}
	files, err := filepath.Glob("../../stateformat/*.go")
	check(t, err)
	versioned := regexp.MustCompile(`\b[A-Z]\w*V\d+\b`)
	var found int
	for _, path := range files {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		check(t, err)
		for node := range ast.Preorder(file) {
			if declared, ok := node.(*ast.TypeSpec); ok && versioned.MatchString(declared.Name.Name) {
				found++
				if !frozen[declared.Name.Name] {
					t.Errorf("%s is not in testdata/types.txt; add its part to laterTypes", declared.Name)
				}
			}
		}
	}
	if found < len(firstTypes) {
		t.Errorf("found only %d types", found)
	}
}

// coverage has each field that has been seen with a value other than zero, and each value of an enumeration.
type coverage map[string]bool

func (c coverage) note(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		c.note(v.Elem())
	case reflect.Slice, reflect.Array, reflect.Map:
		if kind := v.Type().Elem().Kind(); kind != reflect.Float32 && kind != reflect.Float64 && kind != reflect.Uint8 {
			for _, item := range v.Seq2() {
				c.note(item)
			}
		}
	case reflect.Struct:
		if !isFrozenStruct(v.Type()) {
			return
		}
		for field, value := range v.Fields() {
			if !value.IsZero() {
				c[v.Type().Name()+"."+field.Name] = true
			}
			if field.Name == "Role" || field.Name == "Verdict" {
				c[fmt.Sprint(field.Name, " ", value)] = true
			}
			c.note(value)
		}
	}
}

func (c coverage) noteJSON(t *testing.T, text []byte, into reflect.Type) {
	t.Helper()
	v, decoder := reflect.New(into), json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	check(t, decoder.Decode(v.Interface()))
	c.note(v)
}

func content(t *testing.T, p storage.Part) []byte {
	t.Helper()
	var data bytes.Buffer
	check(t, p.Write(&data))
	return data.Bytes()
}

// gobName matches the length and text of a name in gob's description of a type.
var gobName = regexp.MustCompile(`\x01([\x01-\x30])([A-Z]\w*)\x01`)

// gobFields counts the structs of a gob stream that have a field of each name. It leaves out the names of types.
func gobFields(stream []byte) map[string]int {
	fields := map[string]int{}
	for _, at := range gobName.FindAllSubmatchIndex(stream, -1) {
		// The description of a slice begins with 2 1, of a struct with 3 1, and of a type that encodes itself with 5 1 or 6 1.
		name, before := stream[at[4]:at[5]], stream[max(at[0]-2, 0):at[0]]
		ofType := slices.Contains([]string{"\x02\x01", "\x03\x01", "\x05\x01", "\x06\x01"}, string(before))
		if int(stream[at[2]]) == len(name) && !ofType {
			fields[string(name)]++
		}
	}
	return fields
}

func asGob(t *testing.T, parts []stateformat.Part) []byte {
	t.Helper()
	var stream bytes.Buffer
	for _, p := range parts {
		check(t, gob.NewEncoder(&stream).Encode(p))
	}
	return stream.Bytes()
}

var usedPrefix = regexp.MustCompile(`^used-\d+-`)

// decode returns the frozen value of a part, in its newest version.
func decode(t *testing.T, p storage.Part) stateformat.Part {
	t.Helper()
	kind, _, _ := strings.Cut(usedPrefix.ReplaceAllString(p.Name, ""), "-")
	if partTypes[kind] == nil {
		t.Fatalf("part %s has no frozen type", p.Name)
	}
	frozen := reflect.New(partTypes[kind]).Interface().(stateformat.Part)
	check(t, stateformat.Read(bytes.NewReader(content(t, p)), frozen))
	return frozen
}

// surviving returns what must survive loading and saving of a released part, and of any part within it.
func surviving(t *testing.T, frozen stateformat.Part) []stateformat.Part {
	t.Helper()
	if extended, ok := frozen.(*stateformat.EngineV2); ok { // saved again, it may gain the last readings that the history gives
		e := &extended.EngineV1
		maps.DeleteFunc(e.Blocks, func(_ string, blocks map[int64]uint64) bool { return len(blocks) == 0 }) // some histories are newer than the release
		var monitor stateformat.MonitorV2
		if len(e.State.Monitor) > 0 { // the release left out a monitor that had screened nothing
			check(t, stateformat.Read(bytes.NewReader(e.State.Monitor), &monitor))
		}
		e.State.Monitor = nil // its bytes depend on its encoding
		if len(monitor.MonitorV1) > 0 {
			e.State.Monitor = stateformat.Encoded("not empty")
		}
		return []stateformat.Part{e, &monitor}
	}
	return []stateformat.Part{frozen}
}

// sameBits compares long lists of numbers quickly, and takes NaN to equal itself.
var sameBits = cmp.Options{
	cmp.FilterValues(func(a, b []float32) bool { return len(a)+len(b) > 0 }, cmp.Comparer(func(a, b []float32) bool {
		return slices.EqualFunc(a, b, func(x, y float32) bool { return math.Float32bits(x) == math.Float32bits(y) })
	})),
	cmp.FilterValues(func(a, b []float64) bool { return len(a)+len(b) > 0 }, cmp.Comparer(func(a, b []float64) bool {
		return slices.EqualFunc(a, b, func(x, y float64) bool { return math.Float64bits(x) == math.Float64bits(y) })
	})),
	cmpopts.EquateNaNs(), cmpopts.EquateEmpty(),
}

// Every field is other than zero in some fixture, so a conversion that forgets one fails here.
func TestEverySavedFieldSurvivesLoadingAndSaving(t *testing.T) {
	covered := coverage{}
	for _, f := range fixtures(t) {
		c := f.load(t)
		again, err := f.restore(t, f.settings(), c.Open, nil).Checkpoint(t.Context())
		check(t, err)
		again = append(again, storage.Part{Name: "stream", Write: func(w io.Writer) error { return stateformat.Write(w, f.Stream) }})
		if len(again) != len(c.Parts()) {
			t.Errorf("%s: %d parts were saved as %d", f.name, len(c.Parts()), len(again))
		}
		for _, released := range c.Parts() {
			i := slices.IndexFunc(again, func(p storage.Part) bool { return p.Name == released.Name && p.Revision == released.Revision })
			if i < 0 {
				t.Fatalf("%s: part %s is lost, or has another revision", f.name, released.Name)
			}
			// Gob passes over a field that it does not know, so decoding cannot show that a frozen type lacks one.
			had, has := gobFields(content(t, released)), gobFields(asGob(t, surviving(t, decode(t, again[i]))))
			for field, n := range had {
				if has[field] < n {
					t.Errorf("%s: part %s has lost a field %s", f.name, released.Name, field)
				}
			}
			if len(had) == 0 && released.Name != "stream" {
				t.Errorf("%s: found no field in part %s", f.name, released.Name)
			}
			want := surviving(t, decode(t, released))
			if got := surviving(t, decode(t, again[i])); !cmp.Equal(want, got, sameBits) {
				t.Errorf("%s, part %s (-released +saved again):\n%s", f.name, released.Name, cmp.Diff(want, got, sameBits))
			}
			for _, frozen := range want {
				covered.note(reflect.ValueOf(frozen))
			}
		}
		manifest, err := os.ReadFile(filepath.Join(f.dir, "air.checkpoint", "manifest.json"))
		check(t, err)
		covered.noteJSON(t, manifest, reflect.TypeFor[map[string]stateformat.FileV1]())
	}
	noteCluster(t, covered)

	for name, frozen := range firstTypes {
		eachLeaf(frozen, name, func(string, reflect.Type) {}, func(owner reflect.Type, field string) {
			if !covered[owner.Name()+"."+field] {
				t.Errorf("%s.%s is zero in every fixture", owner.Name(), field)
			}
		})
	}
	for value := range 3 {
		if !covered[fmt.Sprint("Role ", value)] || !covered[fmt.Sprint("Verdict ", value)] {
			t.Errorf("no fixture has role %d, or none has verdict %[1]d", value)
		}
	}
}

func noteCluster(t *testing.T, covered coverage) {
	t.Helper()
	files := archive(t)
	for key, text := range bucket(t, files, "ekmcd_records") {
		if strings.HasPrefix(key, "layout.") {
			covered.noteJSON(t, text, reflect.TypeFor[[]stateformat.LayoutCut]())
		} else {
			covered.noteJSON(t, text, reflect.TypeFor[stateformat.ShardRecord]())
		}
	}
	for name, text := range bucket(t, files, "ekmcd_checkpoints") {
		if strings.Contains(name, "/manifest.") {
			covered.noteJSON(t, text, reflect.TypeFor[map[string]stateformat.ObjectV1]())
		}
	}
}
