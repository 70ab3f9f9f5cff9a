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
	for i, e := range readable {
		f.Add(uint8(i), e.text)
	}
	f.Add(uint8(0), "id,lat,lon,hidden\na,48°15'00N,3.5,x\n")
	f.Add(uint8(0), "id;x;y\na;439579,3;4475049\n")
	f.Add(uint8(7), ",A,time,007\n,0,7000000000,\n,0,1000000000,0")
	f.Fuzz(func(t *testing.T, n uint8, text string) {
		e := example{flags: readable[int(n)%len(readable)].flags, text: text}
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
		readings := slices.Collect(table.Readings())
		for i, r := range readings {
			if math.IsNaN(r.Value-r.Value) || i > 0 && r.Time.Before(readings[i-1].Time) {
				t.Errorf("not finite, or not in order: %v", readings)
			}
		}
		requireWritable(t, e, table)
	})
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
	if again, err := e.table(t); err == nil && len(again.entries) != len(table.entries) {
		t.Errorf("%s became %s", describe(table), describe(again))
	}
}
