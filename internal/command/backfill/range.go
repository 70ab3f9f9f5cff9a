package backfill

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"ekmcd/internal/input/timetext"
)

// ParseRange reads --from and --to. A time without an offset is in the zone, or UTC if that is nil.
func ParseRange(fromText, toText string, zone *time.Location, now time.Time) (from, to time.Time, err error) {
	parse := func(flag, text string) (time.Time, error) {
		for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
			t, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), cmp.Or(zone, time.UTC))
			if err == nil && timetext.Representable(t) {
				return t, nil
			}
		}
		return time.Time{}, fmt.Errorf("%s is %q, not a time such as 2025-01-31 or 2025-01-31T12:00:00Z", flag, text)
	}
	from, badFrom := parse("--from", fromText)
	to, badTo := parse("--to", toText)
	switch err = cmp.Or(badFrom, badTo); {
	case err != nil:
	case !from.Before(to):
		err = fmt.Errorf("--from %s is not before --to %s", fromText, toText)
	case to.After(now):
		err = fmt.Errorf("--to %s is in the future", toText)
	}
	return from, to, err
}
