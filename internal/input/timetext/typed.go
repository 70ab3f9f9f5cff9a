package timetext

import (
	"fmt"
	"regexp"
	"time"
)

// lostPlus matches a time whose offset has a space for its plus sign, which is what a plus means in a URL.
var lostPlus = regexp.MustCompile(`^(.*\d:\d\d\S*) (\d\d:?\d\d)$`)

// Typed reads a time that a user has put in an address or a flag. Without an offset, it is on a zone's clock.
// Of a time that the clocks showed twice, it takes the first. A date alone is the day's first instant.
func Typed(text string, zone *time.Location) (time.Time, error) {
	date, ok := ParseDate(lostPlus.ReplaceAllString(text, "$1+$2"))
	if !ok || !date.Unambiguous() {
		return time.Time{}, fmt.Errorf("%.40q, not a time such as 2026-01-31T12:00:00Z", text)
	}
	t, ok := date.In(YearFirst)
	if ok && date.Local {
		wall := t
		t, _, ok = Instants(wall, zone)
		if !ok && date.DayOnly {
			return JumpOver(wall, zone), nil
		}
	}
	if !ok {
		return time.Time{}, fmt.Errorf("%.40q, which the calendar or the clocks of %s do not have, or is not from 1710 to 2229", text, zone)
	}
	return t, nil
}
