package window

import (
	"errors"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

var (
	dark   = math.NaN()
	hourly = Config{Grid: Grid{Step: time.Hour}, Lateness: time.Hour, Aggregate: Mean, Horizon: 5}
	start  = time.Date(2014, 5, 1, 0, 0, 0, 0, time.UTC)
	today  = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
)

// A feed replays readings into a window in no stored time, counting hours from start.
type feed struct {
	*Window
	t      *testing.T
	closed []Step
}

func newFeed(t *testing.T, config Config, sensors int) *feed {
	t.Helper()
	f := &feed{Window: New(config), t: t}
	f.SetVoters(slices.Repeat([]bool{true}, sensors))
	f.Tick(today)
	return f
}

func hour(h float64) time.Time { return start.Add(time.Duration(h * float64(time.Hour))) }

func (f *feed) drain() {
	for step, ok := f.Close(); ok; step, ok = f.Close() {
		step.Index -= hourly.Grid.Index(start)
		f.closed = append(f.closed, step)
	}
}

func (f *feed) send(sensor int, h, value float64) Admission {
	f.t.Helper()
	a, err := f.Add(sensor, hour(h), value, today)
	if err != nil {
		f.t.Fatal(err)
	}
	f.drain()
	return a
}

// hours has each of the sensors report each hour from first to last.
func (f *feed) hours(first, last int, sensors ...int) {
	f.t.Helper()
	for h := first; h <= last; h++ {
		for _, sensor := range sensors {
			f.send(sensor, float64(h), float64(h))
		}
	}
}

func (f *feed) wantClosedThrough(last int64) {
	f.t.Helper()
	if len(f.closed) == 0 || f.closed[len(f.closed)-1].Index != last {
		f.t.Fatalf("closed %v, want the last to be %d", f.closed, last)
	}
}

func TestGrid(t *testing.T) {
	g := Grid{Step: 24 * time.Hour, Offset: 6 * time.Hour}
	for given, want := range map[time.Time]time.Time{
		time.Date(2014, 5, 1, 5, 59, 0, 0, time.UTC): time.Date(2014, 4, 30, 6, 0, 0, 0, time.UTC),
		time.Date(2014, 5, 1, 6, 0, 0, 0, time.UTC):  time.Date(2014, 5, 1, 6, 0, 0, 0, time.UTC),
		time.Date(1953, 7, 1, 12, 0, 0, 0, time.UTC): time.Date(1953, 7, 1, 6, 0, 0, 0, time.UTC),
	} {
		if got := g.Start(g.Index(given)); !got.Equal(want) {
			t.Errorf("%v is in the step of %v, want %v", given, got, want)
		}
	}
}

func TestAStepWaitsForDelayedReadings(t *testing.T) {
	f := newFeed(t, hourly, 3)
	f.hours(0, 1, 0, 1)
	f.send(2, 0, 7)
	f.send(0, 2, 2)
	if len(f.closed) > 0 {
		t.Fatalf("one sensor of three closed %v", f.closed)
	}
	f.hours(2, 3, 0, 1)
	want := []Step{{Index: 0, Values: []float64{0, 0, 7}}, {Index: 1, Values: []float64{1, 1, dark}}}
	if diff := cmp.Diff(want, f.closed, cmpopts.EquateNaNs()); diff != "" {
		t.Error(diff)
	}
}

func TestAggregatesAndRepeats(t *testing.T) {
	for aggregate, want := range map[Aggregate]float64{Mean: 4, Sum: 12, Min: 1, Max: 8, Last: 3} {
		config := hourly
		config.Aggregate = aggregate
		f := newFeed(t, config, 1)
		f.send(0, 0.75, 3)
		f.send(0, 0.25, 100)
		f.send(0, 0, 1)
		if a := f.send(0, 0.25, 8); !a.Repeat {
			t.Error("the same instant is not a repeat")
		}
		f.send(0, 2, 0)
		if got := f.closed[0].Values[0]; got != want {
			t.Errorf("%s = %v, want %v", aggregate, got, want)
		}
	}
}

func TestLateReadingsJoinTheirStep(t *testing.T) {
	f := newFeed(t, hourly, 2)
	f.hours(0, 20, 0, 1)
	for _, c := range []struct {
		why         string
		hour, value float64
		want        float64
		changed     bool
	}{
		{"revisable", 16.5, 20, 18, true},
		{"the same again", 16.5, 20, 18, false},
		{"corrected", 16, 10, 15, true},
		{"no longer revisable", 3.5, 8, 8, true},
		{"and the rest of its step", 3, 4, 6, true},
	} {
		if a := f.send(1, c.hour, c.value); !a.Late || a.Value != c.want || a.Changed != c.changed {
			t.Errorf("%s: %+v, want %v", c.why, a, c.want)
		}
	}
	if got := f.Value(hourly.Grid.Index(hour(16)), 0); got != 16 {
		t.Errorf("the other sensor now has %v", got)
	}
}

func TestRefusals(t *testing.T) {
	f := newFeed(t, hourly, 1)
	for _, c := range []struct {
		at    time.Time
		value float64
		want  error
	}{
		{today, math.NaN(), ErrBadValue},
		{today, math.Inf(-1), ErrBadValue},
		{today, 1e200, ErrBadValue},
		{time.Unix(5000, 0), 1, ErrUnsetClock},
		{today.AddDate(35, 0, 0), 1, ErrFuture},
		{today.AddDate(900, 0, 0), 1, ErrFuture},
		{today.Add(time.Minute), 1, nil},
	} {
		if _, err := f.Add(0, c.at, c.value, today); !errors.Is(err, c.want) {
			t.Errorf("%v at %v: %v, want %v", c.value, c.at, err, c.want)
		}
	}
	if _, err := f.Add(0, time.Unix(-5e8, 0), 1, time.Time{}); err != nil {
		t.Errorf("a file from 1954: %v", err)
	}
}

func TestOneClockCannotCloseSteps(t *testing.T) {
	for sensors := 2; sensors <= 5; sensors++ {
		f := newFeed(t, hourly, sensors)
		for h := range 30 {
			f.send(0, float64(h+50_000), 1)
			f.hours(h, h, []int{1, 2, 3, 4}[:sensors-1]...)
		}
		f.wantClosedThrough(27)
	}
}

func TestWrongTimesDoNotAddUpToAMajority(t *testing.T) {
	f := newFeed(t, hourly, 3)
	for h := range 30 {
		if h%10 == 5 {
			f.send(h/10, 50_000, 1)
		}
		f.hours(h, h, 0, 1, 2)
	}
	f.wantClosedThrough(27)
}

func TestAMinorityCarriesOnWhenMostGoDark(t *testing.T) {
	f := newFeed(t, hourly, 10)
	f.hours(0, 5, 0, 1, 2, 3, 4, 5, 6, 7, 8)
	f.hours(6, 15, 0, 1)
	f.wantClosedThrough(13)
}

func TestSilenceClosesStepsByStoredTime(t *testing.T) {
	f := newFeed(t, hourly, 2)
	f.hours(0, 3, 0, 1)
	f.wantClosedThrough(1)
	f.Tick(today.Add(5*time.Hour + time.Minute))
	f.drain()
	f.wantClosedThrough(6)
	if len(f.closed) != 7 {
		t.Errorf("closed %v", f.closed)
	}
}

func TestAStrayFirstReadingDoesNotStartTheGrid(t *testing.T) {
	f := newFeed(t, hourly, 3)
	f.send(0, -100_000, 9)
	f.hours(0, 4, 0, 1, 2)
	f.wantClosedThrough(2)
	if first := f.closed[0]; len(f.closed) != 4 || !first.Stray || first.Values[0] != 9 {
		t.Errorf("closed %v", f.closed)
	}
}

func TestAJumpOfYearsIsNotFilled(t *testing.T) {
	f := newFeed(t, hourly, 2)
	f.hours(0, 3, 0, 1)
	f.hours(90_000, 90_004, 0, 1)
	f.wantClosedThrough(90_002)
	if len(f.closed) > 20 {
		t.Errorf("%d steps closed", len(f.closed))
	}
}

// A live daemon ticks through a silence, and a replay meets all of it at once.
func TestASilenceClosesTheSameStepsInAReplay(t *testing.T) {
	const silence = 2 * maxJump // hours
	for name, before := range map[string]func(*feed){
		"at the start":       func(f *feed) { f.hours(0, 0, 0, 1, 2) },
		"after a wrong time": func(f *feed) { f.hours(0, 4, 0, 1, 2); f.send(0, 1.5*maxJump, 1) },
	} {
		closed := func(tick int) []Step {
			f := newFeed(t, hourly, 3)
			before(f)
			for h := tick; h <= silence; h += tick {
				f.Tick(today.Add(time.Duration(h) * time.Hour))
				f.drain()
			}
			return f.closed
		}
		if live, replay := closed(1), closed(silence); !cmp.Equal(live, replay, cmpopts.EquateNaNs()) {
			t.Errorf("%s: %d steps closed live, and %d in a replay", name, len(live), len(replay))
		}
	}
}

func TestASavedWindowGoesOnTheSame(t *testing.T) {
	run := func(restart bool) []Step {
		f := newFeed(t, hourly, 3)
		for n := range 60 {
			if n%7 != 0 {
				f.send(n%3, float64(n/3-n%5), float64(n))
			}
			if restart {
				f.Window = reloaded(t, f.Window)
			}
		}
		return f.closed
	}
	want := run(false)
	if diff := cmp.Diff(want, run(true), cmpopts.EquateNaNs()); diff != "" || len(want) < 10 {
		t.Errorf("of %d steps: %s", len(want), diff)
	}
}

func TestAClockFarAheadOpensOnlySoManySteps(t *testing.T) {
	f := newFeed(t, Config{Grid: Grid{Step: time.Minute}, Aggregate: Mean}, 3)
	f.SetVoters([]bool{true, true, false})
	f.hours(0, 0, 0, 1)
	for minute := range maxOpenSteps {
		f.send(2, 24+float64(minute)/30, 1)
	}
	f.Window = reloaded(t, f.Window)
	if _, err := f.Add(2, hour(23), 1, today); !errors.Is(err, ErrCrowded) {
		t.Errorf("error = %v", err)
	}
	f.send(2, 0, 1)  // its clock is right again
	f.send(0, 23, 1) // and the others were never limited
}

func TestAnIndexThatSetVotersHasNotCoveredIsRefused(t *testing.T) {
	f := newFeed(t, hourly, 2)
	for _, sensor := range []int{-1, 2, math.MaxInt} {
		if _, err := f.Add(sensor, hour(0), 1, today); !errors.Is(err, ErrUnknownSensor) {
			t.Errorf("sensor %d: %v", sensor, err)
		}
	}
	f.hours(0, 3, 0, 1)
	f.wantClosedThrough(1)
}

func TestAFileMayAddASensor(t *testing.T) {
	w := New(hourly)
	for sensor, want := range map[int]error{-1: ErrUnknownSensor, 2: nil, math.MaxInt: ErrUnknownSensor} {
		if _, err := w.Add(sensor, hour(0), 7, time.Time{}); !errors.Is(err, want) {
			t.Errorf("sensor %d: %v, want %v", sensor, err, want)
		}
	}
	w.CloseThrough(hourly.Grid.Index(hour(0)))
	if step, _ := w.Close(); len(step.Values) != 3 || step.Values[2] != 7 {
		t.Errorf("closed %+v", step)
	}
}

func TestAWindowWithoutAStepReturnsAnError(t *testing.T) {
	for name, w := range map[string]*Window{"nil": nil, "zero": {}, "zero config": New(Config{}), "negative step": New(Config{Grid: Grid{Step: -1}})} {
		w.SetVoters([]bool{true})
		if _, err := w.Add(0, hour(0), 1, today); !errors.Is(err, errNoStep) {
			t.Errorf("%s: %v", name, err)
		}
		if _, closed := w.Close(); closed {
			t.Errorf("%s: a step closed", name)
		}
	}
}

// minutely returns a feed with steps of a minute whose sensors have all reported up to a time.
func minutely(t *testing.T, sensors int, lateness time.Duration, last time.Time) *feed {
	t.Helper()
	f := newFeed(t, Config{Grid: Grid{Step: time.Minute}, Lateness: lateness, Aggregate: Mean, Horizon: 5}, sensors)
	for minute := -30; minute <= 0; minute++ {
		for sensor := range sensors {
			f.sendAt(sensor, last.Add(time.Duration(minute)*time.Minute), today)
		}
	}
	return f
}

func (f *feed) sendAt(sensor int, at, stored time.Time) Admission {
	f.t.Helper()
	f.Tick(stored)
	f.drain()
	a, err := f.Add(sensor, at, 1, stored)
	if err != nil {
		f.t.Fatal(err)
	}
	f.drain()
	return a
}

func TestFastClocksCloseNoStepEarly(t *testing.T) {
	for name, c := range map[string]struct {
		sensors, fast, every int // the others report every so many steps
		lateness, delay      time.Duration
	}{
		"one of twenty":       {20, 1, 1, time.Minute, 0},
		"a minority":          {20, 9, 1, time.Minute, 0},
		"one of two":          {2, 1, 1, 0, 0},
		"a majority":          {3, 2, 1, time.Minute, 0},
		"a long lateness":     {5, 1, 1, 5 * time.Minute, 4 * time.Minute},
		"slow reporters":      {5, 1, 12, time.Minute, 0},
		"a delay for all":     {5, 1, 1, time.Minute, 20 * time.Minute},
		"slow and two clocks": {5, 2, 7, 0, 0},
	} {
		for _, batch := range []int{1, 10} {
			f := minutely(t, c.sensors, c.lateness, today.Add(-c.delay))
			for minute := 1; minute <= 40; minute++ {
				now := today.Add(time.Duration(minute) * time.Minute)
				for n := 0; n < batch*c.fast && minute%batch == 0; n++ { // each in a message of its own
					now = now.Add(time.Millisecond)
					f.sendAt(n%c.fast, now.Add(time.Duration(10-batch+1+n/c.fast)*time.Minute), now)
				}
				for sensor := c.fast; sensor < c.sensors && minute%c.every == 0; sensor++ {
					if f.sendAt(sensor, now.Add(-c.delay), now).Late {
						t.Fatalf("%s, batches of %d: sensor %d is late at minute %d", name, batch, sensor, minute)
					}
				}
			}
			if open := f.config.Grid.Start(f.Next); open.Before(today.Add(39*time.Minute - c.delay - c.lateness)) {
				t.Errorf("%s, batches of %d: %v is still open", name, batch, open)
			}
		}
	}
}

func TestOneSensorsBacklogClosesNoStepForTheOthers(t *testing.T) {
	f := minutely(t, 8, time.Minute, start)
	for sensor := range 4 { // half of them, with a message each
		for minute := 1; minute <= 100; minute++ {
			f.sendAt(sensor, start.Add(time.Duration(minute)*time.Minute), today.Add(time.Duration(sensor+1)))
		}
	}
	if f.sendAt(7, start.Add(time.Minute), today.Add(time.Second)).Late {
		t.Error("another sensor's next reading is late")
	}
}

func TestALoneSensorCarriesAReplayOn(t *testing.T) {
	survivor := newFeed(t, hourly, 10)
	survivor.hours(0, 5, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9)
	for h := 6; h <= 20; h++ {
		survivor.sendAt(0, hour(float64(h)), today.Add(time.Duration(h)))
	}
	survivor.wantClosedThrough(18)

	for _, listed := range []int{1, 10} {
		only := newFeed(t, hourly, listed)
		only.hours(0, 20, 0)
		only.wantClosedThrough(18)
	}
}
