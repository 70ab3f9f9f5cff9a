package storage

import (
	"context"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"
)

const (
	// sensorsPerQuery keeps a query's URL and its answer short.
	sensorsPerQuery = 50
	// maxNamedSensors limits the number of queries. For more sensors than this, one query asks for all.
	maxNamedSensors = 10 * sensorsPerQuery
)

var literal = strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\n", `\n`)

// Spare returns the points without those estimates, stamped no later than through, that would
// overwrite a measured point. The estimates must be of one measurement. Its errors are those of Measured.
func (db *InfluxDB) Spare(ctx context.Context, points []Point, through time.Time) ([]Point, error) {
	atRisk := func(p Point) bool { return p.Imputed && !p.Time.After(through) }
	estimates := slices.DeleteFunc(slices.Clone(points), func(p Point) bool { return !atRisk(p) })
	if len(estimates) == 0 {
		return points, nil
	}
	measured, err := db.MeasuredAt(ctx, estimates[0].Measurement, estimates)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(points), func(p Point) bool { return atRisk(p) && measured(p) }), nil
}

// MeasuredAt returns a function that reports, for each of the points, whether a measurement has a
// measured point of the same sensor and time. Its errors are those of Measured.
func (db *InfluxDB) MeasuredAt(ctx context.Context, measurement string, points []Point) (func(Point) bool, error) {
	type cell struct {
		sensor string
		nanos  int64
	}
	measured, s := map[cell]bool{}, db.newScanner()
	for condition, times := range sensorGroups(points) {
		q := measuredValues(measurement)
		q.where, q.rest = q.where+condition, `GROUP BY "sensor"`
		for first, last := range runs(times) {
			found, err := s.scan(ctx, q, first, last.Add(1))
			if err != nil {
				return nil, err
			}
			for _, p := range found {
				measured[cell{p.Sensor, p.Time.UnixNano()}] = true
			}
		}
	}
	return func(p Point) bool { return measured[cell{p.Sensor, p.Time.UnixNano()}] }, nil
}

// sensorGroups yields, for each group of the points' sensors, what to add to a query's condition, and their times.
func sensorGroups(points []Point) iter.Seq2[string, []time.Time] {
	timesOf := map[string][]time.Time{}
	for _, p := range points {
		timesOf[p.Sensor] = append(timesOf[p.Sensor], p.Time)
	}
	return func(yield func(string, []time.Time) bool) {
		if len(timesOf) > maxNamedSensors {
			yield("", slices.Concat(slices.Collect(maps.Values(timesOf))...))
			return
		}
		for sensors := range slices.Chunk(slices.Sorted(maps.Keys(timesOf)), sensorsPerQuery) {
			var names []string
			var times []time.Time
			for _, sensor := range sensors {
				names, times = append(names, `"sensor" = '`+literal.Replace(sensor)+`'`), append(times, timesOf[sensor]...)
			}
			if !yield(" AND ("+strings.Join(names, " OR ")+")", times) {
				return
			}
		}
	}
}

// runs sorts the times, and yields the first and last of each run that has no long gap.
// So one very late point does not have all the time in between read.
func runs(times []time.Time) iter.Seq2[time.Time, time.Time] {
	slices.SortFunc(times, time.Time.Compare)
	return func(yield func(first, last time.Time) bool) {
		first := 0
		for i, t := range times {
			if i+1 < len(times) && times[i+1].Sub(t) < coreSpan {
				continue
			}
			if !yield(times[first], t) {
				return
			}
			first = i + 1
		}
	}
}
