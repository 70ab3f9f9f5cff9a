package measurement

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"ekmcd/internal/command/console"
	"ekmcd/internal/input/table"
	"ekmcd/internal/sensor"
	"ekmcd/storage"
)

const (
	// DefaultReadings is about how many of the newest readings are fetched if no first time is given.
	DefaultReadings = 500_000
	// MaxReadings bounds a range that is given, since all of it is held in memory: init takes nearly 1 KiB for each.
	MaxReadings = 2_000_000

	// A query's range grows or shrinks by spanFactor, within these bounds, until it gives about pageSize readings.
	pageSize   = 50_000
	spanFactor = 4
	minSpan    = time.Minute
	maxSpan    = 30 * 24 * time.Hour

	// Without a first time, the search for the newest reading goes back maxAge, and that for the next older one maxSilence.
	maxAge     = 20 * maxSilence
	maxSilence = 366 * 24 * time.Hour
)

// A Request says which readings to fetch.
type Request struct {
	From, To time.Time // From may be zero
	// Table has the sensors, or else may name the tags or fields that have their positions.
	Table table.Options
}

// Data is what was fetched.
type Data struct {
	Sensors  []sensor.Sensor
	Readings []sensor.Reading // of those sensors, in time order; there is at least one
}

// Fetch returns the readings and their sensors. It says on stderr what it has read, and what it has left out.
func (s *Source) Fetch(ctx context.Context, r Request, stderr io.Writer) (d Data, err error) {
	var lat, lon string
	d.Sensors = r.Table.Sensors
	if d.Sensors == nil {
		lat, lon, err = s.positionColumns(r.Table)
		if err != nil {
			return d, err
		}
	}
	all, err := s.readings(ctx, r.From, r.To, DefaultReadings, MaxReadings)
	if err != nil {
		return d, err
	}
	if len(all) == 0 {
		return d, s.nothingInRange(ctx, r)
	}
	ids := map[string]bool{}
	for _, reading := range all {
		ids[reading.Sensor] = true
	}
	if d.Sensors == nil {
		d.Sensors, err = s.sensors(ctx, lat, lon, all[0].Time, r.To, ids, stderr)
		if err != nil {
			return d, err
		}
	}
	unlisted := maps.Clone(ids)
	for _, listed := range d.Sensors {
		delete(unlisted, listed.ID)
	}
	switch names := list(slices.Sorted(maps.Keys(unlisted))); {
	case len(unlisted) == len(ids):
		return d, s.noListedID(ids)
	case len(unlisted) > 0 && r.Table.Sensors != nil && !r.Table.IgnoreUnlisted:
		console.Linef(stderr, "warning: %s: left out, since the sensor list does not have them: %s", s, names)
	}
	d.Readings = slices.DeleteFunc(all, func(reading sensor.Reading) bool { return unlisted[reading.Sensor] })
	console.Linef(stderr, "read %d readings of %d sensors from %s (tag %q, field %q), from %s to %s", len(d.Readings), len(ids)-len(unlisted),
		s, s.Tag, s.Field, stamp(d.Readings[0].Time), stamp(d.Readings[len(d.Readings)-1].Time))
	return d, nil
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// readings goes back from a time, page by page. It ends at from or, if that is zero, when it has enough.
func (s *Source) readings(ctx context.Context, from, to time.Time, enough, limit int) (all []sensor.Reading, err error) {
	stop := from
	if from.IsZero() {
		stop = to.Add(-maxAge)
	}
	for span := minSpan; to.After(stop) && (!from.IsZero() || len(all) < enough); {
		start := slices.MaxFunc([]time.Time{stop, to.Add(-span)}, time.Time.Compare)
		points, err := s.DB.Read(ctx, s.Selection, start, to)
		if err != nil {
			return nil, err
		}
		if !from.IsZero() && len(all)+len(points) > limit {
			return nil, fmt.Errorf("%s has more than %d readings in that range, which is the limit; those from %s on are within it", s, limit, stamp(to))
		}
		for _, p := range slices.Backward(points) {
			if from.IsZero() && len(all) >= enough && !p.Time.Equal(all[len(all)-1].Time) {
				break
			}
			all = append(all, sensor.Reading{Sensor: p.Sensor, Time: p.Time, Value: p.Value})
		}
		if from.IsZero() && len(points) > 0 {
			stop = points[0].Time.Add(-maxSilence)
		}
		to = start
		switch {
		case spanFactor*len(points) < pageSize:
			span = min(span*spanFactor, maxSpan)
		case len(points) > spanFactor*pageSize:
			span = max(span/spanFactor, minSpan)
		}
	}
	slices.Reverse(all)
	return all, nil
}

// nothingInRange returns the error of an empty range, with the time at which the readings begin if that can be found.
func (s *Source) nothingInRange(ctx context.Context, r Request) error {
	err := fmt.Errorf("%s has no reading in field %q in that range of time", s, s.Field)
	oldest, _ := s.DB.Oldest(ctx, s.Selection, r.To.Add(-maxSilence)) // the error above is the one to report
	if len(oldest) == 0 {
		return err
	}
	return fmt.Errorf("%w; its first is at %s", err, stamp(slices.MinFunc(oldest, func(p, q storage.Point) int { return p.Time.Compare(q.Time) }).Time))
}

// positionColumns returns the tags or fields that have the latitudes and the longitudes.
func (s *Source) positionColumns(o table.Options) (lat, lon string, err error) {
	all := slices.Concat(s.columns.Tags, s.columns.Fields)
	lat, lon = table.PositionColumns(all)
	lat, err = choose(s.String(), "tag or field", "--lat-column", o.LatColumn, lat, all)
	if err == nil {
		lon, err = choose(s.String(), "tag or field", "--lon-column", o.LonColumn, lon, all)
	}
	if err != nil {
		return "", "", fmt.Errorf("the sensors need positions; give a list with --sensors, or else: %w", err)
	}
	return lat, lon, nil
}

// sensors returns those of the ids that have a position, each at its newest.
func (s *Source) sensors(ctx context.Context, lat, lon string, from, to time.Time, ids map[string]bool, stderr io.Writer) (sensors []sensor.Sensor, err error) {
	if len(ids) > sensor.MaxCount {
		return nil, fmt.Errorf("tag %q has more than %d ids; choose some with --sensors or --where", s.Tag, sensor.MaxCount)
	}
	columns := []string{lat, lon}
	if !slices.Contains(s.columns.Fields, lat) { // tags alone select nothing
		columns = append(columns, s.Field)
	}
	// A position may have been written once, long before the readings.
	latest, err := s.DB.Latest(ctx, s.Selection, from.Add(-maxSilence), to, columns...)
	if err != nil {
		return nil, err
	}
	var leftOut []string
	var cause error
	for _, id := range slices.Sorted(maps.Keys(ids)) {
		site := table.Site{ID: id}
		if cells, found := latest[id]; found {
			site.Lat, site.Lon = cells[0], cells[1]
		}
		placed, err := site.Sensor()
		if err == nil {
			sensors = append(sensors, placed)
			continue
		}
		leftOut = append(leftOut, id)
		if cause == nil {
			cause = fmt.Errorf("sensor %.80q: %w", id, err)
		}
	}
	if len(sensors) == 0 {
		return nil, fmt.Errorf("%s has no position in %q and %q, so give a list with --sensors: %w", s, lat, lon, cause)
	}
	if len(leftOut) > 0 {
		console.Linef(stderr, "warning: %s: left out %s; to use them, give a list with --sensors: %v", s, list(leftOut), cause)
	}
	return sensors, nil
}
