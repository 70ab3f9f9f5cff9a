package table

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"ekmcd/imputer"
	"ekmcd/internal/sensor"
	"ekmcd/storage"
	"ekmcd/window"
)

// daily makes a table of a header and rows, all separated by |. Each row is put after the date of the next day.
func daily(text string) string {
	lines := strings.Split(text, "|")
	lines[0] = "date," + lines[0]
	for i := 1; i < len(lines); i++ {
		lines[i] = fmt.Sprintf("2026-03-%02d,%s", i, lines[i])
	}
	return strings.Join(lines, "\n") + "\n"
}

// valuesAndWarnings gives a table's values in order, and then its warnings.
func valuesAndWarnings(t *Table) string {
	var values []float64
	for r := range t.Readings() {
		values = append(values, r.Value)
	}
	return fmt.Sprint(values, t.Warnings)
}

func TestValuesThatAreRead(t *testing.T) {
	for _, e := range []example{
		{"codes", "", "a|4|-9999|999.9|9.97e36|5", "[4 5] [f.csv:3: values left out as error codes (-9999, 999.9, 9.97e+36): 3;…--missing…--valid"},
		{"declared code", "--missing -999", "a|4|-999.0|-999 mm", "[4] []"},
		{"negative code among large counts", "", "a|0|5000|-99", "[0 5000] [f.csv:4:"},
		{"code at a sensor with small values", "", "a,007|3,4000|999,999", "[3 4000 999] [f.csv:3:"},
		{"probe's reset", "", "a,007|19,85|22,85", "[19 22] [f.csv:2:…(85): 2"},
		{"humidity", "", "a,007|30,70|85,72", "[30 70 85 72] []"},
		{"counts", "", "a|800|999|1200", "[800 999 1200] []"},
		{"storm", "", "a|0|0|85|4|412", "[0 0 85 4 412] []"},
		{"cloudburst", "", "a|0|0|85|4", "[0 0 85 4] []"},
		{"absolute zero", "", "a|-4|-273.15", "[-4] [f.csv:3:"},

		{"flags that the column's name explains", "", "id,value,is_valid|a,1,true|a,2,false|a,3,", `[1 3] […("false"): 1`},
		{"flags of several words", "", "id,value,sensor_status|a,1,ok|a,2,sensor error", `[1] […("sensor error"): 1`},
		{"flags of something else", "", "id,value,battery_status,air_quality|a,1,ok,good|a,2,bad,bad", "[1 2] []"},
		{"plain flags", "", "id,pm,qc|a,1,OK|a,2,Invalid|a,3,", `[1 3] [f.csv:3: values left out for their quality flags ("Invalid"): 1]`},
		{"approved and provisional", "", "id,flow,flow_cd|a,1,A|a,2,P|a,,Ice", "[1 2] []"},
		{"constant flag", "", "id,value,flag,status|a,1,3,up|a,2,3,up|a,-9999,9,up", "[1 2] [f.csv:4:"},
		{"signal quality", "", "id,value,quality|a,1,0.93|a,2,0.8", "[1 2] []"},
		{"values named like flags", "", "id,quality|a,1|a,2", "[1 2] []"},
		{"flags of another column", "--value-column t", "id,t,t_qc,rh,rh_qc|a,1,ok,5,bad|a,2,bad,5,x", "[1] [f.csv:3:"},
		{"accepted flags", "--accept-flags 1,5 --flag-column grade", "id,value,grade|a,1,1|a,2,7|a,3,5", `[1 3] […("7"): 1`},
		{"ignored flags", "--ignore-columns status", "id,value,status|a,1,x|a,2,error", "[1 2] []"},
		{"a column of flags for each sensor", "", "a,007,Flag 007,a_flag|1,2,bad,ok|3,4,ok,bad", "[1 4] […: 2"},
		{"repeated column of flags", "", "a,flag,007,flag|1,ok,2,bad|3,bad,4,ok", "[1 4] […: 2"},
		{"flags after numbers", "--accept-flags e", "a|1|2.5 E|3*", `[1 2.5] […("*"): 1`},
		{"flags after a comma", "--accept-flags 1", `a|"+0105,1"|"-0007,1"|"+0300,3"`, `[105 -7] […("3"): 1`},
		{"padded decimals", "--decimal comma", `a|"+0105,1"`, "[105.1] []"},

		{"half the limit", "--below-limit half", "a|1|<0.5|> 90", "[1 0.25 90] []"},
		{"not detected", "--below-limit zero", "a|1|ND|<LOD", "[1 0 0] []"},
		{"limits left out", "--below-limit missing", "a|1|<0.5", `[1] […detection limit ("<0.5"): 1`},
		{"limit in a column", "--below-limit half", "id,value,qualifier|a,1,|a,4,<", "[1 2] []"},

		{"unit in cells", "", `a|"1,5 µg/m³"|2ug/m3|3`, "[1.5 2 3] []"},
		{"unit in a column", "", "id,t,unit|a,1,°C|007,2,Cel", "[1 2] []"},
		{"units that are devices", "", "id,value,unit|a,1,PA-1|007,2,PA-2", "[1 2] []"},
		{"chosen unit", "--unit degC", "id,t,unit|a,1,°C|a,35,°F", `[1] […for their units ("°F"): 1`},

		{"chosen rows", "--where _field=T --where height=2", "id,_field,height,value|a,t,2,1|a,rh,2,80|a,t,10,3", "[1] []"},
		{"chosen rows of a wide table", "--where variable=t", "variable,a,007|t,1,2|rh,80,90", "[1 2] []"},
		{"ignored last column", "--ignore-columns 3", "a,|1,|2,cleaned", "[1 2] []"},
		{"the main pollutant of an index", "--value-column aqi", "id,main,aqi|a,NO2,1|a,O3,2", "[1 2] []"},
		{"types of sensor", "", "id,type,value|a,urban,1|007,rural,2", "[1 2] []"},
	} {
		e.text = daily(e.text)
		table, err := e.table(t)
		if err != nil {
			t.Errorf("%s: %v", e.name, err)
			continue
		}
		e.says(t, fmt.Errorf("%s", valuesAndWarnings(table)))
	}
}

