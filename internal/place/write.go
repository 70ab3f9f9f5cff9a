package place

import (
	"encoding/csv"
	"encoding/json"
	"io"
	"strconv"
	"time"

	"ekmcd/imputer"
	"ekmcd/storage"
)

// Users rely on the JSON names and the CSV columns in this file.

// A heading says what the estimates of an answer are.
type heading struct {
	Network string    `json:"network"`
	Time    time.Time `json:"time"` // the start of the step
	Kind    string    `json:"kind"`
	Level   float64   `json:"interval_level"`
	Unknown []string  `json:"unknown_attributes,omitzero"`
}

type estimate struct {
	Value  float64   `json:"value"`
	Lower  float64   `json:"lower"`
	Upper  float64   `json:"upper"`
	Method string    `json:"method"`
	Levels []float64 `json:"level_probabilities,omitzero"`
}

type placeBody struct {
	heading
	Lat *float64 `json:"lat,omitzero"`
	Lon *float64 `json:"lon,omitzero"`
	X   *float64 `json:"x,omitzero"`
	Y   *float64 `json:"y,omitzero"`
	*estimate
	Nearest nearest `json:"nearest_sensor"`
}

// A featureCollection is GeoJSON, with more members that say how its points make a grid.
type featureCollection struct {
	Type string `json:"type"`
	heading
	Axes     [2]string  `json:"axes"`
	Box      [4]float64 `json:"bbox"`
	Columns  int        `json:"columns"`
	Rows     int        `json:"rows"`
	Features []feature  `json:"features"`
}

type feature struct {
	Type       string    `json:"type"`
	Geometry   geometry  `json:"geometry"`
	Properties *estimate `json:"properties"` // null if another daemon serves the cell
}

type geometry struct {
	Type        string     `json:"type"`
	Coordinates [2]float64 `json:"coordinates"`
}

// ContentType returns the media type of what Write writes.
func (a *Answer) ContentType() string {
	return map[string]string{formatJSON: "application/json", formatGeoJSON: "application/geo+json", formatCSV: "text/csv; charset=utf-8"}[a.query.format]
}

// Write writes the answer in the format that the query asked for.
func (a *Answer) Write(w io.Writer) error {
	switch a.query.format {
	case formatCSV:
		return a.writeCSV(w)
	case formatGeoJSON:
		return json.NewEncoder(w).Encode(a.featureCollection())
	default:
		return json.NewEncoder(w).Encode(a.placeBody())
	}
}

func (a *Answer) heading() heading {
	kind := a.settings.Kind
	if kind == imputer.Counter { // the estimate is what a meter gains in the step
		kind = imputer.Amount
	}
	return heading{a.network.Name, a.step, kind.String(), a.settings.Level, a.query.unknown}
}

func estimateOf(p storage.Point) *estimate {
	if p.Method == "" {
		return nil
	}
	return &estimate{p.Value, p.Lower, p.Upper, p.Method, p.Levels}
}

func (a *Answer) placeBody() placeBody {
	place, body := a.places[0], placeBody{heading: a.heading(), estimate: estimateOf(a.points[0]), Nearest: a.query.nearest}
	if place.Geographic {
		body.Lat, body.Lon = &place.Y, &place.X
	} else {
		body.X, body.Y = &place.X, &place.Y
	}
	return body
}

func (a *Answer) featureCollection() featureCollection {
	g, features := a.query.grid, make([]feature, len(a.points))
	for i, cell := range a.places {
		features[i] = feature{"Feature", geometry{"Point", [2]float64{cell.X, cell.Y}}, estimateOf(a.points[i])}
	}
	return featureCollection{"FeatureCollection", a.heading(), a.network.axes(), g.sides(), g.columns, g.rows, features}
}

func (a *Answer) writeCSV(w io.Writer) error {
	format := func(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }
	axes := a.network.axes()
	out, header := csv.NewWriter(w), []string{"time", axes[0], axes[1], "value", "lower", "upper", "method"}
	if bounds := len(a.settings.Method.Levels); bounds > 0 {
		for k := range bounds + 1 {
			header = append(header, "level_p"+strconv.Itoa(k+1))
		}
	}
	_ = out.Write(header) // Error reports every failure
	for i, place := range a.places {
		cells := []string{stamp(a.step), format(place.X), format(place.Y)}
		if e := estimateOf(a.points[i]); e != nil {
			cells = append(cells, format(e.Value), format(e.Lower), format(e.Upper), e.Method)
			for _, p := range e.Levels {
				cells = append(cells, strconv.FormatFloat(p, 'f', 6, 64))
			}
		}
		_ = out.Write(append(cells, make([]string, len(header)-len(cells))...))
	}
	out.Flush()
	return out.Error()
}
