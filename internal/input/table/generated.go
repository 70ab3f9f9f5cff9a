package table

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"ekmcd/internal/sensor"
)

// This file makes tables and sensor lists of what a database holds, so that it gets the checks that a file gets.

// A Site is a sensor's id and position, as a database has them.
type Site struct{ ID, Lat, Lon string }

// PositionColumns returns the names that are usual for a latitude and for a longitude, or "".
func PositionColumns(names []string) (lat, lon string) {
	r := record{cells: names}
	return r.cell(r.named("", latNames)), r.cell(r.named("", lonNames))
}

// IDColumn returns the name that is usual for a sensor's id, or "".
func IDColumn(names []string) string {
	r := record{cells: names}
	return r.cell(r.named("", sensorNames))
}

// Sensor checks the site as a row of a sensor list is checked.
func (s Site) Sensor() (sensor.Sensor, error) {
	list := sensorFile{csvFile: &csvFile{}, geographic: true}
	x, y, err := list.position(s.Lon, s.Lat)
	return sensor.Sensor{ID: s.ID, X: x, Y: y, Geographic: true}, cmp.Or(checkID(s.ID), err)
}

// FromReadings returns a table of readings that come from no file. Messages call it by the name.
// Of the options, it takes only those that do not describe a file's form.
func FromReadings(name string, readings []sensor.Reading, o Options) (*Table, error) {
	s, err := newCSV(name, FormatReadings(readings, Options{}), Options{
		Delimiter: ",", Decimal: string(point), SensorColumn: "sensor", ValueColumn: "value",
		Missing: o.Missing, Zone: o.Zone, LocalSteps: o.LocalSteps, KeepLast: o.KeepLast, Sensors: o.Sensors, Rule: o.Rule,
	})
	if err != nil {
		return nil, err
	}
	s.locate = func(line int) string {
		if i := line - 2; 0 <= i && i < len(readings) { // the header is line 1
			return name + " at " + readings[i].Time.UTC().Format(time.RFC3339Nano)
		}
		return name
	}
	return readReadings(s)
}

// FormatReadings returns a long table that is read back with the given options.
func FormatReadings(readings []sensor.Reading, o Options) []byte {
	var text bytes.Buffer
	w := o.csvWriter(&text)
	_ = w.Write([]string{"time", "sensor", "value"}) // a buffer does not fail
	for _, r := range readings {
		_ = w.Write([]string{r.Time.UTC().Format(time.RFC3339Nano), r.Sensor, o.exactNumber(r.Value)})
	}
	w.Flush()
	return text.Bytes()
}

// FormatSensors returns a list of geographic sensors that is read back with the given options, and the extension for its file.
// It is CSV, unless a spreadsheet would run an id as a formula or a row would look like a comment. Then it is GeoJSON.
func FormatSensors(sensors []sensor.Sensor, o Options) (list []byte, extension string, err error) {
	if slices.ContainsFunc(sensors, func(s sensor.Sensor) bool { return asText(s.ID) != s.ID || strings.HasPrefix(s.ID, "#") }) {
		list, err = formatGeoJSON(sensors)
		return list, ".geojson", err
	}
	rows := [][]string{{"id", "lat", "lon"}}
	for _, s := range sensors {
		rows = append(rows, []string{s.ID, o.exactNumber(s.Y), o.exactNumber(s.X)})
	}
	var text bytes.Buffer
	err = o.csvWriter(&text).WriteAll(rows)
	return text.Bytes(), ".csv", err
}

func formatGeoJSON(sensors []sensor.Sensor) ([]byte, error) {
	type geometry struct {
		Type        string     `json:"type"`
		Coordinates [2]float64 `json:"coordinates"`
	}
	type feature struct {
		Type       string            `json:"type"`
		Geometry   geometry          `json:"geometry"`
		Properties map[string]string `json:"properties"`
	}
	collection := struct {
		Type     string    `json:"type"`
		Features []feature `json:"features"`
	}{Type: "FeatureCollection"}
	for _, s := range sensors {
		collection.Features = append(collection.Features, feature{"Feature", geometry{"Point", [2]float64{s.X, s.Y}}, map[string]string{"id": s.ID}})
	}
	return json.MarshalIndent(collection, "", " ")
}

func (o Options) csvWriter(to *bytes.Buffer) *csv.Writer {
	w := csv.NewWriter(to)
	w.Comma = rune(strings.Replace(cmp.Or(o.Delimiter, ","), "tab", "\t", 1)[0])
	return w
}

// exactNumber writes all the digits of a number, with the decimal mark of the options.
func (o Options) exactNumber(v float64) string {
	text := strconv.FormatFloat(v, 'f', -1, 64)
	if o.Decimal == string(comma) {
		return strings.Replace(text, ".", ",", 1)
	}
	return text
}
