package table

import (
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"ekmcd/internal/sensor"
	"ekmcd/window"
)

// FuzzTable reads a text as a sensor list and as readings. Each is refused by name, or is sound.
func FuzzTable(f *testing.F) {
	examples := slices.Concat(readable, containers)
	for i, e := range examples {
		f.Add(uint8(i), e.text)
	}
	f.Add(uint8(0), "id,lat,lon,hidden\na,48°15'00N,3.5,x\n")
	f.Add(uint8(0), "id;x;y\na;439579,3;4475049\n")
	f.Add(uint8(7), ",A,time,007\n,0,7000000000,\n,0,1000000000,0")
	f.Fuzz(func(t *testing.T, n uint8, text string) {
		e := example{flags: examples[int(n)%len(examples)].flags, text: text}
		if s, err := e.csvFile(t); err == nil {
			sensors, _ := readSensors(s)
			requirePlaced(t, sensors)
		}
		table, err := e.table(t)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "f.csv:") {
				t.Errorf("the file is not named: %v", err)
			}
			return
		}
		requireOrdered(t, table)
		requireWritable(t, e, table)
	})
}

// FuzzSensorList reads GeoJSON and the other forms of a list. Each is refused by name, or is sound.
func FuzzSensorList(f *testing.F) {
	for i, e := range lists {
		f.Add(uint8(i), e.text)
	}
	f.Fuzz(func(t *testing.T, n uint8, text string) {
		var sensors []sensor.Sensor
		s, err := example{flags: lists[int(n)%len(lists)].flags, text: text}.csvFile(t)
		if err == nil {
			sensors, err = readSensors(s)
		}
		if err != nil && !strings.HasPrefix(err.Error(), "f.csv:") {
			t.Errorf("the file is not named: %v", err)
		}
		requirePlaced(t, sensors)
		SensorWarnings("f.csv", sensors)
	})
}

// FuzzGzip requires that gzip changes neither a table nor its error, and that a file which is cut short is never read.
func FuzzGzip(f *testing.F) {
	f.Add(cleanFile, uint(20))
	f.Add(utf16File, uint(70))
	f.Fuzz(func(t *testing.T, text string, cut uint) {
		result := func(text string) string {
			table, err := example{text: text}.table(t)
			if err != nil {
				return err.Error()
			}
			return describe(table)
		}
		packed := gzipped(text)
		if got, want := result(packed), result(text); got != want && !strings.HasPrefix(text, gzipSignature) {
			t.Errorf("got %s, but without gzip %s", got, want)
		}
		if _, err := (example{text: packed[:cut%uint(len(packed))]}).table(t); err == nil {
			t.Error("a part of the file was read")
		}
	})
}

// FuzzSeveralFiles reads a table in several files, with ids that are padded, in several columns or in a file's name.
func FuzzSeveralFiles(f *testing.F) {
	for i, e := range several {
		f.Add(uint8(i), e.text)
	}
	f.Fuzz(func(t *testing.T, n uint8, text string) {
		table, err := example{flags: several[int(n)%len(several)].flags, text: text}.files(t, severalIDs...)
		if err != nil {
			return
		}
		requireOrdered(t, table)
		table.DropDoubtful()
		if err := table.WriteWide(io.Discard, window.Grid{Step: 1}, nil, false); err != nil {
			t.Error(err)
		}
	})
}

// requireOrdered requires finite readings of listed sensors, in time order, and one for each sensor and time.
func requireOrdered(t *testing.T, table *Table) {
	readings, seen := slices.Collect(table.Readings()), map[sensor.Reading]bool{}
	for i, r := range readings {
		cell := sensor.Reading{Sensor: r.Sensor, Time: r.Time}
		if math.IsNaN(r.Value-r.Value) || i > 0 && r.Time.Before(readings[i-1].Time) || seen[cell] || table.sensorIndex.exact[r.Sensor] == "" {
			t.Errorf("not finite, not in order, repeated or not listed: %v", readings)
		}
		seen[cell] = true
	}
}

func requirePlaced(t *testing.T, sensors []sensor.Sensor) {
	seen := map[string]bool{"": true}
	for _, s := range sensors {
		if seen[s.ID] || math.IsNaN(s.X-s.X+s.Y-s.Y) || s.Geographic && math.Abs(s.Y) > 90 {
			t.Errorf("not a new sensor with a place: %+v", s)
		}
		seen[s.ID] = true
	}
}

// requireWritable requires that a table can be written, and is not then read as another.
func requireWritable(t *testing.T, e example, table *Table) {
	if g, err := table.Grid(); err == nil && table.CheckSpan(g) == nil {
		if err := table.WriteWide(io.Discard, g, nil, true); err != nil {
			t.Fatal(err)
		}
	}
	var out strings.Builder
	if err := table.WriteWide(&out, window.Grid{Step: 1}, nil, false); err != nil {
		t.Fatal(err)
	}
	e.text = out.String()
	if table.long() {
		e.flags = ""
	}
	if again, err := e.table(t); err == nil && again.entries.len() != table.entries.len() {
		t.Errorf("%s became %s", describe(table), describe(again))
	}
}
