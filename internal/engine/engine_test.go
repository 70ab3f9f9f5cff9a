package engine_test

import (
	"errors"
	"math"
	"slices"
	"testing"
	"time"

	"ekmcd/imputer"
	"ekmcd/internal/dev/sim"
	"ekmcd/internal/sensor"
	"ekmcd/window"
)

func idwError(truth sim.Series, sensor, from, to int) float64 {
	var sites []imputer.Position
	for _, s := range truth.Sensors {
		sites = append(sites, s.Position())
	}
	var sum float64
	for _, row := range truth.Rows[from:to] {
		others := slices.Clone(row.Values)
		others[sensor] = math.NaN()
		sum += math.Abs(imputer.IDW(sites[sensor], sites, others) - row.Values[sensor])
	}
	return sum / float64(to-from)
}

func TestAnOutageIsEstimatedBetterThanByIDW(t *testing.T) {
	history, truth := simulate(12, 500).Split(350)
	r := newHarness(t, noRetraining(), history)
	r.play(truth.Fail(0, 0, 150).Fail(1, 20, 150).Fail(2, 40, 44))
	for sensor, from := range []int{0, 20} {
		if got, idw := mae(t, r.points, truth, sensor, from, 140), idwError(truth, sensor, from, 140); got > []float64{0.33, 0.62}[sensor]*idw {
			t.Errorf("sensor %d: error %.3f, IDW's %.3f", sensor, got, idw)
		}
		if p := r.points[at(truth, sensor, from)]; p.Method != "ekmc" {
			t.Errorf("the first estimate is by %s", p.Method)
		}
	}
	p, v := r.points[at(truth, 5, 9)], truth.Rows[9].Values[5]
	if p.Imputed || p.Method != "measured" || p.Value != v || p.Lower != v || p.Upper != v {
		t.Errorf("a reading of %v was stored as %+v", v, p)
	}
}

func TestMethodsImproveAsAHistoryGrows(t *testing.T) {
	none, truth := simulate(8, 130).Split(0)
	r := newHarness(t, settings(), none)
	r.play(truth.Fail(0, 5, 6).Fail(0, 60, 61).Fail(0, 110, 111).Fail(1, 0, 130))
	for c, want := range map[cell]string{
		at(truth, 0, 5): "idw", at(truth, 0, 60): "regression", at(truth, 0, 110): "ekmc",
		at(truth, 1, 5): "idw", at(truth, 1, 110): "kriging",
	} {
		if got := r.points[c].Method; got != want {
			t.Errorf("%v: method %q, want %q", c, got, want)
		}
	}
}

func TestAHiddenSensorIsEstimatedWhateverItSends(t *testing.T) {
	history, truth := simulate(8, 230).Split(200)
	history.Sensors[3].Hidden = true
	r := newHarness(t, noRetraining(), history)
	r.play(truth)
	if got := mae(t, r.points, truth, 3, 0, 20); got > 0.5 {
		t.Errorf("error %v", got)
	}
	aside := at(truth, 3, 4)
	aside.measurement = "air_aside"
	if p := r.points[aside]; p.Value != truth.Rows[4].Values[3] {
		t.Errorf("its reading was kept as %+v", p)
	}
}

func TestASilentNetworkStillGetsEstimates(t *testing.T) {
	history, truth := simulate(5, 230).Split(200)
	r := newHarness(t, noRetraining(), history)
	heard, _ := truth.Split(10)
	r.play(heard)
	r.check(r.Tick(t.Context(), stored.Add(12*time.Hour)))
	for sensor := range truth.Sensors {
		if got := mae(t, r.points, truth, sensor, 10, 18); got > 3 {
			t.Errorf("sensor %d: error %v", sensor, got)
		}
	}
	soon, later := r.points[at(truth, 0, 10)], r.points[at(truth, 0, 17)]
	if later.Upper-later.Lower <= soon.Upper-soon.Lower {
		t.Errorf("the interval did not widen from %+v to %+v", soon, later)
	}
}

func TestTheBudgetSpreadsOutAMassOutage(t *testing.T) {
	history, truth := simulate(8, 130).Split(100)
	s := noRetraining()
	s.FitsPerStep = 1
	r := newHarness(t, s, history)
	r.play(truth.Fail(0, 5, 30).Fail(1, 5, 30).Fail(2, 5, 30))
	for row, want := range map[int][]string{5: {"ekmc", "regression", "regression"}, 6: {"ekmc", "ekmc", "regression"}, 7: {"ekmc", "ekmc", "ekmc"}} {
		for sensor := range want {
			if got := r.points[at(truth, sensor, row)].Method; got != want[sensor] {
				t.Errorf("row %d, sensor %d: %s, want %s", row, sensor, got, want[sensor])
			}
		}
	}
}

func TestAModelOutlivesItsSensorsHistory(t *testing.T) {
	history, truth := simulate(6, 500).Split(150)
	s := settings()
	s.HistorySteps = 150
	r := newHarness(t, s, history)
	// By the time that two of its inputs fail, the history holds nothing of sensor 0.
	r.play(truth.Fail(0, 0, 350).Fail(1, 200, 350).Fail(2, 200, 350))
	if p := r.points[at(truth, 0, 340)]; p.Method != "ekmc" {
		t.Errorf("method %q", p.Method)
	}
	if got := r.Status().Fits; got < 4 {
		t.Errorf("%d fits: sensor 0 was not fitted again without them", got)
	}
}

func TestAnUnknownSensorIsRefused(t *testing.T) {
	r := newHarness(t, settings(), simulate(2, 0))
	if err := r.Add(t.Context(), sensor.Reading{Sensor: "x", Time: start}, stored); !errors.Is(err, window.ErrUnknownSensor) {
		t.Errorf("error = %v", err)
	}
}