func TestValuesThatAreRefused(t *testing.T) {
	for _, e := range []example{
		{"unknown flags", "", "id,value,QC|a,1,0|a,2,4", `column "QC" are "0", "4"…--accept-flags…--ignore-columns`},
		{"flags that differ between sensors", "", "a,a_qc,007,007_qc|1,1,2,9", `column "a_qc"…"1", "9"…--accept-flags`},
		{"flags under a longer name", "", "id,value,data_quality_flag|a,1,0|a,2,4", `column "data_quality_flag"…--accept-flags`},
		{"units under a longer name", "", "id,value,result_unit|a,1,ppb|a,2,ppm", `"ppm", but "ppb"…--unit`},
		{"units that may be none", "", "id,value,unit|a,1,17|a,2,18", `--unit…--ignore-columns`},
		{"quantities under a longer name", "", "id,obs_type,value|a,x,1|a,y,80", `column "obs_type"…--where`},
		{"quantities under any name", "", "id,what,value|a,NO2,1|a,PM2.5,80", `column "what"…--where "what=NO2"`},
		{"flag after a number", "", "a|1|2 E", `f.csv:3:…"E"…--accept-flags`},
		{"flag or decimal", "", `a|"+0105,1"`, "--accept-flags…--decimal"},
		{"no such column of flags", "--flag-column grade", "a|1", `--flag-column: there is no column "grade"`},
		{"limit", "", "a|1|<0.5", `f.csv:3: "<0.5"…--below-limit`},
		{"limit not given", "--below-limit half", "a|ND", "does not give…--below-limit"},
		{"unit changes", "", "a|20 °C|68 °F", `f.csv:3: the unit is "°F", but "°C" on line 2…--unit`},
		{"units of sensors", "", "a,a_unit,007,007_unit|1,ppb,2,ppm", `"ppm", but "ppb"…--unit`},
		{"few units", "", "a|20|21|68 F", `f.csv:4: the unit is "F", but most…--unit`},
		{"quantities", "--keep-last", "id,type,value|a,t,1|a,rh,80", `f.csv:3: column "type"…"t", "rh"…--where "type=t"`},
		{"quantities of sensors", "", "id,parameter,value,unit|a,no2,1,ppb|007,co,2,ppm", `column "parameter"…--where`},
		{"unnamed last column", "", "a,|1,|2,cleaned", `"cleaned" is in column 3…--ignore-columns`},
		{"cell that slipped into an ignored column", "--ignore-columns 3", "a,|1,5,", "quotation marks"},
		{"no row chosen", "--where parameter=o3", "id,parameter,value|a,no2,1", `--where: no row has "o3" in column "parameter"`},
	} {
		e.text = daily(e.text)
		_, err := e.table(t)
		e.says(t, err)
	}
}

