package storage

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/influxdata/line-protocol/v2/lineprotocol"
)

var stringLiteral = strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\n", `\n`)

// Lines returns a measurement's points from one time up to another, with all their fields, as line protocol in no
// particular order. Without sensors, it returns those of all. Every number is a float, since the server's answer has no
// types. Its errors are those of Measured.
func (db *InfluxDB) Lines(ctx context.Context, measurement string, sensors []string, from, to time.Time) ([]byte, error) {
	var lines []byte
	q := query{field: "*", from: quote(measurement), rest: `GROUP BY "sensor"`}
	if len(sensors) > 0 {
		terms := make([]string, len(sensors))
		for i, id := range sensors {
			terms[i] = `"sensor" = '` + stringLiteral.Replace(id) + "'"
		}
		q.where = "(" + strings.Join(terms, " OR ") + ")"
	}
	q.consume = func(body []byte) error {
		more, err := answerAsLines(measurement, body)
		lines = append(lines, more...)
		return err
	}
	_, err := db.newScanner().scan(ctx, q, from, to)
	return lines, err
}

// answerAsLines returns the rows of the answer to a query that selects all fields, or none of them and an error.
func answerAsLines(measurement string, body []byte) ([]byte, error) {
	var e lineprotocol.Encoder
	for series, err := range seriesIn[[]json.RawMessage](body) {
		if err != nil {
			return nil, err
		}
		for _, row := range series.Values {
			if len(row) < 2 || len(row) != len(series.Columns) {
				return nil, errNoInfluxQL
			}
			nanos, err := json.Number(row[0]).Int64()
			if err != nil {
				return nil, errNoInfluxQL
			}
			if series.Tags["sensor"] == "" {
				continue
			}
			e.StartLine(measurement)
			e.AddTag("sensor", series.Tags["sensor"])
			for i, cell := range row[1:] {
				if value, ok := fieldValue(cell); ok {
					e.AddField(series.Columns[1+i], value)
				}
			}
			e.EndLine(time.Unix(0, nanos))
		}
	}
	return e.Bytes(), e.Err()
}

// fieldValue reads a cell of a row. It is null if the point lacks that field.
func fieldValue(cell json.RawMessage) (value lineprotocol.Value, ok bool) {
	switch cell[0] {
	case 't', 'f':
		return lineprotocol.BoolValue(cell[0] == 't'), true
	case '"':
		var text string
		_ = json.Unmarshal(cell, &text) // the decoder has found it valid
		return lineprotocol.StringValue(text)
	}
	number, err := json.Number(cell).Float64()
	value, ok = lineprotocol.FloatValue(number)
	return value, ok && err == nil
}
