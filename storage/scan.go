package storage

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

const (
	// coreSpan is a range that InfluxDB 3 Core serves: by default it reads at most 432 files, each of ten minutes, or 72 hours.
	coreSpan = 64 * time.Hour
	// spanShrink divides a range that was too much. It is more than 2, since each failure can cost a whole timeout.
	spanShrink = 4
	// minSpan is a range that is not divided further.
	minSpan = time.Second
)

// A query is in InfluxQL, the one language that all versions of InfluxDB share.
// It lacks only the range of time, so that none can be sent without one.
type query struct {
	field, from, where, rest string
	consume                  func(body []byte) error // if set, it takes each answer, which may then have any columns
}

func (q query) text(from, to time.Time) string {
	where := fmt.Sprintf("time >= %d AND time < %d", from.UnixNano(), to.UnixNano())
	if q.where != "" {
		where = q.where + " AND " + where
	}
	return fmt.Sprintf("SELECT %s FROM %s WHERE %s %s", q.field, q.from, where, q.rest)
}

// A scanner runs queries over ranges that may be too much for the server or the link, and learns what they can take.
type scanner struct {
	db   *InfluxDB
	span time.Duration // the longest range of one request; 0 while none has failed
}

func (db *InfluxDB) newScanner() *scanner { return &scanner{db: db} }

func (s *scanner) limited() bool { return s.span > 0 }

// scan returns the rows from one time up to another, in time order.
func (s *scanner) scan(ctx context.Context, q query, from, to time.Time) (points []Point, err error) {
	for from.Before(to) {
		end := to
		if s.limited() && to.Sub(from) > s.span {
			end = from.Add(s.span)
		}
		found, failure := s.db.run(ctx, q, from, end)
		if failure == nil {
			points, from = append(points, found...), end
			continue
		}
		if end.Sub(from) <= minSpan {
			return nil, failure.queryError()
		}
		if err := s.blameRange(ctx, q, from, failure); err != nil {
			return nil, err
		}
		s.span = min(end.Sub(from)/spanShrink, coreSpan)
	}
	return points, nil
}

// blameRange returns nil if a failure may be due to the length of the range, and otherwise the error to report.
// Servers word their limits differently, so it tries the same query on the nanosecond before a time.
func (s *scanner) blameRange(ctx context.Context, q query, at time.Time, failure *answer) error {
	if failure.meaning(queryRules) == tryLater {
		return failure.queryError()
	}
	if _, again := s.db.run(ctx, q, at.Add(-1), at); again != nil {
		return again.queryError()
	}
	return nil
}

// queryError returns the error of a failed query. A 401 or 404 may be about the token or the bucket, which can be repaired.
func (a answer) queryError() error {
	if a.meaning(queryRules) == refused && a.status != http.StatusUnauthorized && a.status != http.StatusNotFound {
		return QueryError(a.cause())
	}
	return a.unavailable()
}

// TryReading calls read, which is to query the bucket, and returns its error. It also reports whether
// the server refuses the queries although it takes writes: the token may only write, or the server has
// no InfluxQL. Waiting does not cure that. To be sure of it, read is called a second time.
func (db *InfluxDB) TryReading(ctx context.Context, read func() error) (refused bool, err error) {
	err = read()
	if !isRefusal(err) || !db.takesWrites(ctx) {
		return false, err
	}
	err = read()
	return isRefusal(err), err
}

func isRefusal(err error) bool {
	if u, ok := errors.AsType[*UnavailableError](err); ok {
		return answer{status: u.Status, message: u.Cause}.meaning(queryRules) == refused
	}
	return errors.As(err, new(QueryError))
}

// run makes one request. It returns the rows sorted by time, or else the answer that came instead.
func (db *InfluxDB) run(ctx context.Context, q query, from, to time.Time) ([]Point, *answer) {
	return db.ask(ctx, q.text(from, to), q.consume)
}

// ask is run for any statement. Consume is that of a query, and may be nil.
func (db *InfluxDB) ask(ctx context.Context, statement string, consume func(body []byte) error) ([]Point, *answer) {
	database, policy, _ := strings.Cut(db.bucket, "/")
	// Without chunks, a server with a row limit would cut the answer short.
	params := url.Values{"q": {statement}, "db": {database}, "rp": {policy}, "epoch": {"ns"}, "chunked": {"true"}}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, db.client.HTTPService().ServerURL()+"query?"+params.Encode(), nil)
	if err != nil {
		return nil, &answer{message: err.Error()}
	}
	response, err := db.do(request)
	if err != nil {
		return nil, &answer{message: oneLine(err.Error())}
	}
	if response.StatusCode != http.StatusOK {
		return nil, new(response.answer())
	}
	var points []Point
	if consume != nil {
		err = consume(response.body)
	} else {
		points, err = rows(response.body)
	}
	if errors.Is(err, errNoResults) {
		err = fmt.Errorf("%w: %s", err, response.answer().message)
	}
	if err != nil {
		return nil, &answer{status: http.StatusOK, message: oneLine(err.Error())}
	}
	return points, nil
}

var (
	errNoResults = errors.New("not an answer of InfluxDB")
	// VictoriaMetrics, for one, gives every query the same answer, which has no rows of a time and a number.
	errNoInfluxQL = errors.New("the answer is not to the query; the server may have no InfluxQL, or the field is not a number")
)

// A chunk is one JSON document of the answer to a query.
type chunk[Row any] struct {
	Error   string
	Results []struct {
		Error  string
		Series []series[Row]
	}
}

type series[Row any] struct {
	Tags    map[string]string // the one that the query groups by, if any
	Columns []string
	Values  []Row
}

// seriesIn yields the series of an answer, and ends at its first error.
func seriesIn[Row any](body []byte) iter.Seq2[series[Row], error] {
	return func(yield func(series[Row], error) bool) {
		for decoder, more := json.NewDecoder(bytes.NewReader(body)), true; more; more = decoder.More() {
			var c chunk[Row]
			err := decoder.Decode(&c)
			if err != nil || c.Results == nil && c.Error == "" {
				yield(series[Row]{}, errNoResults)
				return
			}
			if c.Error != "" {
				yield(series[Row]{}, errors.New(c.Error))
				return
			}
			for _, result := range c.Results {
				if result.Error != "" {
					yield(series[Row]{}, errors.New(result.Error))
					return
				}
				for _, s := range result.Series {
					if len(s.Values) == 0 && !slices.Contains(s.Columns, "time") {
						yield(s, errNoInfluxQL)
						return
					}
					if !yield(s, nil) {
						return
					}
				}
			}
		}
	}
}

// rows reads an answer whose rows are a time and a number.
func rows(body []byte) ([]Point, error) {
	var points []Point
	for series, err := range seriesIn[[2]json.RawMessage](body) {
		if err != nil {
			return nil, err
		}
		sensor := strings.Join(slices.Collect(maps.Values(series.Tags)), "")
		for _, row := range series.Values {
			nanos, badTime := json.Number(row[0]).Int64()
			value, badValue := json.Number(bytes.Trim(row[1], `"`)).Float64()
			if cmp.Or(badTime, badValue) != nil {
				return nil, errNoInfluxQL
			}
			points = append(points, Point{Sensor: sensor, Time: time.Unix(0, nanos).UTC(), Value: value})
		}
	}
	slices.SortStableFunc(points, func(p, q Point) int { return p.Time.Compare(q.Time) })
	return points, nil
}
