package storage

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"ekmcd/window"
)

const (
	// pageSize is about how many points one query asks for.
	pageSize = 100_000
	// spanGrowth is how much longer a span is counted next, while a count finds less than a page.
	spanGrowth = 8
	// maxSpan keeps the times of a query within what nanoseconds can count.
	maxSpan = 10 * 365 * 24 * time.Hour
)

// A QueryError says that InfluxDB took a query and would not run it: asking again will not help.
type QueryError string

func (e QueryError) Error() string { return "InfluxDB refuses the query: " + string(e) }

// A Selection names a numeric field, and the tag that holds its sensors' ids.
type Selection struct {
	Measurement, Tag, Field string
	Measured                bool // only points whose field imputed is false
}

// Read returns, in time order, the selected values from one time up to another. It sets only the
// Sensor, Time and Value of a point. Its errors are those of Measured.
func (db *InfluxDB) Read(ctx context.Context, s Selection, from, to time.Time) ([]Point, error) {
	where := fmt.Sprintf("time >= %d AND time < %d", from.UnixNano(), to.UnixNano())
	if s.Measured {
		where += ` AND "imputed" = false`
	}
	return db.query(ctx, fmt.Sprintf(`SELECT "%s" FROM "%s" WHERE %s GROUP BY "%s"`,
		identifier.Replace(s.Field), identifier.Replace(s.Measurement), where, identifier.Replace(s.Tag)))
}

// Measured yields, in time order, the measured values of the newest steps that have any, however
// old they are. It sets only the Sensor, Time and Value of a point, and ends at the first error,
// a [QueryError] or an [*UnavailableError].
func (db *InfluxDB) Measured(ctx context.Context, grid window.Grid, steps int, measurements ...string) iter.Seq2[Point, error] {
	quoted := make([]string, len(measurements))
	for i, m := range measurements {
		quoted[i] = `"` + identifier.Replace(m) + `"`
	}
	measured := "FROM " + strings.Join(quoted, ",") + ` WHERE "imputed" = false`

	return func(yield func(Point, error) bool) {
		counts, err := db.countNewest(ctx, measured, grid, steps)
		if err != nil {
			yield(Point{}, err)
			return
		}
		for from, to := range pages(counts, steps) {
			points, err := db.query(ctx, fmt.Sprintf(`SELECT "value" %s AND time >= %d AND time < %d GROUP BY "sensor"`,
				measured, from.UnixNano(), to.Add(grid.Step).UnixNano()))
			if err != nil {
				yield(Point{}, err)
				return
			}
			for _, p := range points {
				if !yield(p, nil) {
					return
				}
			}
		}
	}
}

// countNewest counts the points of the newest steps that have any. One query would read all that is
// stored, and outlast its timeout on a large network, so it goes back a few pages at a time.
func (db *InfluxDB) countNewest(ctx context.Context, measured string, grid window.Grid, steps int) (counts []Point, err error) {
	before, seek := "now()", true
	var last int64 // the newest step that is still to be counted
	for span := int64(1); steps > 0; {
		if seek {
			newest, err := db.query(ctx, fmt.Sprintf(`SELECT "value" %s AND time < %s ORDER BY time DESC LIMIT 1`, measured, before))
			if err != nil || len(newest) == 0 {
				return counts, err
			}
			last = grid.Index(newest[len(newest)-1].Time)
		}
		from := grid.Start(last + 1 - span).UnixNano()
		found, err := db.query(ctx, fmt.Sprintf(`SELECT count("value") %s AND time >= %d AND time < %d GROUP BY time(%dns, %dns) fill(none)`,
			measured, from, grid.Start(last+1).UnixNano(), grid.Step, grid.Offset))
		if err != nil {
			return nil, err
		}
		var points float64
		for i, c := range found {
			points += c.Value
			if i == 0 || !c.Time.Equal(found[i-1].Time) {
				steps--
			}
		}
		counts, last, before, seek = append(found, counts...), last-span, strconv.FormatInt(from, 10), len(found) == 0
		if points < pageSize && !seek {
			span = min(spanGrowth*span, int64(steps), int64(grid.Steps(maxSpan)))
		}
	}
	return counts, nil
}

var identifier = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// pages yields the first and last step of each page of the newest steps.
// The counts are in time order, and a step has one for each measurement.
func pages(counts []Point, steps int) iter.Seq2[time.Time, time.Time] {
	var merged []Point
	for _, c := range counts {
		if last := len(merged) - 1; last >= 0 && merged[last].Time.Equal(c.Time) {
			merged[last].Value += c.Value
		} else {
			merged = append(merged, c)
		}
	}
	merged = merged[max(len(merged)-steps, 0):]

	return func(yield func(from, to time.Time) bool) {
		first, size := 0, 0.0
		for i, c := range merged {
			size += c.Value
			if size < pageSize && i < len(merged)-1 {
				continue
			}
			if !yield(merged[first].Time, c.Time) {
				return
			}
			first, size = i+1, 0
		}
	}
}

// A chunk is one JSON document of the answer to a query that selects one number.
type chunk struct {
	Error   string
	Results []struct {
		Error  string
		Series []struct {
			Tags   map[string]string // the one that the query groups by, if any
			Values [][2]json.Number  // time, number
		}
	}
}

// query runs InfluxQL, the one language that all versions of InfluxDB share, and sorts the rows by time.
func (db *InfluxDB) query(ctx context.Context, q string) ([]Point, error) {
	database, policy, _ := strings.Cut(db.bucket, "/")
	// Without chunks, a server with a row limit would cut the answer short.
	params := url.Values{"q": {q}, "db": {database}, "rp": {policy}, "epoch": {"ns"}, "chunked": {"true"}}
	service := db.client.HTTPService()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, service.ServerURL()+"query?"+params.Encode(), nil)
	if err != nil {
		return nil, err
	}

	var chunks []chunk
	answer := service.DoHTTPRequest(request, nil, func(response *http.Response) error {
		defer response.Body.Close()
		for decoder := json.NewDecoder(response.Body); ; {
			var c chunk
			if err := decoder.Decode(&c); errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
			chunks = append(chunks, c)
		}
	})
	if answer == nil {
		return rows(chunks)
	}
	switch failure, unanswered := errors.AsType[*url.Error](answer.Err); {
	case unanswered: // its text would repeat the whole query
		return nil, &UnavailableError{Cause: failure.Err.Error()}
	case answer.StatusCode == http.StatusBadRequest, answer.StatusCode == http.StatusForbidden:
		return nil, QueryError(answer.Error())
	}
	return nil, unavailable(answer)
}

func rows(chunks []chunk) ([]Point, error) {
	var points []Point
	for _, c := range chunks {
		if c.Error != "" {
			return nil, QueryError(c.Error)
		}
		for _, result := range c.Results {
			if result.Error != "" {
				return nil, QueryError(result.Error)
			}
			for _, series := range result.Series {
				sensor := strings.Join(slices.Collect(maps.Values(series.Tags)), "")
				for _, row := range series.Values {
					nanos, badTime := row[0].Int64()
					value, badValue := row[1].Float64()
					if err := errors.Join(badTime, badValue); err != nil {
						return nil, QueryError(err.Error())
					}
					points = append(points, Point{Sensor: sensor, Time: time.Unix(0, nanos).UTC(), Value: value})
				}
			}
		}
	}
	slices.SortStableFunc(points, func(p, q Point) int { return p.Time.Compare(q.Time) })
	return points, nil
}
