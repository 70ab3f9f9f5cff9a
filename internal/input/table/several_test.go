package table

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"ekmcd/window"
)

// files reads the example as several files, each a line "> name" and its text, with a list of sensors.
func (e example) files(t testing.TB, ids ...string) (*Table, error) {
	options, err := example{flags: e.flags, text: "x"}.csvFile(t, ids...)
	if err != nil {
		t.Fatal(err)
	}
	var parts []*Table
	for file := range strings.SplitSeq(strings.TrimPrefix(e.text, "> "), "\n> ") {
		name, text, _ := strings.Cut(file, "\n")
		s, err := newCSV(name, []byte(text), options.Options)
		if err != nil {
			return nil, err
		}
		part, err := readReadings(s)
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	return join(parts)
}

var severalIDs = []string{"a", "a_2", "007", "12", "#1", "05", "5", "8-01", "9_02"}

const (
	january    = "> jan.csv\ntime,a,007\n2026-01-30,1,\n2026-01-31,2,3\n"
	threeDays  = "01-30T00:00 a=1, 01-31T00:00 a=2, 01-31T00:00 007=3, 02-01T00:00 007=4.5"
	oneReading = "\ntime,level\n2026-01-31,1\n"
)

var several = []example{
	{"months in any order and form", "", "> feb.csv\nsensor;date;value\n007;2026-02-01;4,5\n" + january, threeDays},
	{"an overlap that agrees", "", january + "> feb.csv\ntime,007,a\n2026-01-31,3,\n2026-02-01,4.5,\n", threeDays},
	{"an overlap that conflicts", "", january + "> feb.csv\ntime,a\n2026-01-31,9\n", "feb.csv:2:…9 at 2026-01-31…2 at jan.csv:3…--keep-last"},
	{"the later file wins", "--keep-last", "> feb.csv\ntime,a,007\n2026-01-31,,9\n2026-02-01,,4.5\n" + january, threeDays},
	{"a stray file", "", january + "> feb.csv\ntime,a\n2026-02-01,1\n> x.csv\n\ntime,a\n2062-02-02,1\n", "x.csv:3:…far"},

	{"a unit for each file", "", "> 1\ntime,a\n2026-01-31,4 °C\n> 2\ntime,a\n2026-02-01,40 °F\n", `2:2: the unit is "°F", but "°C" at 1:2…--unit`},
	{"a quantity for each file", "", "> 1\ndate,id,parameter,value\n2026-01-31,a,o3,4\n> 2\nparameter,date,id,value\nno2,2026-02-01,a,5\n", `2:2:…"o3", "no2"…--where`},
	{"a flag for each file", "", "> 1\ndate,id,value,qc\n2026-01-31,a,4,1\n> 2\ndate,id,value,qc\n2026-02-01,a,5,9\n", `"1", "9"…--accept-flags`},
	{"a file of codes", "", "> a.csv\ntime,level\n2026-01-31,85\n> 007.csv" + oneReading, "01-31T00:00 007=1"},

	{"loggers", "", "> data/A.csv.gz" + oneReading + "> 7_2026-01.csv" + oneReading + "> a_2_jan.csv" + oneReading,
		"01-31T00:00 007=1, 01-31T00:00 a_2=1, 01-31T00:00 a=1"},
	{"a logger and a year", "", "> a_2026.csv" + oneReading, "01-31T00:00 a=1"},
	{"a logger that is not listed", "", "> a_3.csv" + oneReading, "a_3.csv:1:…rename"},
	{"two ids in a name", "", "> 007-a.csv" + oneReading, "007-a.csv:1:…rename"},
	{"a logger's other columns", "", "> a.csv\ntime,level,volts\n2026-01-31,1,12\n", `sensor "a"…--value-column`},
	{"a logger's chosen column", "--value-column level", "> a.csv\ntime,volts,level\n2026-01-31,12,1\n", "01-31T00:00 a=1"},
	{"an id inside beats the name", "", "> a.csv\ntime,007\n2026-01-31,1\n", "01-31T00:00 007=1"},

	{"padding", "", "> f\ntime,7.0,0012\n2026-01-31,1,2\n", "01-31T00:00 007=1, 01-31T00:00 12=2"},
	{"padding that tells two apart", "", "> f\ntime,5,05\n2026-01-31,1,2\n", "01-31T00:00 5=1, 01-31T00:00 05=2"},
	{"padding that fits two", "", "> f\ntime,005\n2026-01-31,1\n", `"005"…several listed ids`},
	{"unlisted beside the listed", "--ignore-unlisted", "> f\ntime,sensor,value\n2026-01-31,7,9\n2026-01-31,007,1\n", "01-31T00:00 007=1"},
	{"an id with #", "", "> f\nsensor,time,value\n#1,2026-01-31,1\n", "01-31T00:00 #1=1"},
	{"a placeholder", "", "> f\nsensor,time,value\na,2026-01-31,1\nN/A,2026-01-31,1\n", "f:3:…placeholder"},
	{"id in two columns", "--sensor-column area,2", "> f\narea,no,date,v\n8,1,2026-01-31,1\n9,02,2026-01-31,2\n", "01-31T00:00 8-01=1, 01-31T00:00 9_02=2"},
	{"a part is absent", "--sensor-column area,no", "> f\narea,no,date,v\n,12,2026-01-31,1\n", "f:2:…names no sensor"},
	{"id in two columns, not said", "", "> f\narea,site,date,value\n8,01,2026-01-31,1\n", `several columns…--sensor-column to "area,site"`},
}

func TestSeveralFilesAndIDs(t *testing.T) {
	for _, e := range several {
		table, err := e.files(t, severalIDs...)
		e.reads(t, table, err)
	}
}

func TestLoggersWithDifferentColumnsGetAWarning(t *testing.T) {
	for name, want := range map[string]bool{"Level": false, "value": false, "level (ft)": true, "temp": true} {
		table, err := example{text: "> a.csv" + oneReading + "> 12.csv\ntime," + name + "\n2026-01-31,1\n"}.files(t, severalIDs...)
		if err != nil {
			t.Fatal(err)
		}
		if strings.Contains(fmt.Sprint(table.Warnings), "one quantity") != want {
			t.Errorf("%s: %v", name, table.Warnings)
		}
	}
}

func TestSeveralFilesAreWrittenAsOneTable(t *testing.T) {
	table, err := example{text: "> feb.csv\ntime;007\n2026-02-01;4,5\n" + january}.files(t, "a", "007")
	if err != nil {
		t.Fatal(err)
	}
	const want = "time,a,007\n2026-01-30T00:00:00Z,1,\n2026-01-31T00:00:00Z,2,3\n2026-02-01T00:00:00Z,,4.5\n"
	var got strings.Builder
	if err := table.WriteWide(&got, window.Grid{Step: 24 * time.Hour}, nil, false); err != nil || got.String() != want {
		t.Errorf("got %v and\n%s", err, got.String())
	}
}
