package table

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"ekmcd/internal/sensor"
	"ekmcd/storage"
	"ekmcd/window"
)

// An example is a file, the flags that it is read with, and what is expected of it.
type example struct{ name, flags, text, want string }

func (e example) csvFile(t testing.TB, ids ...string) (*csvFile, error) {
	var o Options
	if err := o.Flags().Parse(strings.Fields(e.flags)); err != nil {
		t.Fatal(err)
	}
	for _, id := range ids {
		o.Sensors = append(o.Sensors, sensor.Sensor{ID: id})
	}
	return newCSV("f.csv", []byte(e.text), o)
}

func (e example) table(t testing.TB) (*Table, error) {
	s, err := e.csvFile(t, "a", "007", "=c")
	if err != nil {
		return nil, err
	}
	return readReadings(s)
}

func describe(t *Table) string {
	var readings []string
	for r := range t.Readings() {
		readings = append(readings, fmt.Sprint(r.Time.Format("01-02T15:04 "), r.Sensor, "=", r.Value))
	}
	return strings.Join(readings, ", ")
}

const (
	cleanFile = "time,a,007\n2026-01-31T23:00:00Z,1.5,\n2026-02-01T00:00:00Z,-2,1234.5\n"
	clean     = "01-31T23:00 a=1.5, 02-01T00:00 a=-2, 02-01T00:00 007=1234.5"
	fallBack  = "10-24T23:30 a=1, 10-25T00:30 a=2, 10-25T01:30 a=3"
)

var utf16File, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(cleanFile, ",", "\t"))

var readable = []example{
	{"clean", "", cleanFile, clean},
	{"UTF-16 and tabs", "", utf16File, clean},
	{"carriage returns", "", strings.ReplaceAll(cleanFile, "\n", "\r"), clean},
	{"German spreadsheet", "", "\ufeffsep=;\r\nZeit;A;007;\r\n31.01.2026 23:00;1,5;;\r\n;;;\r\n01.02.2026 00:00;\u22122;1.234,5;\r\n", clean},
	{"American spreadsheet", "", "Air,,\nDate,2026-03-01,\n\nTimestamp,a,007\n,°C,°C\n1/31/26 11:00 PM,1.5,#N/A\n2/1/26 12:00 AM,-2,\"1,234.5\"\nSource: the city,,\n", clean},
	{"typed", "", "# export\nwhen, a, \"007\"\n-----\n2026-02-01 00:00, -2, 1234.5\n# late\n2026-01-31 23:00, 1.5, NA", clean},
	{"joined files", "", cleanFile + cleanFile, clean},
	{"data frame", "", ",a,time,007\n0,1.5,1769900400000,nan\n1,-2,1769904000000,1234.5\n", clean},
	{"date and hour", "", "Date,Hour,a,007\n31/01/2026,23,1.5,na\n31/01/2026,24,-2,1234.5\n", clean},
	{"serial days", "--time-format excel", "time,a,007\n46053.958333,1.5,\n46054,-2,1234.5\n", clean},
	{"long", "", "Sensor ID;Time;PM\na;2026013123;1.5\na;2026020100;-2\n007;2026020100;1234.5\n", clean},
	{"long among other columns", "--sensor-column sta --value-column t --missing mq,-99 --ignore-unlisted",
		"sta,date,t,u,\na,20260131230000,1.5,x,\n007,20260131230000,mq,x,\n=c,20260131230000,-99.0,,\nz,20260131230000,5,,\na,20260201000000,-2,,\n007,20260201000000,1234.5,,\nEOF\n", clean},
	{"slashes, year first", "", "datetime,a,007\n2026/01/31 23:00:00,1.5,\n2026/02/01 00:00:00,-2,1234.5\n", clean},
	{"long, days and dashes", "--sensor-column 1 --value-column t", "place;date;u;t\na;20260131;-;1.5\n007;20260131;7;-\n", "01-31T00:00 a=1.5"},
	{"long, the time also in parts", "--value-column count",
		"\ufeff,id,date_time,year,day,time,sensor_id,sensor_name,count\n0,90,2026-01-31T23:00:00.000,2026,Saturday,23,007,Quay,5\n", "01-31T23:00 007=5"},
	{"date and hour as the clocks go back", "--timezone Europe/Berlin", "Date,Hour,a\n25/10/2026,1,1\n25/10/2026,2,2\n25/10/2026,2,3\n25/10/2026,3,na\n",
		"10-24T23:00 a=1, 10-25T00:00 a=2, 10-25T01:00 a=3"},
	{"notes", "--ignore-columns Notes", "time,a,notes,007\n2026-01-31T23:00Z,1.5,\"two\nlines\",\n2026-02-01T00:00Z,-2,5\" pipe,1234.5\n", clean},
	{"corrected", "--keep-last", "time,a\n2026-01-31,1\n2026-01-31,2\n", "01-31T00:00 a=2"},
	{"month first", "--time-format mdy", "time,a\n01/02/2026,1\n", "01-02T00:00 a=1"},
	{"thousands", "--decimal comma", "time;a\n2026-01-31;1.234\n", "01-31T00:00 a=1234"},
	{"id kept from a formula", "", "time,'=c\n2026-01-31,1\n", "01-31T00:00 =c=1"},
	{"clocks go back", "--timezone Europe/Berlin", "time,a\n2026-10-25 01:30,1\n2026-10-25 02:30,2\n2026-10-25 02:30,3\n", fallBack},
	{"clocks go back, newest first", "--timezone Europe/Berlin", "time,a\n2026-10-25 02:30,3\n2026-10-25 02:30,2\n2026-10-25 01:30,1\n", fallBack},
	{"clocks go forward", "--timezone Europe/Berlin", "time,a\n2026-03-29 01:00,1\n2026-03-29 02:00,\n2026-03-29 03:00,2\n", "03-29T00:00 a=1, 03-29T01:00 a=2"},
}

