package timetext

import (
	"testing"
	"time"
)

func TestDates(t *testing.T) {
	for want, spellings := range map[string][]string{
		"2026-01-31T13:00:00Z": {
			"2026-01-31T13:00:00Z", "2026-01-31T14:00:00+01:00", "2026-01-31 07:30:00-0530", "2026-01-31 14:00:00 +01", "2026/1/31 13:00",
			"2026-01-31 13", "2026-01-31 13:00:00 UTC", "2026-01-31 14:00:00 +0100 UTC", "31.01.2026 13:00", "31.1.26 13.00", "31/01/2026, 13:00",
			"31-Jan-26 1:00 PM", "January 31, 2026 1\u202fpm", "Sat, 31 Jan 2026 13:00:00 GMT", "20260131130000", "2026013113", "20260131T1300Z",
		},
		"2026-01-31T00:00:00Z":    {"2026-01-31", "20260131", "2026-01-30 24:00", "Jan 31 2026 12:00 AM"},
		"1999-01-31T00:00:01.25Z": {"31.01.99 0:00:01,25"},
		"":                        {"", "Total", "21.4", "2026-02-30", "2026-01-31 25:00", "2026-01-31 13:60", "2026-01-31 13:00 PM", "2026-01-31-13", "31 Foo 2026", "0026-01-31", "2026-01-31 13:00 CET"},
	} {
		for _, text := range spellings {
			var got string
			if d, ok := ParseDate(text); ok {
				if at, ok := d.In(d.Orders()[0]); ok {
					got = at.Format(time.RFC3339Nano)
				}
			}
			if got != want {
				t.Errorf("%q: got %q, want %q", text, got, want)
			}
		}
	}
}

func TestIntervals(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"1d": 24 * time.Hour, "1d12h": 36 * time.Hour, "0.5d": 12 * time.Hour, "90 s": 90 * time.Second, "0": 0, "off": 0, "Never": 0,
		"": -1, "60": -1, "d": -1, "1 day": -1, "-1d": -1, "999999d": -1,
	} {
		got, err := Interval(text)
		if err != nil {
			got = -1
		}
		if got != want {
			t.Errorf("%q: got %v, want %v", text, got, want)
		}
	}
}
