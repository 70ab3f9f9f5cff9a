package engine_test

import (
	"math"
	"slices"
	"testing"

	"ekmcd/internal/dev/sim"
	"ekmcd/internal/sensor"
)

// wantPlausibleEstimates checks every estimate, as first and as last written, against the simulated temperatures.
func (r *harness) wantPlausibleEstimates() {
	r.t.Helper()
	for c, last := range r.points {
		for _, v := range []float64{r.first[c].Expected, last.Expected} {
			if (last.Imputed || last.Suspect) && !(-10 < v && v < 40) {
				r.t.Fatalf("%v was estimated at %v", c, v)
			}
		}
	}
}

func withValue(s sim.Series, row int, value float64, sensors ...int) sim.Series {
	for _, i := range sensors {
		s = withFault(s, i, row, row+1, func(int, float64) float64 { return value })
	}
	return s
}

func TestWildValuesDoNotExcuseEachOther(t *testing.T) {
	history, truth := simulate(9, 230).Split(200)
	for name, sent := range map[string]sim.Series{
		"two codes":        withValue(truth, 10, -9999, 1, 2),
		"two probes at 85": withValue(truth, 10, 85, 1, 2),
		"different codes":  withValue(withValue(withValue(truth, 10, 65535, 1), 10, 32767, 2), 10, 9999, 3),
		"opposite values":  withValue(withValue(truth, 10, 90, 1), 10, -55, 2),
		"garbage":          withValue(withValue(truth, 10, 1.7e9, 1), 10, -4321.5, 2),
		"all sensors":      withValue(truth, 10, 6553.5, 1, 2, 3, 4, 5, 6, 7, 8),
	} {
		t.Run(name, func(t *testing.T) {
			r := newHarness(t, noRetraining(), history)
			r.play(sent.Fail(0, 0, 30))
			r.wantPlausibleEstimates()
			for i := 1; i < len(sent.Sensors); i++ {
				p, v := r.points[at(sent, i, 10)], sent.Rows[10].Values[i]
				if p.Suspect != (v != truth.Rows[10].Values[i]) || p.Value != v {
					t.Errorf("sensor %d sent %v, which was stored as %+v", i, v, p)
				}
			}
		})
	}
}

func TestAnErrorCodeReachesNoModelByAnyPath(t *testing.T) {
	all := simulate(7, 260)
	all.Sensors[0].Hidden = true
	dark := all.Fail(1, 200, 260)
	often := dark
	for row := 0; row < 260; row += 3 {
		often = withValue(often, row, -9999, 0, 2, 3)
	}
	for name, c := range map[string]struct {
		sent    sim.Series
		history int
	}{
		"in the first history":       {withValue(withValue(dark, 50, -9999, 1, 2), 149, -9999, 2, 3), 150},
		"in a short first history":   {withValue(dark, 9, -9999, 2, 3), 10},
		"before there is a survey":   {withValue(withValue(dark, 0, -9999, 2, 3), 5, 4e7, 4), 0},
		"a rarer code at the start":  {withValue(dark, 3, -888, 2, 3), 0},
		"from a hidden sensor":       {withValue(withValue(dark, 160, -9999, 0), 161, -9999, 0), 150},
		"in a third of the readings": {often, 150},
	} {
		t.Run(name, func(t *testing.T) {
			history, sent := c.sent.Split(c.history)
			r := newHarness(t, settings(), history)
			r.play(sent)
			r.wantPlausibleEstimates()
			for i := range 2 {
				if got := mae(t, r.points, all, i, 210, 255); got > 0.8 {
					t.Errorf("sensor %d errs by %.2f", i, got)
				}
			}
		})
	}
}

func TestALateReadingIsScreened(t *testing.T) {
	history, truth := simulate(8, 290).Split(200)
	before, after := truth.Fail(0, 0, 90).Fail(1, 10, 11).Fail(2, 40, 90).Split(35) // a survey has seen the step by then
	for _, offset := range []float64{0, 25, -10_000} {
		r := newHarness(t, settings(), history)
		r.play(before)
		late := sensor.Reading{Sensor: truth.Sensors[1].ID, Time: truth.Rows[10].Time, Value: truth.Rows[10].Values[1] + offset}
		r.send(late)
		r.play(after)
		r.wantPlausibleEstimates()
		if p := r.points[at(truth, 1, 10)]; p.Value != late.Value || p.Suspect != (offset != 0) || math.Abs(p.Expected-late.Value+offset) > 1 {
			t.Errorf("off by %v: stored as %+v", offset, p)
		}
		if got := mae(t, r.points, truth, 0, 5, 15) + mae(t, r.points, truth, 2, 45, 85); got > 1 {
			t.Errorf("off by %v: the neighbours err by %.2f together", offset, got)
		}
	}
}