func TestReadable(t *testing.T) {
	for _, e := range readable {
		if table, err := e.table(t); err != nil {
			t.Errorf("%s: %v", e.name, err)
		} else if got := describe(table); got != e.want {
			t.Errorf("%s: got %s, want %s", e.name, got, e.want)
		}
	}
}

// says checks that an error holds the parts of e.want between its ellipses.
func (e example) says(t *testing.T, err error) {
	t.Helper()
	for part := range strings.SplitSeq(e.want, "…") {
		if !strings.Contains(fmt.Sprint(err), part) {
			t.Errorf("%s: got %v, want %s", e.name, err, e.want)
			return
		}
	}
}

func TestRefused(t *testing.T) {
	for _, e := range []example{
		{"empty", "", "\n", "f.csv: the file is empty"},
		{"workbook", "", "PK\x03\x04\x00", "not text"},
		{"header alone", "", "time,a\n", "no row"},
		{"no times", "", "773869,767541\n64.3,67.6\n62.6,68.5\n", "no header with a column of times…--time-column"},
		{"row numbers", "", "time,a\n1,5\n2,6\n", `f.csv:2: "1" is not a date…--time-format`},
		{"day or month", "", "time,a\n01/02/2026,1\n", "f.csv:2:…1 February 2026 or 2 January 2026…--time-format"},
		{"day and month mixed", "", "time,a\n13/02/2026,1\n02/14/2026,1\n", "f.csv:3:…another order"},
		{"no such day", "", "time,a\n2026-02-30,\n", "f.csv:2:…not a date"},
		{"total", "", cleanFile + "Total,1,2\n", `f.csv:4: "Total" is not a time`},
		{"stray year", "", cleanFile + "2062-02-01T01:00:00Z,1,2\n", "f.csv:4: 2062-02-01 is far"},
		{"skipped hour", "--timezone Europe/Berlin", "time,a\n2026-03-29 02:30,1\n2026-03-29 03:30,1\n", "f.csv:2:…skipped…--timezone"},
		{"repeated hour, unsorted", "--timezone Europe/Berlin", "time,a\n2026-10-25 01:30,1\n2026-10-25 04:30,1\n2026-10-25 02:30,1\n", "f.csv:4:…came twice"},
		{"two values", "", cleanFile + "2026-02-01T00:00:00Z,3,\n", "f.csv:4:…line 3…--keep-last"},
		{"point or thousands", "", "time;a\n2026-01-31;1.234\n", "f.csv:2:…1.234 or 1234…--decimal"},
		{"marks mixed", "", "time;a;007\n2026-01-31;1,5;2.5\n", `f.csv:2: "2.5"…decimal comma`},
		{"marker", "", "time,a\n2026-01-31,mq\n", `f.csv:2: "mq" in column "a"…--missing`},
		{"infinity", "", "time,a\n2026-01-31,inf\n", "not a number"},
		{"bare decimal comma", "", "time,a\n2026-01-31,1,5\n", "f.csv:2: 3 cells"},
		{"cut short", "", cleanFile + "2026-02-01T01:00:00Z,1", "f.csv:4: only 2 of"},
		{"open quote", "--ignore-columns n", "time,a,n\n2026-01-30,1,\"x\n2026-01-31,2,y\n", "f.csv:2: a quotation mark"},
		{"unlisted", "", "time,a,z\n2026-01-31,1,2\n", `f.csv:1: not in the sensor list: "z"…--ignore-unlisted`},
		{"unlisted, long", "", "time,sensor,value\n2026-01-31,a,2\n2026-01-31,z,2\n", `f.csv:3: not in the sensor list: "z"`},
		{"nameless column", "", "time,,a\n2026-01-31,1,2\n", "f.csv:2:…column 2, which has no name"},
		{"column twice", "", "time,a,A\n2026-01-31,1,2\n", "columns 2 and 3"},
		{"long, unrecognised", "", "time,sta,t\n2026-01-31,a,1\n", "none of its ids…--sensor-column"},
		{"long, total", "", "time,sensor,value\n2026-01-31,a,1\nTotal,,1\n", `f.csv:3: the row for "Total" names no sensor`},
		{"which value", "", "time,station,t,rh\n2026-01-31,a,1,2\n", `"rh"…--value-column`},
	} {
		_, err := e.table(t)
		e.says(t, err)
	}
}

