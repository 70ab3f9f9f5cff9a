package engine_test

import (
	"testing"
)

func TestAStrayStepDoesNotEarnAModelOfALongHistory(t *testing.T) {
	history, truth := simulate(6, 4140).Split(4100)
	r := newRig(t, frozen(), history)
	r.play(truth.Fail(0, 5, 6).Fail(1, 10, 11).Fail(1, 25, 26))
	for c, want := range map[cell]string{at(truth, 0, 5): "regression", at(truth, 1, 10): "regression", at(truth, 1, 25): "ekmc"} {
		if got := r.points[c].Method; got != want {
			t.Errorf("%v: %s, want %s", c, got, want)
		}
	}
}

func TestSensorsThatFailTogetherAreFittedOnce(t *testing.T) {
	history, truth := simulate(6, 4200).Split(4100)
	r := newRig(t, frozen(), history)
	r.play(truth.Fail(0, 5, 100).Fail(1, 5, 100))
	if s := r.Status(); s.Fits != 2 {
		t.Errorf("%d fits", s.Fits)
	}
	for _, n := range r.Neighbours(truth.Sensors[0].ID) {
		if n.ID == truth.Sensors[1].ID {
			t.Error("one leans on the other")
		}
	}
}

func TestModelsAreCappedAndALongGapTakesTheIdlestPlace(t *testing.T) {
	history, truth := simulate(8, 300).Split(200)
	s := frozen()
	s.MaxModels = 2
	r := newRig(t, s, history)
	r.play(truth.Fail(0, 2, 3).Fail(1, 5, 6).Fail(2, 30, 32).Fail(3, 40, 70).Fail(0, 80, 81).Fail(1, 85, 86))
	for c, want := range map[cell]string{
		at(truth, 0, 2): "ekmc", at(truth, 1, 5): "ekmc", at(truth, 2, 30): "regression",
		at(truth, 3, 45): "regression", at(truth, 3, 60): "ekmc", at(truth, 0, 80): "regression", at(truth, 1, 85): "ekmc",
	} {
		if got := r.first[c].Method; got != want {
			t.Errorf("%v: %s, want %s", c, got, want)
		}
	}
	if got := r.Status().Models; got != 2 {
		t.Errorf("%d models", got)
	}
}
