package storage

import (
	"context"
	"fmt"
	"iter"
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
	// maxSilence is how far back a server that limits a query's range is searched for the next older point.
	// A search that finds nothing takes 137 queries.
	maxSilence = 365 * 24 * time.Hour
)

// earliest is close to the oldest time that InfluxDB can store.
var earliest = time.Date(1678, 1, 1, 0, 0, 0, 0, time.UTC)

// A Selection names a numeric field, and the tag that holds its sensors' ids.
type Selection struct {
	Measurement, Tag, Field string
	Measured                bool // only points whose field imputed is false

	conditions string // those of Where, each after " AND "
}

// Read returns, in time order, the selected values from one time up to another. It sets only the
// Sensor, Time and Value of a point. Its errors are those of Measured.
func (db *InfluxDB) Read(ctx context.Context, s Selection, from, to time.Time) ([]Point, error) {
	return db.newScanner().scan(ctx, s.query(), from, to)
}

// Measured yields, in time order, the measured values of the newest steps that have any, however
// old they are. Only on a server that limits a query's range does it stop at a year without any.
// It sets only the Sensor, Time and Value of a point, and ends at the first error,
// a [QueryError] or an [*UnavailableError].
func (db *InfluxDB) Measured(ctx context.Context, grid window.Grid, steps int, measurements ...string) iter.Seq2[Point, error] {
	return func(yield func(Point, error) bool) {
		s, values, grid := db.newScanner(), measuredValues(measurements...), evenGrid(grid)
		counts, err := s.countNewest(ctx, values, grid, steps)
		if err != nil {
			yield(Point{}, err)
			return
		}
		values.rest = `GROUP BY "sensor"`
		for from, to := range pages(counts, steps) {
			points, err := s.scan(ctx, values, from, to.Add(grid.Step))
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

// evenGrid returns a grid of equal steps, by which a query can group, each of which holds the start of one step of g.
// Those starts move when the clocks of g's zone change, so they are put in the middle.
func evenGrid(g window.Grid) window.Grid {
	if g.Zone() == time.UTC {
		return g
	}
	even, edge := window.Grid{Step: g.Step}, g.Start(g.Index(time.Now())).Add(-g.Step/2)
	even.Offset = edge.Sub(even.Start(even.Index(edge)))
	return even
}

// MeasuredThrough returns a time after which the measurements have no measured point so far: that of
// the newest, or the present if the server will not search so far. It is zero if they have none.
// Its errors are those of Measured.
func (db *InfluxDB) MeasuredThrough(ctx context.Context, measurements ...string) (time.Time, error) {
	s, now := db.newScanner(), time.Now().UTC()
	newest, err := s.newestAtOnce(ctx, measuredValues(measurements...), now)
	if s.limited() {
		return now, err
	}
	return newest, err
}

const (
	onlyMeasured = `"imputed" = false`
	onlyNewest   = "ORDER BY time DESC LIMIT 1"
)

func measuredValues(measurements ...string) query {
	quoted := make([]string, len(measurements))
	for i, m := range measurements {
		quoted[i] = quote(m)
	}
	return query{field: `"value"`, from: strings.Join(quoted, ","), where: onlyMeasured}
}

// newestAtOnce asks for the time of the newest value before a time in one query. If that is too much
// for the server, it finds nothing, and the scanner is limited from then on.
func (s *scanner) newestAtOnce(ctx context.Context, values query, before time.Time) (time.Time, error) {
	values.rest = onlyNewest
	found, failure := s.db.run(ctx, values, earliest, before)
	if failure != nil {
		if err := s.blameRange(ctx, values, before, failure); err != nil {
			return time.Time{}, err
		}
		found, failure = s.db.run(ctx, values, earliest, before) // a passing failure must not hide old points
	}
	if failure != nil {
		s.span = coreSpan
	}
	return lastTime(found), nil
}

// newest returns the time of the newest value before a time, or the zero time.
func (s *scanner) newest(ctx context.Context, values query, before time.Time) (time.Time, error) {
	if !s.limited() {
		if newest, err := s.newestAtOnce(ctx, values, before); err != nil || !s.limited() {
			return newest, err
		}
	}
	values.rest = onlyNewest
	for to := before; before.Sub(to) < maxSilence; to = to.Add(-coreSpan) {
		// These answers are short, so what a slow link did to the span does not apply.
		found, err := s.db.newScanner().scan(ctx, values, to.Add(-coreSpan), to)
		if err != nil || len(found) > 0 {
			return lastTime(found), err
		}
	}
	return time.Time{}, nil
}

func lastTime(points []Point) time.Time {
	if len(points) == 0 {
		return time.Time{}
	}
	return points[len(points)-1].Time
}

// countNewest counts the points of the newest steps that have any. One query would read all that is
// stored, and outlast its timeout on a large network, so it goes back a few pages at a time.
func (s *scanner) countNewest(ctx context.Context, values query, grid window.Grid, steps int) (counts []Point, err error) {
	count := values
	count.field, count.rest = `count("value")`, fmt.Sprintf("GROUP BY time(%dns, %dns) fill(none)", grid.Step, grid.Offset)
	before, seek := time.Now(), true
	var last int64 // the newest step that is still to be counted
	for span := int64(1); steps > 0; {
		if seek {
			newest, err := s.newest(ctx, values, before)
			if err != nil || newest.IsZero() {
				return counts, err
			}
			last = grid.Index(newest)
		}
		from := grid.Start(last + 1 - span)
		found, err := s.scan(ctx, count, from, grid.Start(last+1))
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
		counts, last, before, seek = append(found, counts...), last-span, from, len(found) == 0
		if points < pageSize && !seek {
			span = min(spanGrowth*span, int64(steps), int64(grid.Steps(maxSpan)))
		}
	}
	return counts, nil
}

var identifier = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func quote(name string) string { return `"` + identifier.Replace(name) + `"` }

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
