package storage

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"
)

// Where returns the selection of only those points that have a value in a tag.
func (s Selection) Where(tag, value string) Selection {
	s.conditions += " AND " + quote(tag) + " = '" + literal.Replace(value) + "'"
	return s
}

// query returns the query for the selected values, a series for each sensor.
func (s Selection) query() query {
	q := query{field: quote(s.Field), from: quote(s.Measurement), where: s.conditions, rest: "GROUP BY " + quote(s.Tag)}
	if s.Measured {
		q.where = onlyMeasured + q.where
	}
	q.where = strings.TrimPrefix(q.where, " AND ")
	return q
}

// Databases returns the names of the server's databases, which is what InfluxQL calls buckets. Its errors are those of Measured.
func (db *InfluxDB) Databases(ctx context.Context) ([]string, error) {
	return db.names(ctx, "SHOW DATABASES", 0)
}

// Measurements returns the names of the bucket's measurements. Its errors are those of Measured.
func (db *InfluxDB) Measurements(ctx context.Context) ([]string, error) {
	return db.names(ctx, "SHOW MEASUREMENTS", 0)
}

// TagValues returns the values that a tag has in a measurement. Its errors are those of Measured.
func (db *InfluxDB) TagValues(ctx context.Context, measurement, tag string) ([]string, error) {
	return db.names(ctx, "SHOW TAG VALUES FROM "+quote(measurement)+" WITH KEY = "+quote(tag), 1)
}

// Columns are the names that a measurement has.
type Columns struct {
	Tags, Fields []string
	Numbers      []string // the fields that are numeric
}

// Columns returns the tags and fields of a measurement. Its errors are those of Measured.
func (db *InfluxDB) Columns(ctx context.Context, measurement string) (c Columns, err error) {
	c.Tags, err = db.names(ctx, "SHOW TAG KEYS FROM "+quote(measurement), 0)
	if err != nil {
		return c, err
	}
	err = db.show(ctx, "SHOW FIELD KEYS FROM "+quote(measurement), func(field textRow) {
		c.Fields = append(c.Fields, field.cell(0))
		if slices.Contains([]string{"float", "integer", "unsigned"}, field.cell(1)) {
			c.Numbers = append(c.Numbers, field.cell(0))
		}
	})
	c.Fields, c.Numbers = slices.Compact(c.Fields), slices.Compact(c.Numbers) // a field is listed once for each type that it has had
	return c, err
}

// Latest returns, by sensor, some tags or fields of its newest point in a range of time, as text. At least one of the
// columns must be a field, and only points that have one of those count. Its errors are those of Measured.
func (db *InfluxDB) Latest(ctx context.Context, s Selection, from, to time.Time, columns ...string) (map[string][]string, error) {
	q, quoted := s.query(), make([]string, len(columns))
	for i, column := range columns {
		quoted[i] = quote(column)
	}
	q.field, q.rest = strings.Join(quoted, ","), q.rest+" "+onlyNewest
	latest := map[string][]string{}
	q.consume = eachRow(func(sensor string, row textRow) { // the ranges of a scan come oldest first
		latest[sensor] = make([]string, len(columns))
		for i := range columns {
			latest[sensor][i] = row.cell(1 + i) // the time comes first
		}
	})
	_, err := db.newScanner().scan(ctx, q, from, to)
	return latest, err
}

// names returns one column of a statement's rows.
func (db *InfluxDB) names(ctx context.Context, statement string, column int) (names []string, err error) {
	err = db.show(ctx, statement, func(row textRow) { names = append(names, row.cell(column)) })
	return names, err
}

// show runs a statement that has no range of time.
func (db *InfluxDB) show(ctx context.Context, statement string, take func(textRow)) error {
	if _, failure := db.ask(ctx, statement, eachRow(func(_ string, row textRow) { take(row) })); failure != nil {
		return failure.queryError()
	}
	return nil
}

// A textRow has cells of any types.
type textRow []json.RawMessage

// cell returns a string without its quotation marks, a number as it was sent, and "" for null.
func (r textRow) cell(column int) string {
	if column >= len(r) {
		return ""
	}
	var text string
	err := json.Unmarshal(r[column], &text)
	if err != nil {
		return string(r[column])
	}
	return text
}

// eachRow returns a consumer of answers, which passes on each row with the value of the tag that it is grouped by.
func eachRow(take func(group string, row textRow)) func(body []byte) error {
	return func(body []byte) error {
		for series, err := range seriesIn[textRow](body) {
			if err != nil {
				return err
			}
			for _, row := range series.Values {
				take(strings.Join(slices.Collect(maps.Values(series.Tags)), ""), row)
			}
		}
		return nil
	}
}
