package backfill

import (
	"cmp"
	"fmt"
	"time"

	"ekmcd/internal/input/timetext"
)

// ParseRange reads --from and --to. A time without an offset is in the zone, or UTC if that is nil.
func ParseRange(fromText, toText string, zone *time.Location, now time.Time) (from, to time.Time, err error) {
	from, badFrom := parseTime("--from", fromText, zone)
	to, badTo := parseTime("--to", toText, zone)
	switch err = cmp.Or(badFrom, badTo); {
	case err != nil:
	case !from.Before(to):
		err = fmt.Errorf("--from %s is not before --to %s", fromText, toText)
	case to.After(now):
		err = fmt.Errorf("--to %s is in the future", toText)
	}
	return from, to, err
}

// ParseOpenRange is like ParseRange, for a range that is only read. Without --from it returns the zero time,
// and without --to, or for one in the future, the present.
func ParseOpenRange(fromText, toText string, zone *time.Location, now time.Time) (from, to time.Time, err error) {
	if fromText != "" {
		from, err = parseTime("--from", fromText, zone)
	}
	if toText != "" && err == nil {
		to, err = parseTime("--to", toText, zone)
	}
	if to.IsZero() || to.After(now) {
		to, toText = now, "now"
	}
	if err == nil && !from.Before(to) {
		err = fmt.Errorf("--from %s is not before --to %s", fromText, toText)
	}
	return from, to, err
}

func parseTime(flag, text string, zone *time.Location) (time.Time, error) {
	t, err := timetext.Typed(text, cmp.Or(zone, time.UTC))
	if err != nil {
		return time.Time{}, fmt.Errorf("%s is %w", flag, err)
	}
	return t, nil
}
