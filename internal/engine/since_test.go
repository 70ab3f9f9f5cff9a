package engine_test

import (
	"math"
	"testing"
	"time"

	"ekmcd/imputer"
	"ekmcd/internal/dev/sim"
	"ekmcd/internal/engine"
)

// rowsOf returns the part of a series from one row up to another.
func rowsOf(s sim.Series, from, to int) sim.Series {
	return sim.Series{Sensors: s.Sensors, Rows: s.Rows[from:to]}
}

func TestASuspectSensorSaysWhyAndSinceWhen(t *testing.T) {
	const newest = 457 // the last row that closes
	for _, c := range []struct {
		name, cause   string
		from          int
		first, latest int // the rows between which it is to be suspect since
		fault         func(row int, v, first float64) float64
	}{
		{"stuck", "stuck", 420, 421, 421, func(_ int, _, first float64) float64 { return first }},
		{"stuck, with a gap", "stuck", 420, 421, 421, func(row int, _, first float64) float64 {
			if row == 422 || row == 423 {
				return math.NaN()
			}
			return first
		}},
		{"spike", "spike", newest, newest, newest, func(_ int, v, _ float64) float64 { return v + 25 }},
		{"error code", "absurd", 450, 450, 450, func(int, float64, float64) float64 { return -9999 }},
		{"drift", "drift", 410, 411, newest - 1, func(row int, v, _ float64) float64 { return v + 0.3*float64(row-410) }},
	} {
		t.Run(c.name, func(t *testing.T) {
			all := simulate(9, 460)
			all.Rows[405].Values[3] = -9999 // an earlier fault, which is over
			first := all.Rows[c.from].Values[3]
			for row := c.from; row < len(all.Rows); row++ {
				all.Rows[row].Values[3] = c.fault(row, all.Rows[row].Values[3], first)
			}
			r := newHarness(t, noRetraining(), rowsOf(all, 0, 400))
			r.play(rowsOf(all, 400, 455))
			r.restart()
			r.play(rowsOf(all, 455, 460))
			for range 2 {
				s := r.Sensors()[3]
				if s.State != engine.Suspect || s.SuspectCause != c.cause || s.SuspectSince.Before(all.Rows[c.first].Time) || s.SuspectSince.After(all.Rows[c.latest].Time) {
					t.Errorf("it is %s, as %q since row %v", s.State, s.SuspectCause, s.SuspectSince.Sub(start).Hours())
				}
				if sound := r.Sensors()[0]; sound.SuspectCause != "" || !sound.SuspectSince.IsZero() {
					t.Errorf("a sound sensor is %+v", sound)
				}
				r.restart()
			}
		})
	}
}

func TestASuspectDirectionSaysWhy(t *testing.T) {
	all := reshape(simulate(9, 460), func(_, i int, v []float64) float64 { return math.Mod(720+15*v[i], 360) })
	for row := 420; row < len(all.Rows); row++ {
		all.Rows[row].Values[3] = all.Rows[420].Values[3]
	}
	all.Rows[457].Values[5] = 999
	s := noRetraining()
	s.Kind = imputer.Direction
	r := newHarness(t, s, rowsOf(all, 0, 400))
	r.play(rowsOf(all, 400, 460))
	if s := r.Sensors()[3]; s.SuspectCause != "stuck" || !s.SuspectSince.Equal(all.Rows[421].Time) {
		t.Errorf("a stuck vane is %q since %v", s.SuspectCause, s.SuspectSince)
	}
	if s := r.Sensors()[5]; s.SuspectCause != "absurd" {
		t.Errorf("999 degrees is %q", s.SuspectCause)
	}
}

func TestASensorIsDarkSinceTheStepAfterItsLastReading(t *testing.T) {
	all := simulate(5, 80).Fail(0, 20, 80).Fail(1, 65, 80)
	for name, c := range map[string]struct {
		history, kept int // rows of the first history, and how many the engine has room for
		hold          time.Duration
	}{
		"first start":                   {history: 60, kept: 100},
		"older than the history's room": {history: 60, kept: 30},
		"held":                          {history: 60, kept: 100, hold: 3 * time.Hour},
		"rebuild":                       {history: 78, kept: 100},
	} {
		t.Run(name, func(t *testing.T) {
			s := settings()
			s.HistorySteps, s.Hold = c.kept, c.hold
			r := newHarness(t, s, rowsOf(all, 0, c.history))
			r.restart()
			r.play(rowsOf(all, 60, 80))
			for range 2 {
				for i, row := range []int{20, 65} {
					if s := r.Sensors()[i]; s.State != engine.Dark || !s.DarkSince.Equal(all.Rows[row].Time) {
						t.Errorf("sensor %d is %s since row %v, want %d", i, s.State, s.DarkSince.Sub(start).Hours(), row)
					}
				}
				r.restart()
			}
		})
	}
}

func TestARebuildIgnoresReadingsThatTheReplayHasNotReached(t *testing.T) {
	all := simulate(5, 80).Fail(0, 50, 75)
	r := newHarness(t, settings(), all)
	r.play(rowsOf(all, 60, 70))
	if s := r.Sensors()[0]; !s.DarkSince.Equal(all.Rows[50].Time) {
		t.Errorf("dark since %v", s.DarkSince)
	}
}

func TestABackfillMovesDarkSince(t *testing.T) {
	all := simulate(5, 80).Fail(0, 40, 80)
	r := newHarness(t, settings(), rowsOf(all, 0, 20))
	r.play(rowsOf(all, 60, 80))
	r.checkpoint()
	r.Learn(engine.New(settings(), all.Sensors, rowsOf(all, 20, 60).Readings()))
	if s := r.Sensors()[0]; !s.DarkSince.Equal(all.Rows[40].Time) {
		t.Errorf("dark since %v", s.DarkSince)
	}
}
