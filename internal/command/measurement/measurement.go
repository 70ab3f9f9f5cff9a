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

	"ekmcd/internal/input/table"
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
		if _, err := choose(fmt.Sprintf("tag %q", tag), "value", "--where", where[tag], "", values); err != nil {
			return err
		}
		s.Selection = s.Where(tag, where[tag])
	}
	return nil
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
