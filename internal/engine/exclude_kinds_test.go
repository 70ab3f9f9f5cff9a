package engine_test

import (
	"errors"
	"maps"
	"math"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"ekmcd/internal/engine"
	"ekmcd/internal/sensor"
	"ekmcd/storage"
)

func TestAnExcludedCounterNeverDecreases(t *testing.T) {
	t.Parallel()
	truth := simulateMeters()
	s := meterSettings()
	s.ReviseSteps = 24
	for name, to := range map[string]int{"ended": 460, "until further notice": meterSteps} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const meter, from = 3, 430
			given := spoil(truth, meter, from, to, 1e5)
			r := newHarness(t, s, someRows(given, 0, meterHistory))
			r.play(someRows(given, meterHistory, 520))
			r.exclude(excluding(truth, meter, from, to))
			r.play(someRows(given, 520, 560))
			checkExcluded(r, someRows(given, 0, 556), meter, from, min(to, 556))
			for row := from; row < 556; row++ {
				before, p, want := r.points[at(truth, meter, row-1)], r.points[at(truth, meter, row)], truth.Rows[row].Values[meter]
				if p.Value < before.Value || math.Abs(p.Value-want) > 15+0.25*(want-truth.Rows[from].Values[meter]) {
					t.Fatalf("row %d has %v after %v, and the truth is %v", row, p.Value, before.Value, want)
				}
			}
			r.exclude(nil)
			r.play(someRows(given, 560, 580))
			for row := from; row < 576; row++ {
				if p := r.points[at(truth, meter, row)]; p.Imputed || p.Value != given.Rows[row].Values[meter] {
					t.Fatalf("row %d is restored as %+v", row, p)
				}
			}
		})
	}
}

func TestLateAndHiddenReadingsOfExcludedStepsStayOutOfTheSeries(t *testing.T) {
	t.Parallel()
	truth := simulate(5, 100)
	s := settings()
	s.ReviseSteps = 30
	s.Exclusions = excluding(truth, 1, 10, 90)
	maps.Copy(s.Exclusions, excluding(truth, 4, 10, 20))
	truth.Sensors[4].Hidden = true
	r := newHarness(t, s, someRows(truth, 0, 0))
	r.play(truth.Fail(1, 15, 16).Fail(1, 85, 86))
	reading := func(row int, after time.Duration) sensor.Reading {
		return sensor.Reading{Sensor: truth.Sensors[1].ID, Time: truth.Rows[row].Time.Add(after), Value: truth.Rows[row].Values[1]}
	}
	r.send(reading(15, 0), reading(85, 0))
	part := reading(20, time.Minute)
	part.Value = 99
	if err := r.Add(t.Context(), part, stored); !errors.Is(err, engine.ErrTooLate) {
		t.Errorf("a part of an old excluded step gives %v", err)
	}
	checkExcluded(r, truth, 1, 10, 90)

	r.exclude(nil)
	checkExcluded(r, truth, 4, 0, 0)
	for row := 10; row < 90; row++ {
		if p, hidden := r.points[at(truth, 1, row)], r.points[at(truth, 4, row)]; p.Imputed || p.Value != truth.Rows[row].Values[1] || !hidden.Imputed {
			t.Fatalf("row %d has %+v and %+v", row, p, hidden)
		}
	}
}

func TestAnExcludedReadingIsNotHeld(t *testing.T) {
	t.Parallel()
	truth := simulate(5, 100)
	for _, from := range []int{10, 85} {
		s := settings()
		s.Hold, s.ReviseSteps = 3*time.Hour, 30
		given := spoil(truth, 1, from, from+1, 3).Fail(1, from+1, from+4)
		r := newHarness(t, s, someRows(truth, 0, 0))
		r.play(someRows(given, 0, 94))
		held := r.points[at(truth, 1, from+2)]
		r.exclude(excluding(truth, 1, from, from+1))
		r.play(someRows(given, 94, 97))
		if p := r.points[at(truth, 1, from+2)]; held.Method != "held" || p.Method == "held" || p.Excluded {
			t.Errorf("%+v has become %+v", held, p)
		}
		r.exclude(nil)
		r.play(someRows(given, 97, 100))
		if p := r.points[at(truth, 1, from+2)]; !cmp.Equal(p, held) {
			t.Errorf("%+v has come back as %+v", held, p)
		}
	}
}

func TestAnExcludedStepWithNothingToEstimateFromIsNotMeasured(t *testing.T) {
	t.Parallel()
	truth := simulate(1, 20)
	r := newHarness(t, settings(), someRows(truth, 0, 0))
	r.play(truth)
	before := readingsOf(r)
	r.exclude(excluding(truth, 0, 0, 20))
	checkExcluded(r, someRows(truth, 0, 18), 0, 0, 18)
	r.exclude(nil)
	sameCells(t, before, readingsOf(r))
}

func TestAUsedQuantityLeavesOutItsExclusions(t *testing.T) {
	t.Parallel()
	truth := simulate(6, 380)
	x := excluding(truth, 2, 250, 345)
	later := func(by float64) map[cell]storage.Point {
		s := settings()
		s.Uses = []engine.Used{{Name: "damp", Aggregate: s.Aggregate}}
		r := newHarness(t, s, someRows(truth, 0, 0))
		given, other := truth.Fail(2, 330, 360), spoil(truth, 2, 250, 345, by)
		for row := range truth.Rows {
			if row == 320 {
				r.settings.Uses = []engine.Used{{Name: "damp", Aggregate: s.Aggregate, Exclusions: &x}}
				r.restart()
			}
			for reading := range someRows(other, row, row+1).Readings() {
				reading.Quantity = "damp"
				r.send(reading)
			}
			r.play(someRows(given, row, row+1))
		}
		return r.points
	}
	sameCells(t, later(0), later(1))
}

func TestIncompleteStepsAreExcludedAndRestoredWhole(t *testing.T) {
	t.Parallel()
	truth := simulate(5, 100)
	truth.Sensors[1].Life.Cadence = 15 * time.Minute
	s := settings()
	s.ReviseSteps = 30
	r := newHarness(t, s, someRows(truth, 0, 0))
	for row := range truth.Rows {
		r.play(someRows(truth, row, row+1))
		for n := 1; n < []int{4, 4, 4, 3, 1}[row%5]; n++ { // whole steps, one with most of its readings, and one with few
			r.send(sensor.Reading{Sensor: truth.Sensors[1].ID, Time: truth.Rows[row].Time.Add(time.Duration(n) * 15 * time.Minute), Value: truth.Rows[row].Values[1]})
		}
	}
	own := func() map[cell]storage.Point {
		points := map[cell]storage.Point{}
		for row := 10; row < 90; row++ {
			points[at(truth, 1, row)] = r.points[at(truth, 1, row)]
		}
		return points
	}
	before := own()
	if most, few := before[at(truth, 1, 83)], before[at(truth, 1, 84)]; !most.Imputed || most.Count != 3 || !few.Imputed || few.Count != 1 {
		t.Fatalf("the incomplete steps are %+v and %+v", most, few)
	}
	r.exclude(excluding(truth, 1, 10, 90))
	r.play(someRows(simulate(5, 104), 100, 104))
	for _, p := range own() {
		if !p.Excluded || p.Count != 0 || p.EstimatedShare != 1 {
			t.Fatalf("%+v has something of its readings", p)
		}
	}
	r.exclude(nil)
	sameCells(t, before, own())
}
