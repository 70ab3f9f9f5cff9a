package table

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ekmcd/internal/engine"
	"ekmcd/internal/sensor"
)

// numbered repeats a format with each number from 0 to n-1.
func numbered(format string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func TestLimits(t *testing.T) {
	for _, e := range []example{
		{"most sensors", "", numbered("s%d,1,2\n", sensor.MaxCount), "<nil>"},
		{"too many sensors", "", numbered("s%d,1,2\n", sensor.MaxCount+1), "f.csv:100002: more than 100000 sensors"},
		{"longest id", "", strings.Repeat("x", MaxIDLength) + ",1,2\n", "<nil>"},
		{"too long an id", "", strings.Repeat("x", MaxIDLength+1) + ",1,2\n", "f.csv:2:…256"},
	} {
		s, err := newCSV("f.csv", []byte("id,lat,lon\n"+e.text), Options{})
		if err == nil {
			_, err = readSensors(s)
		}
		e.says(t, err)
	}

	rows := "time,a\n" + numbered("17672%05d,1\n", 300)
	for _, e := range []example{
		{"strays at both ends", "", rows + "100000000,1\n2871763200,1\n", "f.csv:302: 1973-03-03 is far"},
		{"a few strays", "", rows + numbered("287176320%d,1\n", 3), "f.csv:302: 2061-01-01 is far"},
		{"two campaigns", "", rows + numbered("16000%05d,1\n", 100), "<nil>"},
		{"too early a year", "", "time,a\n1709-12-31,1\n", "f.csv:2:…not a date"},
		{"too late a year", "", "time,a\n2230-01-01,1\n", "f.csv:2:…not a date"},
		{"value", "", "time,a\n2026-01-01,1e999\n", `f.csv:2: "1e999"`},
		{"header too low", "", strings.Repeat("title,\n", headRows) + cleanFile, "no header"},
	} {
		_, err := e.table(t)
		e.says(t, err)
	}
}

func TestTheLongestStepServesInTheFirstAndLastYears(t *testing.T) {
	for _, e := range []example{
		{"first", "", "time,a\n1710-01-01,1\n1711-01-02,\n", "<nil>"},
		{"last", "", "time,a\n2228-12-30,1\n2229-12-31,\n", "<nil>"},
		{"a day longer", "", "time,a\n2025-01-01,1\n2026-01-03,\n", "f.csv:3: most rows are over 366d apart"},
		{"longer than a Duration", "", "time,a\n1710-01-01,1\n2229-12-31,\n", "f.csv:3: most rows are over 366d apart"},
	} {
		table, err := e.table(t)
		if err != nil {
			t.Fatal(err)
		}
		g, err := table.Grid()
		e.says(t, err)
		if err != nil {
			continue
		}
		first, last := table.Span()
		if from, to := g.Start(g.Index(first)-engine.MaxLag), g.Start(g.Index(last)+engine.MaxLag+1); !from.Before(first) || !to.After(last) {
			t.Errorf("%s: the windows reach from %v to %v", e.name, from, to)
		}
		requireWritable(t, e, table)
	}
}

func TestAHugeFileIsRefusedUnread(t *testing.T) {
	path := filepath.Join(t.TempDir(), "sparse.csv")
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Truncate(path, MaxFileSize+1); err != nil {
		t.Fatal(err)
	}
	_, err := ReadReadings(path, Options{})
	example{want: "larger than 2 GiB"}.says(t, err)
}
