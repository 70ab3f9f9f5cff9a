package payload

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	"ekmcd/internal/input/timetext"
)

// A folder of testdata holds options.json, a payload in each NAME.in, and in NAME.want its readings
// and then the reasons for its refusals.
type example struct {
	Options
	Timezone, Subject string
	Stored            time.Time

	name, want string
	data       []byte
}

func examples(t testing.TB) (all []example) {
	read := func(path string) []byte {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	inputs, _ := filepath.Glob("testdata/*/*.in")
	if len(inputs) == 0 {
		t.Fatal("no examples")
	}
	for _, input := range inputs {
		name := strings.TrimSuffix(input, ".in")
		e := example{name: name, data: read(input), want: string(read(name + ".want")), Timezone: "UTC", Stored: time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)}
		err := json.Unmarshal(read(filepath.Join(filepath.Dir(input), "options.json")), &e)
		if err == nil {
			e.Zone, err = timetext.Zone(e.Timezone)
		}
		if err != nil {
			t.Fatal(name, err)
		}
		all = append(all, e)
	}
	return all
}

func TestExamples(t *testing.T) {
	for _, e := range examples(t) {
		readings, refusals := NewDecoder(e.Options).Decode(e.Subject, e.data, e.Stored)
		var got strings.Builder
		for _, r := range readings {
			fmt.Fprintln(&got, r.Sensor, r.Time.Format(time.RFC3339Nano), r.Value)
		}
		for _, r := range refusals {
			fmt.Fprintln(&got, r.Reason)
		}
		if got.String() != e.want {
			t.Errorf("%s: got\n%swant\n%s%q", e.name, &got, e.want, refusals)
		}
	}
}

func TestLimits(t *testing.T) {
	for format, data := range map[Format]string{
		Value:  strings.Repeat("1", MaxSize+1),
		JSON:   "[" + strings.Repeat("{},", MaxRecords) + "{}]",
		Influx: strings.Repeat("m,sensor=a value=1\n", MaxRecords+1),
	} {
		readings, refusals := NewDecoder(Options{Format: format}).Decode("a", []byte(data), time.Now())
		if len(readings) > 0 || len(refusals) != 1 || refusals[0].Reason != TooLarge {
			t.Errorf("%s: %d readings and %d refusals", format, len(readings), len(refusals))
		}
	}
}

func TestTheLargestMessageIsRead(t *testing.T) {
	lines := strings.Repeat("m,sensor=a value=1\n", MaxRecords)
	data := lines + strings.Repeat("\n", MaxSize-len(lines))
	if readings, refusals := NewDecoder(Options{Format: Influx}).Decode("a", []byte(data), time.Now()); len(readings) != MaxRecords || len(refusals) > 0 {
		t.Errorf("%d readings and %d refusals", len(readings), len(refusals))
	}
}

func TestDeepNestingIsRefused(t *testing.T) {
	defer debug.SetMaxStack(debug.SetMaxStack(32 << 20))
	if _, refusals := NewDecoder(Options{}).Decode("a", []byte(strings.Repeat("[", MaxSize)), time.Now()); len(refusals) != 1 || refusals[0].Reason != Malformed {
		t.Errorf("got %v", refusals)
	}
}

func checkDetail(t *testing.T, r Refusal) {
	t.Helper()
	if r.Detail == "" || len(r.Detail) > 2000 || strings.ContainsAny(r.Detail, "\r\n") {
		t.Errorf("not one short line: %q", r.Detail)
	}
}

// FuzzDecode requires storable readings, short refusals, and the same result in a replay.
func FuzzDecode(f *testing.F) {
	all := examples(f)
	for i, e := range all {
		f.Add(uint8(i), e.data)
	}
	f.Fuzz(func(t *testing.T, n uint8, data []byte) {
		e := all[int(n)%len(all)]
		d := NewDecoder(e.Options)
		readings, refusals := d.Decode(e.Subject, data, e.Stored)
		for _, r := range refusals {
			checkDetail(t, r)
		}
		for _, r := range readings {
			if r.Sensor == "" || math.IsNaN(r.Value) || math.IsInf(r.Value, 0) || !time.Unix(0, r.Time.UnixNano()).Equal(r.Time) {
				t.Errorf("not a reading: %v", r)
			}
		}
		if again, _ := d.Decode(e.Subject, data, e.Stored); !reflect.DeepEqual(readings, again) {
			t.Errorf("%v, and then %v", readings, again)
		}
	})
}

func BenchmarkDefaultPayload(b *testing.B) {
	data, stored := []byte(`{"sensor":"station-17","time":"2026-01-01T00:00:00Z","value":21.4}`), time.Now()
	b.Run("Decode", func(b *testing.B) {
		for d := NewDecoder(Options{}); b.Loop(); {
			d.Decode("a", data, stored)
		}
	})
	b.Run("encoding/json", func(b *testing.B) {
		for b.Loop() {
			var r struct {
				Sensor string
				Time   time.Time
				Value  float64
			}
			if err := json.Unmarshal(data, &r); err != nil {
				b.Fatal(err)
			}
		}
	})
}
