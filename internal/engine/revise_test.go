package engine_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"ekmcd/internal/dev/sim"
	"ekmcd/internal/sensor"
	"ekmcd/storage"
)

func rows(s sim.Series, from, to int) sim.Series {
	s.Rows = s.Rows[from:to]
	return s
}

func reading(s sim.Series, i, row int) sensor.Reading {
	return sensor.Reading{Sensor: s.Sensors[i].ID, Time: s.Rows[row].Time, Value: s.Rows[row].Values[i]}
}

func width(p storage.Point) float64 { return p.Upper - p.Lower }

// picture draws a sensor's series: m is measured, e an estimate, r one that was revised, and . no point.
func (r *harness) picture(s sim.Series, sensor, from, to int) string {
	var picture []byte
	for row := from; row < to; row++ {
		c, mark := at(s, sensor, row), byte('e')
		switch p, ok := r.points[c]; {
		case !ok:
			mark = '.'
		case !p.Imputed:
			mark = 'm'
		case r.writes[c] > 1:
			mark = 'r'
		}
		picture = append(picture, mark)
	}
	return string(picture)
}

// expect compares a sensor's picture from the first row on.
func (r *harness) expect(s sim.Series, sensor int, want string) {
	r.t.Helper()
	if got := r.picture(s, sensor, 0, len(want)); got != want {
		r.t.Errorf("sensor %d:\n got %s\nwant %s", sensor, got, want)
	}
}

func TestAGapIsRevisedFromBothEnds(t *testing.T) {
	history, truth := simulate(6, 240).Split(200)
	for _, row := range truth.Rows[12:] {
		row.Values[0]++ // which only the far end of the gap can tell
	}
	s := noRetraining()
	s.Lag, s.DetectFaults = 0, false
	r := newHarness(t, s, history)
	r.play(truth.Fail(0, 10, 16))
	r.expect(truth, 0, "mmmmmmmmmmrrrrrrmm")
	if live, revised := mae(t, r.first, truth, 0, 13, 16), mae(t, r.points, truth, 0, 13, 16); revised > 0.55*live {
		t.Errorf("error %.3f live, and %.3f revised", live, revised)
	}
}

func TestOnlyRevisableStepsAreRevised(t *testing.T) {
	history, truth := simulate(4, 130).Split(100)
	for revisable, want := range map[int]string{0: "meeeeeeeeeeem", 4: "meeeeeeeeerrm", 12: "meeeerrrrrrrm"} {
		s := noRetraining()
		s.ReviseSteps = revisable
		r := newHarness(t, s, history)
		r.play(truth.Fail(0, 1, 12))
		r.expect(truth, 0, want)
	}
}

func TestALateReadingRevisesTheEstimatesBesideIt(t *testing.T) {
	history, truth := simulate(10, 140).Split(100)
	r := newHarness(t, noRetraining(), history)
	given := truth.Fail(0, 1, 3).Fail(0, 4, 9).Fail(1, 4, 40).Fail(2, 4, 40)
	r.play(rows(given, 0, 25))
	for c := range r.writes {
		r.writes[c] = 1
	}
	before := r.points[at(truth, 0, 5)]
	r.send(reading(truth, 0, 6), reading(truth, 1, 8))
	r.play(rows(given, 25, 26))
	r.expect(truth, 0, "meemrrmrrmm")
	r.expect(truth, 1, "mmmmrrrrmrrrrrrrrrrr")
	r.expect(truth, 2, "mmmmeeeeeeeeeeeeeeee")
	if after := r.points[at(truth, 0, 5)]; after.Value == before.Value {
		t.Errorf("%+v took no notice", after)
	}
}

func TestABacklogRevisesTheOtherSensors(t *testing.T) {
	history, truth := simulate(8, 300).Split(200)
	history.Sensors[0].Hidden = true
	history = history.Fail(1, 0, 200)
	heard := truth.Fail(0, 0, 100).Fail(1, 0, 100).Fail(2, 0, 100) // hidden, virtual and broken
	r := newHarness(t, noRetraining(), history)
	r.play(rows(heard, 0, 10))
	r.play(rows(heard, 80, 90))
	r.play(rows(heard, 10, 80))
	r.play(rows(heard, 90, 91))
	if got := r.picture(truth, 0, 72, 76); got != "rree" {
		t.Errorf("one step's close should revise 64 steps, but they end as %s", got)
	}
	r.play(rows(heard, 91, 100))

	punctual := newHarness(t, noRetraining(), history)
	punctual.play(heard)
	for sensor := range 3 {
		blind, revised, best := mae(t, r.first, truth, sensor, 10, 80), mae(t, r.points, truth, sensor, 10, 80), mae(t, punctual.points, truth, sensor, 10, 80)
		if revised > 0.45*blind || revised > 1.1*best {
			t.Errorf("sensor %d: error %.3f in the dark, %.3f revised, and %.3f without the delay", sensor, blind, revised, best)
		}
	}
}

