package table

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// maxProperties is far more than a list of sites has. It bounds the table, which has a cell for each in every row.
const maxProperties = 1000

// inDegrees matches the names of the common reference systems of longitude and latitude: WGS 84, and
// those of Europe, the Americas, Australia and New Zealand that are within metres of it.
var inDegrees = regexp.MustCompile(`(?i)(CRS:?8[34]|\b(4326|4979|4258|4269|4617|4674|4283|7844|4167))$`)

// A featureCollection is a GeoJSON file (RFC 7946).
type featureCollection struct {
	Type     string
	Features []feature
	CRS      struct{ Properties struct{ Name string } } // from before the RFC, but still written
}

type feature struct {
	ID         json.RawMessage
	Properties map[string]json.RawMessage
	Geometry   struct {
		Type        string
		Coordinates json.RawMessage
	}
}

func (s *csvFile) isJSON() bool { return bytes.HasPrefix(bytes.TrimSpace(s.text), []byte("{")) }

// convertGeoJSON replaces the file's text by a table with a row for each feature, which is then read like any list.
func (s *csvFile) convertGeoJSON() error {
	var file featureCollection
	err := json.Unmarshal(s.text, &file)
	switch crs := file.CRS.Properties.Name; {
	case err != nil:
		return s.errorf(0, "the file is not valid GeoJSON: %v", err)
	case file.Type != "FeatureCollection" || len(file.Features) == 0:
		return s.errorf(0, "the file is JSON, but not a GeoJSON FeatureCollection with features")
	case crs != "" && !inDegrees.MatchString(crs):
		return s.errorf(0, "its crs is %.60q, which is projected or unknown; export it in longitude and latitude (EPSG:4326), or as CSV with x and y in metres", crs)
	}
	s.locate = func(line int) string {
		if line == 1 {
			return s.path
		}
		return fmt.Sprintf("%s: feature %d", s.path, line-1)
	}
	rows, names := make([]map[string]string, len(file.Features)), map[string]string{}
	for i, f := range file.Features {
		if rows[i], err = f.cells(); err != nil {
			return s.errorf(i+2, "%v", err)
		}
		maps.Copy(names, rows[i])
	}
	if len(names) > maxProperties {
		return s.errorf(0, "its features have more than %d different properties", maxProperties)
	}
	delete(names, "longitude")
	header := append([]string{"longitude"}, slices.Sorted(maps.Keys(names))...) // with a number first, no row looks like a comment

	var text bytes.Buffer
	out, cells := csv.NewWriter(&text), make([]string, len(header))
	_ = out.Write(header) // a buffer does not fail
	for _, row := range rows {
		for i, name := range header {
			cells[i] = row[name]
		}
		_ = out.Write(cells)
	}
	out.Flush()
	s.text, s.delimiter, s.header = text.Bytes(), ',', record{line: 1, cells: header}
	s.Decimal, s.LatColumn, s.LonColumn = string(point), "latitude", "longitude"
	return nil
}

// cells returns a feature's properties and position by the name of their column. Its own id and a
// third coordinate are id and elevation, unless it has properties with those names.
func (f feature) cells() (map[string]string, error) {
	var at []float64
	switch err := json.Unmarshal(f.Geometry.Coordinates, &at); {
	case f.Geometry.Type == "":
		return nil, errors.New("it has no geometry, and so no position; give it a Point, or remove it")
	case f.Geometry.Type != "Point":
		return nil, fmt.Errorf("its geometry is a %.40q, not a Point; give it one position, or remove it", f.Geometry.Type)
	case err != nil || len(at) < 2:
		return nil, errors.New("its coordinates are not two or three numbers, such as [13.4, 52.5]")
	case at[1] < -90 || at[1] > 90 || at[0] < -180 || at[0] > 360:
		return nil, fmt.Errorf("%v is not on the globe; GeoJSON has the longitude first, in degrees, so the coordinates are swapped or projected", at)
	}
	cells := map[string]string{}
	for name, value := range f.Properties {
		name = strings.TrimSpace(oneLine.Replace(name))
		if strings.EqualFold(name, "id") || strings.EqualFold(name, "elevation") {
			name = strings.ToLower(name)
		}
		cells[name] = jsonText(value)
	}
	if f.ID != nil {
		cells["id"] = cmp.Or(cells["id"], jsonText(f.ID))
	}
	if len(at) > 2 {
		cells["elevation"] = cmp.Or(cells["elevation"], point.format(at[2]))
	}
	cells["longitude"], cells["latitude"] = point.format(at[0]), point.format(at[1])
	return cells, nil
}

// oneLine keeps each feature on one line of the table, so that the line gives its number.
var oneLine = strings.NewReplacer("\n", "\t", "\r", "\t")

// jsonText returns a string without its quotation marks, "" for null, and any other value as it is written.
func jsonText(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) != nil {
		text = string(value)
	}
	return oneLine.Replace(text)
}
