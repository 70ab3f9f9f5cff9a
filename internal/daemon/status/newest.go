package status

import (
	"time"

	"ekmcd/storage"
)

// A Sample is a stored point in brief. The zero value is none.
type Sample struct {
	Time                time.Time
	Value, Lower, Upper float64
	Imputed             bool
}

// Remember keeps each sensor's newest stored point.
func (t *Tracker) Remember(points []storage.Point) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, p := range points {
		if p.Measurement == t.network.Name && !p.Time.Before(t.newest[p.Sensor].Time) {
			t.newest[p.Sensor] = Sample{p.Time, p.Value, p.Lower, p.Upper, p.Imputed}
		}
	}
}

// Newest returns the newest point of a sensor that the tracker has been given.
func (t *Tracker) Newest(id string) Sample {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.newest[id]
}

// BeginRecall reports whether the caller is the first to ask since the network started.
// That one gives Remember the newest points from before the start.
func (t *Tracker) BeginRecall() (first bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	first, t.recalled = !t.recalled, true
	return first
}
