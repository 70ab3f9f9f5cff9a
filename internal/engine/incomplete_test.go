package engine_test

import (
	"math"
	"reflect"
	"slices"
	"testing"
	"time"

	"ekmcd/imputer"
	"ekmcd/internal/dev/sim"
	"ekmcd/internal/engine"
	"ekmcd/internal/sensor"
	"ekmcd/window"
)

// everyTenMinutes returns an engine for sums, whose sensor s00 has a cadence of ten minutes.
func everyTenMinutes(t *testing.T, edit func(*engine.Settings)) *harness {
	t.Helper()
	return aggregating(t, window.Sum, 0, func(s *engine.Settings) {
		s.Kind = imputer.Amount
		edit(s)
	}).withLife(sensor.Life{Cadence: 10 * time.Minute})
}

// sendSixths sends some of the six readings of s00 in an hour. All six make 42, as the other sensors' do.
func (r *harness) sendSixths(h int, which ...int) {
	r.t.Helper()
	for _, n := range which {
		r.send(sensor.Reading{Sensor: "s00", Time: hourOf(h).Add(time.Duration(n) * 10 * time.Minute), Value: []float64{6, 8, 7, 7, 6, 8}[n]})
	}
}

// sendHours sends whole hours, but of s00 only the given readings where there are any.
func (r *harness) sendHours(from, to int, only map[int][]int) {
	r.t.Helper()
	for h := from; h < to; h++ {
		which, ok := only[h]
		if !ok {
			which = []int{0, 1, 2, 3, 4, 5}
		}
		r.sendSixths(h, which...)
		r.sendHour(h, "s01", "s02")
	}
}

func (r *harness) wantCompleted(h, readings int, want float64) {
	r.t.Helper()
	r.wantCount("air", "s00", h, readings, float64(6-readings)/6)
	p, raw := r.points[cell{"air", "s00", hourOf(h)}], r.points[cell{"air_aside", "s00", hourOf(h)}]
	if !p.Imputed || p.Method != "completed" || math.Abs(p.Value-want) > 0.01 || p.Lower > 42.01 || p.Upper < 41.99 || p.Lower < raw.Value {
		r.t.Errorf("hour %d: %+v, want it completed to %v", h, p, want)
	}
	if raw.Count != readings || !raw.Imputed || raw.Method != "incomplete" {
		r.t.Errorf("hour %d: %+v is aside", h, raw)
	}
}

func TestAnIncompleteStepIsCompletedUntilItsReadingsCome(t *testing.T) {
	r := everyTenMinutes(t, func(s *engine.Settings) { s.MaxGap = time.Hour })
	r.sendHours(0, 30, map[int][]int{24: {0, 1, 2, 3, 4}, 26: {0, 1}, 27: {2}})
	if status := r.Status(); status.Incomplete != 3 || r.Sensors()[0].State != engine.Reporting {
		t.Errorf("%+v, %+v", status, r.Sensors()[0])
	}
	r.restart()
	r.sendHours(30, 32, nil)
	r.wantCompleted(24, 5, 34*6/5.0)
	r.wantCompleted(26, 2, 14+42*4/6.0)
	r.wantCompleted(27, 1, 7+42*5/6.0)

	r.sendSixths(24, 5)
	r.sendSixths(26, 2, 3, 4)
	r.sendSixths(27, 0)
	r.wantMeasured("air", "s00", 24, 42)
	r.wantCount("air", "s00", 24, 6, 0)
	r.wantCompleted(26, 5, 34*6/5.0)
	r.sendHours(32, 35, nil)
	r.wantCompleted(27, 2, 13+42*4/6.0)
}

func TestABacklogEntersTheSeriesOnlyWithMostOfAStep(t *testing.T) {
	r := everyTenMinutes(t, func(*engine.Settings) {})
	r.sendHours(0, 60, map[int][]int{5: {}})
	r.sendSixths(5, 0, 1, 2)
	r.wantCount("air", "s00", 5, 0, 1)
	r.wantCount("air_aside", "s00", 5, 3, 0.5)
	r.sendSixths(5, 3, 4)
	r.wantCompleted(5, 5, 34*6/5.0)
	r.sendSixths(5, 5)
	r.wantMeasured("air", "s00", 5, 42)

	r.wantTooLate("s00", hourOf(6))
	r.wantCount("air_aside", "s00", 6, 1, 5.0/6)
}

func TestWithoutRewriteAnIncompleteStepIsWrittenOnce(t *testing.T) {
	r := everyTenMinutes(t, func(s *engine.Settings) { s.Rewrite = false })
	r.sendHours(0, 30, map[int][]int{20: {0, 1, 2, 3, 4}, 22: {0, 1}})
	r.sendSixths(20, 5)
	r.sendSixths(22, 2, 3, 4, 5)
	r.sendHours(30, 40, nil)
	for _, h := range []int{20, 22} {
		if c := (cell{"air", "s00", hourOf(h)}); r.writes[c] != 1 || r.points[c].Method != "completed" {
			t.Errorf("hour %d: written %d times, last as %+v", h, r.writes[c], r.points[c])
		}
		r.wantMeasured("air_aside", "s00", h, 42)
	}
}

// The readings that are there of a step with few have no effect on any other point, in the first history or later.
func TestNothingIsLearntFromAShortSum(t *testing.T) {
	const hours, trained = 420, 300
	all := sim.New(6, start, 30*time.Minute, 1).Take(2 * hours)
	all.Sensors = slices.Clone(all.Sensors)
	all.Sensors[0].Life.Cadence = 30 * time.Minute
	short := func(row int) bool { return row/2%7 == 3 }
	run := func(firstHalf bool) *harness {
		data := sim.Series{Sensors: all.Sensors}
		for n, row := range all.Rows {
			row.Values = slices.Clone(row.Values)
			if short(n) && (n%2 == 1 || !firstHalf) || n >= 2*(hours-30) {
				row.Values[0] = math.NaN()
			}
			data.Rows = append(data.Rows, row)
		}
		s := settings()
		s.Aggregate = window.Sum
		history, live := data.Split(2 * trained)
		r := newHarness(t, s, history)
		r.play(live)
		return r
	}
	with, without := run(true), run(false)
	for h := hours - 30; h < hours-5; h++ {
		c := cell{"air", "s00", hourOf(h)}
		if got, want := with.points[c], without.points[c]; !short(2*h) && got.Method != "ekmc" || !reflect.DeepEqual(got, want) {
			t.Fatalf("hour %d: %+v, but without the short sums %+v", h, got, want)
		}
	}
	if with.Status().Incomplete == 0 {
		t.Error("no step was incomplete")
	}
}
