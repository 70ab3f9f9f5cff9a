// Package measurement reads a user's own measurement in InfluxDB. It finds the names that were not given, checks those
// that were, and fetches the readings and the sensors' positions. It never writes.
package measurement

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"ekmcd/internal/input/table"
	"ekmcd/internal/sensor"
	"ekmcd/storage"
)

// maxListed is how many names a message lists.
const maxListed = 30

// Names are what the user has said of a measurement. Each may be empty.
type Names struct {
	Measurement, Tag, Field string
	Where                   map[string]string // the values that some tags must have
}

// A Source is a measurement whose names are known to exist.
type Source struct {
	DB *storage.InfluxDB
	storage.Selection
	Measurements []string // all that the bucket has

	columns storage.Columns
}

// String names the source in a message.
func (s *Source) String() string { return fmt.Sprintf("measurement %q", s.Measurement) }

// Open checks the names against a bucket. An error about a name lists those that exist.
func Open(ctx context.Context, db *storage.InfluxDB, bucket string, n Names) (s *Source, err error) {
	s = &Source{DB: db}
	s.Measurements, err = db.Measurements(ctx)
	if err != nil && s.takeUnchecked(ctx, n) {
		return s, nil
	}
	if len(s.Measurements) == 0 { // which is also what InfluxDB 1 answers for a database that it does not have
		database, _, _ := strings.Cut(bucket, "/")
		if all, failure := db.Databases(ctx); failure == nil && !slices.Contains(all, database) {
			return nil, fmt.Errorf("InfluxDB has no bucket %q that the token may read; set --bucket to one of %s", database, list(all))
		}
	}
	if err != nil {
		return nil, err
	}
	s.Measurement, err = choose(fmt.Sprintf("bucket %q", bucket), "measurement", "--measurement", n.Measurement, "", s.Measurements)
	if err != nil {
		return nil, err
	}
	s.columns, err = db.Columns(ctx, s.Measurement)
	if err != nil {
		return nil, err
	}
	if err := s.chooseColumns(n); err != nil {
		return nil, err
	}
	return s, s.addConditions(ctx, n.Where)
}

// takeUnchecked takes the names as they are, and reports whether the server runs their query. It is for one that lists no names.
func (s *Source) takeUnchecked(ctx context.Context, n Names) bool {
	if n.Measurement == "" {
		return false
	}
	s.Selection = storage.Selection{Measurement: n.Measurement, Tag: cmp.Or(n.Tag, "sensor"), Field: cmp.Or(n.Field, "value")}
	for _, tag := range slices.Sorted(maps.Keys(n.Where)) {
		s.Selection = s.Where(tag, n.Where[tag])
	}
	now := time.Now()
	if _, err := s.DB.Read(ctx, s.Selection, now.Add(-time.Second), now); err != nil {
		return false
	}
	s.Measurements = []string{n.Measurement}
	return true
}

// chooseColumns sets the tag and the field: those given, else those with a usual name, else the only ones.
func (s *Source) chooseColumns(n Names) (err error) {
	c := s.columns
	lat, lon := table.PositionColumns(slices.Concat(c.Tags, c.Fields))
	likely := func(names []string, usual string) string {
		if usual != "" && slices.Contains(names, usual) {
			return usual
		}
		others := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			_, isCondition := n.Where[name]
			return name == lat || name == lon || isCondition
		})
		if len(others) == 1 {
			return others[0]
		}
		return ""
	}
	usualTag := table.IDColumn(c.Tags)
	if slices.Contains(c.Tags, "sensor") {
		usualTag = "sensor"
	}
	s.Tag, err = choose(s.String(), "tag", "--tag", n.Tag, likely(c.Tags, usualTag), c.Tags)
	if err != nil {
		return err
	}
	s.Field, err = choose(s.String(), "numeric field", "--field", n.Field, likely(c.Numbers, "value"), c.Numbers)
	s.Measured = s.Field == "value" && slices.Contains(c.Fields, "imputed") && slices.Contains(c.Fields, "expected") // a series of ekmcd
	return err
}

func (s *Source) addConditions(ctx context.Context, where map[string]string) error {
	for _, tag := range slices.Sorted(maps.Keys(where)) {
		if _, err := choose(s.String(), "tag", "--where", tag, "", s.columns.Tags); err != nil {
			return err
		}
		values, err := s.DB.TagValues(ctx, s.Measurement, tag)
		if err != nil {
			return err
		}
		s.Selection = s.Where(tag, where[tag])
		if slices.Contains(values, where[tag]) {
			continue
		}
		// A server may list only the values of recent points, and none lists the empty one.
		if oldest, err := s.DB.Oldest(ctx, s.Selection, time.Now().Add(-maxSilence)); err != nil || len(oldest) == 0 {
			return cmp.Or(err, fmt.Errorf("tag %q has no value %q; set --where to one of %s", tag, where[tag], list(values)))
		}
	}
	return nil
}

// CheckIDs returns an error if the measurement has no reading of any of the sensors.
// On a server that limits a query's range, it searches only from the time given.
func (s *Source) CheckIDs(ctx context.Context, sensors []sensor.Sensor, from time.Time) error {
	oldest, err := s.DB.Oldest(ctx, s.Selection, from)
	ids := map[string]bool{}
	for _, p := range oldest {
		ids[p.Sensor] = true
	}
	if err != nil || slices.ContainsFunc(sensors, func(listed sensor.Sensor) bool { return ids[listed.ID] }) {
		return err
	}
	return s.noListedID(ids)
}

func (s *Source) noListedID(ids map[string]bool) error {
	return fmt.Errorf("no id of the sensor list is in tag %q of %s, which has %s; its tags are %s", s.Tag, s, list(slices.Sorted(maps.Keys(ids))), list(s.columns.Tags))
}

// choose returns the given name or else the likely one, if that exists in a place.
func choose(place, what, flag, given, likely string, exist []string) (string, error) {
	switch name := cmp.Or(given, likely); {
	case name != "" && slices.Contains(exist, name):
		return name, nil
	case len(exist) == 0:
		return "", fmt.Errorf("%s has no %s at all", place, what)
	case name == "":
		return "", fmt.Errorf("set %s to a %s of %s: %s", flag, what, place, list(exist))
	default:
		return "", fmt.Errorf("%s has no %s %q; set %s to one of %s", place, what, name, flag, list(exist))
	}
}

// list quotes some names for a message.
func list(names []string) string {
	if len(names) > maxListed {
		return fmt.Sprintf("%.80q and %d more", names[:maxListed], len(names)-maxListed)
	}
	return fmt.Sprintf("%.80q", names)
}
