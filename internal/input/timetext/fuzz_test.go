package timetext

import (
	"strconv"
	"testing"
	"time"
)

// FuzzText requires that what is read can be written plainly, and is then read the same.
func FuzzText(f *testing.F) {
	for _, text := range []string{
		"2026-01-31T14:00:00.5+01:00", "25.10.26 2:30", "Sat, 31 Jan 2026 1:00 PM GMT", "20260329023000", "1767225600.123", "1.7e12", "1d12h", "1.5s",
	} {
		f.Add(text)
	}
	berlin, err := Zone("Europe/Berlin")
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if d, err := Interval(text); err == nil {
			if again, err := Interval(FormatDuration(d)); err != nil || again != d {
				t.Errorf("%v became %v, %v", d, again, err)
			}
		}
		if at, ok := Epoch(text); ok && at.UnixNano() >= 1e17 {
			if again, _ := Epoch(strconv.FormatInt(at.UnixNano(), 10)); !again.Equal(at) {
				t.Errorf("%v became %v", at, again)
			}
		}
		date, ok := ParseDate(text)
		if !ok {
			return
		}
		for _, order := range date.Orders() {
			if at, ok := date.In(order); ok {
				requireInstant(t, at, berlin)
			}
		}
	})
}

func requireInstant(t *testing.T, at time.Time, zone *time.Location) {
	const layout = "2006-01-02 15:04:05.999999999"
	plain, ok := ParseDate(at.Format(layout))
	if again, _ := plain.In(YearFirst); !ok || !again.Equal(at) || !time.Unix(0, at.UnixNano()).Equal(at) {
		t.Errorf("%v became %v", at, again)
	}
	first, last, ok := Instants(at, zone)
	if ok && (last.Before(first) || first.In(zone).Format(layout) != at.Format(layout) || last.In(zone).Format(layout) != at.Format(layout)) {
		t.Errorf("the clocks did not show %v at %v and %v", at, first, last)
	}
}
