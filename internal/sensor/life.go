package sensor

import "time"

// A Life says when a sensor is in place, and how often it reports. Each part is zero if the list does not say.
type Life struct {
	Installed, Retired time.Time // in UTC
	Cadence            time.Duration
	// Unread says what the list has in place of one of these, if that could not be read.
	Unread string
}

// Includes reports whether the sensor has been installed at a time, and not yet retired.
func (l *Life) Includes(t time.Time) bool {
	return (l.Installed.IsZero() || !t.Before(l.Installed)) && (l.Retired.IsZero() || t.Before(l.Retired))
}

// Endless reports whether the life includes every time.
func (l *Life) Endless() bool { return l.Installed.IsZero() && l.Retired.IsZero() }
