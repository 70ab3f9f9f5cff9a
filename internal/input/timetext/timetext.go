// Package timetext reads times, zones and durations as devices and people write them.
package timetext

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // zones work on a machine that has none installed
)

// Representable reports whether the steps around t can be counted in nanoseconds since the epoch.
// Those reach from 1678 to 2261, and the widest window of the longest steps needs nearly 30 years at each end.
func Representable(t time.Time) bool { return 1710 <= t.Year() && t.Year() < 2230 }

// Epoch reads a count since 1970, exactly. Its size gives its unit: up to 11 digits before the
// point are seconds, up to 14 milliseconds, up to 17 microseconds, and more are nanoseconds.
func Epoch(text string) (time.Time, bool) {
	if strings.ContainsAny(text, "eE") { // it was a float already, so no digit is lost here
		f, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return time.Time{}, false
		}
		text = strconv.FormatFloat(f, 'f', -1, 64)
	}
	whole, fraction, _ := strings.Cut(text, ".")
	count, err := strconv.ParseUint(whole, 10, 63)
	if err != nil || strings.Trim(fraction, "0123456789") != "" {
		return time.Time{}, false
	}
	unit := uint64(time.Second)
	for limit := uint64(1e11); count >= limit && unit > 1; limit *= 1000 {
		unit /= 1000
	}
	if count >= math.MaxInt64/unit {
		return time.Time{}, false
	}
	nanos := count * unit
	for _, digit := range fraction {
		unit /= 10
		nanos += uint64(digit-'0') * unit
	}
	t := time.Unix(0, int64(nanos)).UTC()
	return t, Representable(t)
}

// Instants returns when the clocks of a zone showed wall, a time whose own zone is UTC.
// The two differ if the clocks went back over it. If they skipped it, ok is false.
func Instants(wall time.Time, zone *time.Location) (first, last time.Time, ok bool) {
	for _, nearby := range [...]time.Duration{-24 * time.Hour, 24 * time.Hour} {
		_, offset := wall.Add(nearby).In(zone).Zone()
		t := wall.Add(-time.Duration(offset) * time.Second)
		if _, actual := t.In(zone).Zone(); actual != offset {
			continue
		}
		if !ok {
			first, ok = t, true
		}
		last = t
	}
	return first, last, ok
}

// Zone reads a name such as Europe/Berlin, or a fixed offset such as +01:00.
func Zone(name string) (*time.Location, error) {
	if t, err := time.Parse("-07:00", name); err == nil {
		_, offset := t.Zone()
		return time.FixedZone(name, offset), nil
	}
	if strings.EqualFold(name, "UTC") {
		return time.UTC, nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil || zone == time.Local { // "Local" would make results depend on the machine
		return nil, fmt.Errorf("%q is not a time zone such as UTC, Europe/Berlin or +01:00", name)
	}
	return zone, nil
}

var days = regexp.MustCompile(`^(-?)([\d.]+)d(\d.*)?$`)

// Duration reads a duration as [time.ParseDuration] does, and also days of 24 hours: 1d, 1d12h.
func Duration(text string) (time.Duration, error) {
	spelt := strings.ReplaceAll(text, " ", "")
	if m := days.FindStringSubmatch(spelt); m != nil {
		if n, err := strconv.ParseFloat(m[2], 64); err == nil {
			spelt = fmt.Sprintf("%s%fh%s", m[1], 24*n, m[3])
		}
	}
	d, err := time.ParseDuration(spelt)
	if err != nil {
		return 0, fmt.Errorf("%q is not a duration such as 30s, 5m, 1h or 1d", text)
	}
	return d, nil
}

// Interval reads a duration between repetitions. It is 0 for "0", "off" and "never".
func Interval(text string) (time.Duration, error) {
	if strings.EqualFold(text, "off") || strings.EqualFold(text, "never") {
		return 0, nil
	}
	d, err := Duration(text)
	if err != nil || d < 0 {
		return 0, fmt.Errorf("%q is neither a duration such as 6h or 1d, nor off", text)
	}
	return d, nil
}

// FormatDuration writes d as a person would: 1d, 90m, 1.5s.
func FormatDuration(d time.Duration) string {
	for _, unit := range []struct {
		size time.Duration
		name string
	}{{24 * time.Hour, "d"}, {time.Hour, "h"}, {time.Minute, "m"}} {
		if d != 0 && d%unit.size == 0 {
			return fmt.Sprintf("%d%s", d/unit.size, unit.name)
		}
	}
	return d.String()
}
