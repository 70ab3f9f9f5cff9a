package engine_test

import (
	"testing"
	"time"
)

func TestABriefDropoutDoesNotGetAModelOfALongHistory(t *testing.T) {
	history, truth := simulate(6, 4140).Split(4100)
	r := newHarness(t, noRetraining(), history)
	r.play(truth.Fail(0, 5, 6).Fail(1, 10, 11).Fail(1, 25, 26))
	for c, want := range map[cell]string{at(truth, 0, 5): "regression", at(truth, 1, 10): "regression", at(truth, 1, 25): "ekmc"} {
		if got := r.points[c].Method; got != want {
			t.Errorf("%v: %s, want %s", c, got, want)
		}
	}
}

func TestSensorsThatFailTogetherAreFittedOnce(t *testing.T) {
	history, truth := simulate(6, 4200).Split(4100)
	r := newHarness(t, noRetraining(), history)
	r.play(truth.Fail(0, 5, 100).Fail(1, 5, 100))
	if s := r.Status(); s.Fits != 2 {
		t.Errorf("%d fits", s.Fits)
	}
	for _, n := range r.Neighbours(truth.Sensors[0].ID) {
		if n.ID == truth.Sensors[1].ID {
			t.Error("one uses the other")
		}
	}
}

func TestModelsAreCappedAndALongGapTakesThePlaceOfTheLongestIdle(t *testing.T) {
	history, truth := simulate(8, 300).Split(200)
	s := noRetraining()
	s.MaxModels = 2
	r := newHarness(t, s, history)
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

func TestAModelThatMakesRoomIsNotReviewed(t *testing.T) {
	history, truth := simulate(6, 230).Split(200)
	s := settings()
	s.MaxModels, s.RetrainEvery = 1, time.Hour // a review is due at every step
	r := newHarness(t, s, history)
	r.play(truth.Fail(0, 2, 3).Fail(1, 5, 30))
	if got := r.first[at(truth, 1, 24)].Method; got != "ekmc" {
		t.Errorf("a long gap gets %s", got)
	}
}

func TestALoweredCapHoldsAtOnce(t *testing.T) {
	history, truth := simulate(8, 240).Split(200)
	r := newHarness(t, noRetraining(), history)
	before, after := truth.Fail(0, 2, 4).Fail(1, 6, 8).Fail(2, 10, 40).Fail(3, 17, 18).Split(20)
	r.play(before)
	if s := r.Status(); s.Models != 3 || s.PendingFits != 1 {
		t.Fatalf("%+v", s)
	}
	r.settings.MaxModels = 2
	r.check(r.Reconfigure(t.Context(), r.settings, r.sensors))
	r.play(after)
	for i, s := range r.Sensors() {
		if kept := s.Model != nil; kept != (i == 2 || i == 3) {
			t.Errorf("sensor %d has a model: %t", i, kept)
		}
	}
}

func TestTheEndOfANetworkOutageIsHandedOutInParts(t *testing.T) {
	const sensors, dark = 200, 160
	none, truth := simulate(sensors, dark+15).Split(0)
	for sensor := range sensors {
		truth = truth.Fail(sensor, 3, 3+dark)
	}
	r := newHarness(t, settings(), none)
	r.play(truth)
	if writes := r.writes[at(truth, sensors-1, dark)]; writes != 2 || r.largest > sensors*dark*2/3 {
		t.Errorf("an estimate was written %d times, and the largest batch had %d points", writes, r.largest)
	}
}