func TestWarnings(t *testing.T) {
	for _, e := range []example{
		{"marker", "", "time,a\n2026-01-31 10:00,-9999\n", "taken as UTC…error codes (-9999): 1…--missing"},
		{"hours apart from the date", "", "Date,Hour,a\n31/01/2026,0,1\n31/01/2026,1,1\n", "f.csv:3:…taken as UTC"},
	} {
		table, err := e.table(t)
		if err != nil {
			t.Fatal(err)
		}
		e.says(t, fmt.Errorf("%v", table.Warnings))
	}
}

func TestGrid(t *testing.T) {
	for clocks, want := range map[string]string{
		"00:30 01:30 04:30 02:30":                "{1h0m0s 30m0s}",
		"00:00 02:00 03:00":                      "{1h0m0s 0s}",
		"00:00":                                  "no step",
		"00:10 01:00 02:00 03:00":                "f.csv:2: most rows are 1h apart",
		"00:00 01:00 02:00 02:30 03:00 04:00":    "f.csv:5: most rows are 1h apart",
		"00:00:00 00:00:01 00:00:02 23:00:00.00": "f.csv:5: only 4 of 82801 steps",
	} {
		e := example{name: clocks, text: "time,a\n", want: want}
		for clock := range strings.FieldsSeq(clocks) {
			e.text += "2026-01-31 " + clock + ",1\n"
		}
		table, err := e.table(t)
		if err != nil {
			t.Fatal(err)
		}
		g, err := table.Grid()
		if err == nil {
			err = table.CheckSpan(g)
		}
		e.says(t, fmt.Errorf("%v %w", g, err))
	}
}

func TestSensors(t *testing.T) {
	const clean = "[{007 -3.5 48.25 true false} {b 13 -0.5 true true}]"
	for _, e := range []example{
		{"clean", "", "id,lat,lon,hidden\n007,48.25,-3.5\nb,-0.5,13,true\n", clean},
		{"spreadsheet", "", "\ufeffStations;;;;\nName;LONGITUDE (°E);Latitude;Sensor ID;Hidden\n;deg;deg;;\nx;-3,5;48,25;007;no\ny;13;-0,5;b;Yes\n", clean},
		{"minutes and seconds", "", "Numéro,Latitude,Longitude,hidden\n007,48°15'00\"N,3°30'00W,0\nb,-0°30',E 13,1\n", clean},
		{"named", "--id-column n --lat-column p --lon-column q", "n,q,p,hidden\n007,-3.5,48.25,\nb,13,-0.5,x\n", clean},
		{"numbered", "--id-column 1 --lat-column 2 --lon-column 3", "a,1,2\nb,3,4\n", "[{a 2 1 true false} {b 4 3 true false}]"},
		{"id in the second column", "", "index,sensor_id,latitude,longitude,hidden\n0,007,48.25,-3.5,\n1,b,-0.5,13,1\n", clean},
		{"Spanish", "", "\ufeffCODIGO;NOMBRE;COORDENADA_X;LONGITUD;LATITUD\n007;Peñón;439579,3;-3,5;48,25\n", "[{007 -3.5 48.25 true false}]"},
		{"metres", "", "id;x;y\na;439579,3;4475049\n", "[{a 439579.3 4.475049e+06 false false}]"},
		{"no header", "", "a,1,2\n", "no header…--id-column"},
		{"strange header", "", "id,p,q\na,1,2\n", "f.csv:1:…--lat-column"},
		{"two latitudes", "", "id,lat (old),lat (new),lon\na,1,2,3\n", "columns 2…and 3"},
		{"swapped", "", "id,lat,lon\na,116,40\n", "f.csv:2:…swapped"},
		{"wrong hemisphere", "", "id,lat,lon\na,3°W,48°N\n", "not both angles"},
		{"no position", "", "id,lat,lon\na,,\n", "no position"},
		{"twice", "", "id,lat,lon\na,1,2\na,1,2\n", "f.csv:3:…already at f.csv:2"},
		{"tab in id", "", "id,lat,lon\na\tb,1,2\n", "control character"},
		{"backslash", "", "id,lat,lon\na\\,1,2\n", "backslash"},
		{"Latin-1", "", "id,lat,lon\nK\xf6ln,1,2\n", "not UTF-8"},
		{"hidden", "", "id,lat,lon,hidden\na,1,2,maybe\n", "not true or false"},
	} {
		s, err := e.csvFile(t)
		if err != nil {
			t.Fatal(err)
		}
		sensors, err := readSensors(s)
		var read []string
		for _, s := range sensors {
			read = append(read, fmt.Sprintf("{%s %v %v %v %v}", s.ID, s.X, s.Y, s.Geographic, s.Hidden))
		}
		e.says(t, fmt.Errorf("%v %w", read, err))
	}
}

