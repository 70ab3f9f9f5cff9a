package engine

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"testing"
	"time"

	"ekmcd/imputer"
	"ekmcd/internal/sensor"
	"ekmcd/storage"
	"ekmcd/window"
)

// A station drives an engine of the sensors a and b, whose steps are hours counted from 2020.
type station struct {
	*Driver
	t *testing.T
}

var (
	stationSensors = []sensor.Sensor{{ID: "a"}, {ID: "b", X: 1000}}
	stationStart   = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
)

func stationSettings(uses ...Used) Settings {
	s := Defaults("own", time.Hour)
	s.Uses, s.Lateness = uses, 0
	return s
}

func newStation(t *testing.T, s Settings, history ...sensor.Reading) station {
	d := NewDriver(New(s, stationSensors, slices.Values(history)), func(context.Context, []storage.Point) error { return nil }, slog.Default())
	t.Cleanup(d.Close)
	return station{d, t}
}

func readingAt(quantity, id string, hour, value float64) sensor.Reading {
	return sensor.Reading{Quantity: quantity, Sensor: id, Time: stationStart.Add(time.Duration(hour * float64(time.Hour))), Value: value}
}

func (s station) add(readings ...sensor.Reading) {
	s.t.Helper()
	for _, r := range readings {
		if err := s.Add(s.t.Context(), r, stationStart.AddDate(5, 0, 0)); err != nil {
			s.t.Fatal(err)
		}
	}
}

// reach sends the network's own readings for an hour, which closes the hours before it.
func (s station) reach(hour float64) {
	s.add(readingAt("", "a", hour, 1), readingAt("", "b", hour, 1))
}

// expect compares the other quantities of a history, written as hour:row.
func (s station) expect(h imputer.History, want ...string) {
	s.t.Helper()
	got := make([]string, len(h.Others))
	for n, table := range h.Others {
		for t, step := range table.Steps {
			got[n] += fmt.Sprintf("%d:%v", step-stationStart.Unix()/3600, table.Rows[t])
		}
	}
	if !slices.Equal(got, want) {
		s.t.Errorf("got %q, want %q", got, want)
	}
}

func TestUsedReadingsCloseWithTheNetwork(t *testing.T) {
	s := newStation(t, stationSettings(Used{Name: "x", Aggregate: window.Sum}))
	s.reach(0)
	s.add(readingAt("x", "a", 0, 1), readingAt("x", "a", 0.5, 2), readingAt("x", "b", 1, 4), readingAt("x", "unlisted", 0, 9),
		readingAt("x", "a", 50, 5), readingAt("x", "b", 50, 6), readingAt("x", "a", 1e6, 7))
	s.expect(s.engine.recentSnapshot(), "") // they move no time on
	s.reach(1)
	s.expect(s.engine.recentSnapshot(), "0:[3 NaN]")
	s.add(readingAt("x", "b", 0, 8), readingAt("x", "a", 0.75, 4)) // late
	s.reach(2)
	s.expect(s.engine.recentSnapshot(), "0:[7 8]1:[NaN 4]")
	s.expect(s.engine.trainingSnapshot(), "0:[7 8]1:[NaN 4]")
	if counts := s.engine.counts; counts.Accepted != 6 || counts.Late != 0 {
		t.Errorf("the used readings were counted: %+v", counts)
	}
}

func TestAUsedCounterIsHandedOverAsGains(t *testing.T) {
	const total = 1e9 // beyond the digits of a history
	s := newStation(t, stationSettings(Used{Name: "m", Kind: imputer.Counter, Aggregate: window.Last}),
		readingAt("m", "a", -2, total+1), readingAt("m", "a", -3, total))
	s.reach(0)
	s.add(readingAt("m", "a", 0, total+5), readingAt("m", "a", 1, total+7), readingAt("m", "a", 2, 3), readingAt("m", "a", 4, 10))
	s.reach(5)
	s.expect(s.engine.recentSnapshot(), "-2:[1]1:[2]")
	s.add(readingAt("m", "a", 3, 6))
	s.expect(s.engine.trainingSnapshot(), "-2:[1]1:[2]3:[3]4:[4]")
}

func TestChangingUsesKeepsTheRemainingQuantities(t *testing.T) {
	w, x, y := Used{Name: "w", Aggregate: window.Mean}, Used{Name: "x", Aggregate: window.Mean}, Used{Name: "y", Aggregate: window.Mean}
	s := newStation(t, stationSettings(x, y))
	s.reach(0)
	s.add(readingAt("x", "a", 0, 1), readingAt("y", "a", 0, 2), readingAt("y", "a", 1, 3))
	s.reach(1)
	if err := s.Reconfigure(t.Context(), stationSettings(w, y), stationSensors); err != nil {
		t.Fatal(err)
	}
	if got := s.NewlyUsed(); !slices.Equal(got, []string{"w"}) {
		t.Errorf("newly used: %q", got)
	}
	s.LoadNewlyUsed(slices.Values([]sensor.Reading{readingAt("w", "a", 0, 4), readingAt("w", "a", 1, 5), readingAt("y", "a", 0, 6)}))
	s.reach(2)
	s.expect(s.engine.recentSnapshot(), "0:[4]", "0:[2]1:[3]")
}

func TestUsedReadingsSurviveAJumpAndASilentNetwork(t *testing.T) {
	s := newStation(t, stationSettings(Used{Name: "x", Aggregate: window.Mean}))
	for hour := range maxOpenUsed + 3 {
		s.add(readingAt("x", "a", float64(hour-maxOpenUsed-2), 1))
	}
	if u := s.engine.used[0]; len(u.window.Open) != maxOpenUsed || u.history.Len() != 3 {
		t.Errorf("%d steps are open and %d closed", len(u.window.Open), u.history.Len())
	}

	s = newStation(t, stationSettings(Used{Name: "x", Aggregate: window.Mean}))
	s.reach(0)
	s.add(readingAt("x", "a", 0, 1), readingAt("x", "a", 15000, 2), readingAt("x", "a", 30000, 3))
	s.reach(30000)
	s.reach(30001)
	s.expect(s.engine.trainingSnapshot(), "0:[1]15000:[2]30000:[3]")
}