func TestRowOfUnitsMustAgree(t *testing.T) {
	same := example{"same", "", "time,a,007|,°C,degC|2026-01-31T23:00Z,1,|2026-02-01T00:00Z,2,", twoHours}
	table, err := same.withLines().table(t)
	same.reads(t, table, err)
	mixed := example{"mixed", "", "time,a,007|,°C,°F|2026-01-31T23:00Z,1,34", `f.csv:2: column "007" is in "°F", but "a" is in "°C"…--ignore-columns`}
	_, err = mixed.withLines().table(t)
	mixed.says(t, err)
}

func TestValuesWithNetworkSettings(t *testing.T) {
	for name, c := range map[string]struct {
		options    Options
		text, want string
	}{
		"a valid range makes a code real": {Options{Rule: sensor.Rule{Valid: sensor.Range{Min: -10, Max: 90}}}, "a|20|85", "[20 85] []"},
		"any angle is a direction":        {Options{Rule: sensor.Rule{Kind: imputer.Direction}}, "a|20|255", "[20 255] []"},
		"conditions meant for messages":   {Options{InConfig: true, Where: map[string]string{"name": "air", "tags.site": "x"}}, "name,value|a,1", "[1] []"},
		"a condition meant for both":      {Options{InConfig: true, Where: map[string]string{"type": "t"}}, "id,type,value|a,t,1|a,rh,80", "[1] []"},
	} {
		s, err := newCSV("f.csv", []byte(daily(c.text)), c.options)
		if err != nil {
			t.Fatal(err)
		}
		table, err := readReadings(s)
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := valuesAndWarnings(table); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestValuesLeftOutAreFilled(t *testing.T) {
	var estimates []storage.Point
	for day := range 4 {
		estimates = append(estimates, storage.Point{Sensor: "a", Time: time.Date(2026, 3, 1+day, 0, 0, 0, 0, time.UTC), Value: 7})
	}
	for _, e := range []example{
		{"codes and flags", "", "a,a_qc|1.0,ok|-9999,ok|3,bad", "a,a_qc|1.0,ok|7,ok|7,bad"},
		{"units in cells", "--unit mm --below-limit half", "a|1.0mm||2 in|<1 mm", "a|1.0mm|7 mm|7 mm|0.5 mm"},
		{"units in a column", "--unit mm", "unit,a|mm,1|in,2", "unit,a|mm,1|mm,7"},
		{"flags after a comma", "--accept-flags 1", `a|"+0105,1"|"+0300,3"`, "a|105|7"},
	} {
		e.text = daily(e.text)
		s, err := e.csvFile(t, "a")
		if err != nil {
			t.Fatal(err)
		}
		table, err := readReadings(s)
		if err != nil {
			t.Fatal(err)
		}
		var out bytes.Buffer
		if err := table.WriteWide(&out, window.Grid{Step: 24 * time.Hour}, estimates, false); err != nil || out.String() != daily(e.want) {
			t.Errorf("%s: wrote\n%s%v", e.name, &out, err)
		}
	}
}