func TestWriteWide(t *testing.T) {
	var estimates []storage.Point
	for day := range 3 {
		for i, id := range []string{"a", "007", "=c"} {
			estimates = append(estimates, storage.Point{Sensor: id, Time: time.Date(2026, 1, 1+day, 0, 0, 0, 0, time.UTC), Value: float64(10*day+i) + 0.5})
		}
	}
	for _, e := range []example{
		{"dialect", "--ignore-columns n",
			"\ufeffAir\r\nDate;007;\"n\";a;\r\n03.01.2026;\"NA\";\"x;\r\ny\";1,50;\r\n\r\n01.01.2026;2;;;",
			"\ufeffAir\r\nDate;007;\"n\";a;'=c;\r\n03.01.2026;21,5;\"x;\r\ny\";1,50;22,5;\r\n\r\n01.01.2026;2;;0,5;2,5;"},
		{"quoted decimal comma", "", "time, a, 007\n2026-01-01, \"1,5\", \n", "time, a, 007,'=c\n2026-01-01, \"1,5\", \"1,5\",\"2,5\"\n"},
		{"rows that share a step", "", "time,a,007,=c\n2026-01-01 01:00,1,,\n2026-01-01 02:00,,7,8\n2026-01-01 03:00,2,,\n",
			"time,a,007,=c\n2026-01-01 01:00,1,7,8\n2026-01-01 02:00,1.5,7,8\n2026-01-01 03:00,2,7,8\n"},
		{"long", "", "time,sensor,value\n2026-01-03,007,7\n2026-01-01,a,8\n", "time,a,007,'=c\n2026-01-01T00:00:00Z,8,1.5,2.5\n2026-01-03T00:00:00Z,20.5,7,22.5\n"},
		{"all steps", "", "time,a\n2026-01-01,7\n2026-01-03,8\n",
			"time,a,007,'=c\n2026-01-01T00:00:00Z,7,1.5,2.5\n2026-01-02T00:00:00Z,10.5,11.5,12.5\n2026-01-03T00:00:00Z,8,21.5,22.5\n"},
	} {
		var got bytes.Buffer
		table, err := e.table(t)
		if err == nil {
			err = table.WriteWide(&got, window.Grid{Step: 24 * time.Hour}, estimates, e.name == "all steps")
		}
		if err != nil || got.String() != e.want {
			t.Errorf("%s: %v\n got %q\nwant %q", e.name, err, &got, e.want)
		}
	}
}

func BenchmarkRead(b *testing.B) {
	for _, rows := range []int{10_000, 100_000} {
		var text strings.Builder
		text.WriteString("time,a,007,=c\n")
		for i := range rows {
			fmt.Fprintf(&text, "%s,%d.25,,17\n", time.Unix(1767225600+60*int64(i), 0).UTC().Format(time.RFC3339), i%100)
		}
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			b.SetBytes(int64(text.Len()))
			for b.Loop() {
				if _, err := (example{text: text.String()}).table(b); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
