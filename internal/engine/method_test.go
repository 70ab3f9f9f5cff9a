package engine_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"ekmcd/imputer"
)

func TestAHorizonGivesEstimatesForThePresent(t *testing.T) {
	history, truth := simulate(8, 700).Split(500)
	run := func(horizon int, rewrite bool) *harness {
		s := noRetraining()
		s.Method.Horizon, s.Rewrite = horizon, rewrite
		r := newHarness(t, s, history)
		r.play(truth.Fail(0, 0, 200))
		return r
	}
	late, early, once := run(0, true), run(2, true), run(2, false)

	present := 0
	for late.points[at(truth, 1, present+1)].Method == "measured" {
		present++
	}
	if late.points[at(truth, 0, present-1)].Imputed || !early.points[at(truth, 0, present)].Imputed || !once.points[at(truth, 0, present)].Imputed {
		t.Errorf("only a horizon should give an estimate at the newest measured step, %d", present)
	}
	if c := at(truth, 0, 100); early.writes[c] != 3 || once.writes[c] != 1 || once.points[c].Value != early.first[c].Value {
		t.Errorf("written %d times with rewriting, and %d without", early.writes[c], once.writes[c])
	}
	whole, first, last := mae(t, late.points, truth, 0, 0, 190), mae(t, early.first, truth, 0, 0, 190), mae(t, early.points, truth, 0, 0, 190)
	if math.Abs(last/whole-1) > 0.03 || first > 1.1*last {
		t.Errorf("errors: %.3f without a horizon; with one, %.3f at first and %.3f at last", whole, first, last)
	}
}

func TestEveryPointHasLevelsThatAreCalibrated(t *testing.T) {
	history, truth := simulate(8, 900).Split(600)
	s := noRetraining()
	s.Method.Levels = []float64{12, 15, 18}
	r := newHarness(t, s, history.Fail(1, 0, 600))
	r.play(truth.Fail(0, 0, 300).Fail(1, 0, 300))

	for sensor, method := range []string{"ekmc", "kriging", "measured"} {
		var claimed, right float64
		for row := range 290 {
			p := r.points[at(truth, sensor, row)]
			if p.Method != method || len(p.Levels) != 4 || math.Abs(floats.Sum(p.Levels)-1) > 1e-9 {
				t.Fatalf("%+v", p)
			}
			v := truth.Rows[row].Values[sensor]
			likeliest, _ := p.Level()
			claimed += p.Levels[likeliest-1] / 290
			if (imputer.Method{Levels: s.Method.Levels}).Grade(imputer.Estimate{Value: v, Lower: v, Upper: v}, 0.9)[likeliest-1] == 1 {
				right += 1.0 / 290
			}
		}
		if math.Abs(claimed-right) > []float64{0.03, 0.1, 1e-9}[sensor] || right < []float64{0.9, 0.74, 0.999}[sensor] {
			t.Errorf("%s claims to be right %.2f of the time, and is %.2f", method, claimed, right)
		}
	}
}

func TestAnotherMethodTakesOverAtARestart(t *testing.T) {
	history, truth := simulate(16, 380).Split(300)
	r, rest := newHarness(t, noRetraining(), history), truth.Fail(0, 0, 80)
	for n, method := range []string{"ekmc", "linear", "shared-knn", "idw"} {
		r.settings.Method.Name = method
		r.restart()
		part, later := rest.Split(20)
		r.play(part)
		rest = later
		if r.points[at(truth, 0, 20*n+10)].Method != method {
			t.Errorf("%+v, want %s", r.points[at(truth, 0, 20*n+10)], method)
		}
	}
}

func TestLevelsKeepWithinMinAndMax(t *testing.T) {
	history, truth := simulate(6, 260).Split(200)
	s := noRetraining()
	s.Method.Levels, s.Min, s.Max = []float64{10, 13, 16, 19}, 14, 16
	r := newHarness(t, s, history)
	r.play(truth.Fail(0, 0, 60))
	for row := range 50 {
		if p := r.points[at(truth, 0, row)]; !floats.EqualApprox(p.Levels, []float64{0, 0, 1, 0, 0}, 1e-9) {
			t.Fatalf("%+v", p)
		}
	}
}