func TestASensorThatStaysFarFromTheOthersIsAccepted(t *testing.T) {
	all := withFault(simulate(7, 200), 0, 0, 200, func(_ int, v float64) float64 { return 300 * v })
	for _, added := range []int{0, 110} {
		history, sent := all.Fail(0, 0, added).Split(100)
		r := newHarness(t, settings(), history)
		r.play(sent)
		if rows := r.suspectRows(all, 0); len(rows) > 0 && (added == 0 || slices.Max(rows) > added+50) { // a survey must have seen it for a day
			t.Errorf("first reporting in row %d, it is suspect in rows %v", added, rows)
		}
	}
}

func TestALocalEventIsNoFaultAndRaisesTheEstimatesInIt(t *testing.T) {
	all := simulate(14, 340)
	for i, place := range [][2]float64{{0, 0}, {150, 0}, {0, 200}, {-250, 0}} {
		all.Sensors[i].X, all.Sensors[i].Y = place[0], place[1]
	}
	all.Sensors[0].Hidden = true
	for _, factor := range []float64{3, 30} {
		history, smoke := all.Split(300)
		for i := range 4 {
			smoke = withFault(smoke, i, 6, 30, func(_ int, v float64) float64 { return factor * v })
		}
		r := newHarness(t, noRetraining(), history)
		r.play(smoke)
		for i := 1; i < len(all.Sensors); i++ {
			if rows := r.suspectRows(smoke, i); len(rows) > 2 {
				t.Errorf("times %v: sensor %d is suspect in rows %v", factor, i, rows)
			}
		}
		if got, size := mae(t, r.points, smoke, 0, 8, 28), smoke.Rows[20].Values[0]; got > size/5 {
			t.Errorf("times %v: the hidden sensor errs by %.0f, and reads about %.0f", factor, got, size)
		}
	}
}

func TestFourNeighboursThatSendThousandthsAreNoEvent(t *testing.T) {
	all := simulate(14, 320)
	for i, place := range [][2]float64{{0, 0}, {150, 0}, {0, 200}, {-250, 0}} {
		all.Sensors[i].X, all.Sensors[i].Y = place[0], place[1]
	}
	history, sent := all.Split(300)
	for i := range 4 {
		sent = withFault(sent, i, 10, 12, func(_ int, v float64) float64 { return 1000 * v })
	}
	r := newHarness(t, noRetraining(), history)
	r.play(sent)
	r.wantPlausibleEstimates()
	for i := range 4 {
		if p := r.points[at(sent, i, 10)]; !p.Suspect {
			t.Errorf("stored as %+v", p)
		}
	}
}

func TestARiseOfTheWholeNetworkIsNotAbsurd(t *testing.T) {
	history, sent := simulate(9, 220).Split(200)
	for i := range sent.Sensors {
		sent = withFault(sent, i, 10, 11, func(_ int, v float64) float64 { return 1000 * v })
	}
	r := newHarness(t, noRetraining(), history)
	r.play(sent)
	for i := range sent.Sensors {
		if p := r.points[at(sent, i, 10)]; p.Suspect {
			t.Errorf("stored as %+v", p)
		}
	}
}

// The strongest reading has only one neighbour of its size, and is absurd. It still shows that the middle one is real.
func TestAnAbsurdValueAtTheEdgeOfAnEventCondemnsNoOther(t *testing.T) {
	all := simulate(14, 320)
	for i, place := range [][2]float64{{0, 0}, {150, 0}, {0, 200}} {
		all.Sensors[i].X, all.Sensors[i].Y = place[0], place[1]
	}
	history, truth := all.Split(300)
	smoke := withValue(withValue(withValue(truth, 10, 400, 0), 10, 140, 1), 10, 1000, 2)
	r := newHarness(t, noRetraining(), history)
	r.play(smoke)
	if middle, strongest := r.points[at(smoke, 0, 10)], r.points[at(smoke, 2, 10)]; middle.Suspect || !strongest.Suspect {
		t.Errorf("stored as %+v and %+v", middle, strongest)
	}
}

func TestNoSensorStaysSuspectOnceDetectionIsOff(t *testing.T) {
	history, truth := simulate(8, 240).Split(200)
	before, after := withFault(truth, 1, 5, 40, func(_ int, v float64) float64 { return v + 25 }).Split(20)
	r := newHarness(t, noRetraining(), history)
	r.play(before)
	if got := r.Status().Suspect; got != 1 {
		t.Fatalf("%d sensors are suspect, want 1", got)
	}
	r.settings.DetectFaults = false
	r.restart()
	if got := r.Status().Suspect; got != 0 {
		t.Errorf("%d sensors are still suspect", got)
	}
	r.play(after)
	if rows := r.suspectRows(after, 1); rows != nil {
		t.Errorf("suspect in rows %v", rows)
	}
}