func TestMaxGap(t *testing.T) {
	history, truth := simulate(5, 140).Split(100)
	history.Sensors[1].Hidden = true
	history, given := history.Fail(2, 0, 100), truth.Fail(0, 1, 16).Fail(1, 0, 40).Fail(2, 0, 40)
	for rewrite, want := range map[bool][2]string{
		true:  {"mrrr............mm", "mrrr....meee....mm"},
		false: {"meee............mm", "meee....m.......mm"},
	} {
		s := noRetraining()
		s.MaxGap, s.Rewrite = 3*time.Hour, rewrite
		r := newHarness(t, s, history)
		r.play(rows(given, 0, 30))
		r.expect(truth, 0, want[0])
		r.expect(truth, 1, "eeeeeeeeeeeeeeeeeeeeeeeee")
		r.expect(truth, 2, "eeeeeeeeeeeeeeeeeeeeeeeee")
		r.restart()
		r.send(reading(truth, 0, 8))
		r.play(rows(given, 30, 32))
		r.expect(truth, 0, want[1])
	}
}

func TestAStepKeepsTheRolesThatItClosedWith(t *testing.T) {
	history, truth := simulate(5, 130).Split(100)
	history.Sensors[1].Hidden = true
	s := noRetraining()
	s.Rewrite = false
	r := newHarness(t, s, history)
	given := truth.Fail(2, 4, 30)
	r.play(rows(given, 0, 10)) // closes row 7
	r.sensors = slices.Clone(r.sensors)
	r.sensors[0].Hidden, r.sensors[1].Hidden, r.sensors[2].ID = true, false, "new"
	r.check(r.Reconfigure(t.Context(), s, r.sensors))
	r.play(rows(given, 10, 30))
	r.expect(truth, 0, "mmmmmmmmeeee")
	r.expect(truth, 1, "eeeeeeeemmmm")
	r.expect(truth, 2, "mmmmeeee....")
	truth.Sensors = r.sensors
	r.expect(truth, 2, "........eeee")
}

func TestMoreRevisableStepsOverwriteNoReading(t *testing.T) {
	history, truth := simulate(4, 180).Split(100)
	s := noRetraining()
	s.ReviseSteps = 10
	r := newHarness(t, s, history)
	r.play(rows(truth.Fail(0, 5, 6), 0, 60))
	s.ReviseSteps = 100
	r.check(r.Reconfigure(t.Context(), s, r.sensors))
	r.Lookup = r.lookup // a history that is never retrained does not record the gap
	r.send(reading(truth, 0, 5))
	r.play(rows(truth, 60, 80))
	for _, p := range r.points {
		if p.Imputed {
			t.Errorf("wrote %+v", p)
		}
	}
}

// Readings come up to 40 steps late, or twice, or never, while sensors are hidden, unhidden and moved.
func TestRevisionsAreWholeAndSurviveRestarts(t *testing.T) {
	history, truth := simulate(7, 160).Split(90)
	for seed := range uint64(2) {
		s := noRetraining()
		s.Lag, s.ReviseSteps, s.Rewrite = 2+int(seed), 20, seed == 0
		run := func(restarts bool) *harness {
			rng, r := rand.New(rand.NewPCG(seed, 1)), newHarness(t, s, history)
			arrivals := make([][]sensor.Reading, len(truth.Rows)+40)
			for row := range truth.Rows {
				for sensor := range truth.Sensors {
					for _, delay := range [][]int{{}, {rng.IntN(40)}, {rng.IntN(6)}, {0, rng.IntN(40)}, {0}}[min(rng.IntN(16), 4)] {
						late := reading(truth, sensor, row)
						late.Time = late.Time.Add(time.Duration(delay) * time.Second)
						arrivals[row+delay] = append(arrivals[row+delay], late)
					}
				}
				r.sendLate(arrivals[row]...)
				if row%9 == 8 {
					r.sensors = slices.Clone(r.sensors)
					r.sensors[0].Hidden, r.sensors[1].X = !r.sensors[0].Hidden, r.sensors[1].X+100
					r.check(r.Reconfigure(t.Context(), s, r.sensors))
				}
				if restarts && row%4 == 0 {
					r.restart()
				}
			}
			return r
		}
		uninterrupted := run(false)
		if diff := gocmp.Diff(uninterrupted.points, run(true).points, gocmp.AllowUnexported(cell{})); diff != "" || uninterrupted.Status().Late < 20 {
			t.Errorf("seed %d, %d late readings: %.2000s", seed, uninterrupted.Status().Late, diff)
		}
		for row := range 60 {
			for sensor := range truth.Sensors {
				c := at(truth, sensor, row)
				if p, n := uninterrupted.points[c], uninterrupted.writes[c]; n == 0 || n > 1 && !s.Rewrite || math.IsNaN(p.Value) || p.Imputed && !uninterrupted.first[c].Imputed {
					t.Errorf("seed %d: row %d of sensor %d was written %d times, last as %+v", seed, row, sensor, n, p)
				}
			}
		}
	}
}
