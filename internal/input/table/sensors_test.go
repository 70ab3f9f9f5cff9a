package table

import (
	"fmt"
	"strings"
	"testing"

	"ekmcd/internal/sensor"
)

// collection returns GeoJSON with a feature for each pair of members and coordinates.
func collection(pairs ...string) string {
	var features []string
	for i := 0; i < len(pairs); i += 2 {
		features = append(features, fmt.Sprintf(`{"type":"Feature",%s,"geometry":{"type":"Point","coordinates":%s}}`, pairs[i], pairs[i+1]))
	}
	return `{"type":"FeatureCollection","features":[` + strings.Join(features, ",\n") + "]}"
}

func withCRS(name, text string) string {
	return `{"crs":{"type":"name","properties":{"name":"` + name + `"}},` + text[1:]
}

var onePoint = collection(`"id":"a"`, "[3,48]")

var lists = []example{
	{"GeoJSON", "", collection(`"id":1,"properties":{"ID":"a","lat":0,"note":"x,\n\"y"}`, "[-3.5,48.25]", `"id":9007199254740993,"properties":null`, "[1e1,2,30]"),
		"[a -3.5 48.25][9007199254740993 10 2]"},
	{"gzip of GeoJSON, and options of another file", "--delimiter ; --decimal comma", gzipped("\ufeff" + onePoint), "[a 3 48]"},
	{"a chosen property", "--id-column ref", collection(`"id":1,"properties":{"ref":"# 4","hidden":true,"tags":{"a":[1]}}`, "[3,48]"), "[# 4 3 48 hidden]"},
	{"attributes", "--attributes elevation,depth", collection(`"properties":{"name":"a","depth":1.250}`, "[3,48,120]", `"properties":{"name":"b","depth":null}`, "[4,48]"),
		"[a 3 48 [120 1.25]][b 4 48 [NaN NaN]]"},
	{"crs in degrees", "", withCRS("urn:ogc:def:crs:OGC:1.3:CRS84", onePoint), "[a 3 48]"},
	{"projected crs", "", withCRS("urn:ogc:def:crs:EPSG::27700", onePoint), "27700…projected"},
	{"latitude first", "", collection(`"id":"a"`, "[-33,151]"), "f.csv: feature 1:…swapped"},
	{"no geometry", "", `{"type":"FeatureCollection","features":[{"id":"a","geometry":null}]}`, "feature 1:…no geometry"},
	{"a line", "", strings.Replace(onePoint, "Point", "LineString", 1), `"LineString"…not a Point`},
	{"no id", "", collection(`"id":"a"`, "[3,48]", `"properties":{}`, "[3,49]"), "feature 2:…id is empty"},
	{"one id twice", "", collection(`"id":"a"`, "[3,48]", `"id":"a"`, "[3,49]"), "feature 2:…feature 1"},
	{"cut short", "", onePoint[:50], "f.csv: …not valid GeoJSON"},
	{"other JSON", "", `{"a":[3,48]}`, "f.csv: …not a GeoJSON"},

	{"RDB", "", "# lat, lon\n#\nsite_no\tdec_lat_va\tdec_long_va\n15s\t16s\t16s\n007\t48\t3\n", "[007 3 48]"},
	{"ids with #", "", "#id,lat,lon\n#1,48,3\n#2,49,4\n", "[#1 3 48][#2 4 49]"},
	{"comments", "", "id,lat,lon\n#moved in 2024\n#a,47,2\na,48,3\n# b,1,2\n#one, two, three\n", "[a 3 48]"},
	{"options of another file", "--delimiter ; --decimal comma", "id,x,y,note\na,1.125,2.250,old; rusty\n", "[a 1.125 2.25]"},
	{"placeholders", "", "id,lat,lon\nTBD,48,3\nTBD,49,4\n", "f.csv:3:…placeholder"},
}

func TestFormsOfLists(t *testing.T) {
	for _, e := range lists {
		var sensors []sensor.Sensor
		s, err := e.csvFile(t)
		if err == nil {
			sensors, err = readSensors(s)
		}
		if strings.Contains(e.want, "…") {
			e.says(t, err)
			continue
		}
		var got []string
		for i, s := range sensors {
			text := fmt.Sprintf("[%s %v %v", s.ID, s.X, s.Y)
			if s.Hidden {
				text += " hidden"
			}
			if s.Attributes.Len() > 0 {
				text += fmt.Sprint(" ", sensor.AttributeTable(sensors)[i])
			}
			got = append(got, text+"]")
		}
		if strings.Join(got, "") != e.want {
			t.Errorf("%s: got %s, %v; want %s", e.name, got, err, e.want)
		}
	}
}

func TestSensorWarnings(t *testing.T) {
	for _, e := range []example{
		{"far from the others", "", "id,lat,lon\na,48,3\nb,0,0\nc,0.0,0\n", `0°, 0°…"b", "c"`},
		{"among buoys", "", "id,lat,lon\na,0,359\nb,0,0\n", "[]"},
		{"on the equator", "", "id,lat,lon\na,48,3\nb,0,30\n", "[]"},
		{"in metres", "", "id,x,y\na,500,500\nb,0,0\n", "[]"},
		{"doubtful ids", "", "id,lat,lon\na,48,3\nN/A,48,4\n#b,48,5\n", `placeholder…"N/A", "#b"`},
		{"numbered with #", "", "id,lat,lon\n#1,48,3\n#2,48,4\nwell,48,5\n", "[]"},
	} {
		s, err := e.csvFile(t)
		if err != nil {
			t.Fatal(err)
		}
		sensors, err := readSensors(s)
		if err != nil {
			t.Fatal(err)
		}
		e.says(t, fmt.Errorf("%v", SensorWarnings("f.csv", sensors)))
	}
}
