package engine_test

import (
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"ekmcd/internal/dev/sim"
	"ekmcd/internal/engine"
)

// playInterrupted plays a series without interruption, and again with a restart or a reload before one reading in so many.
// Both must write the same points. It returns the uninterrupted harness.
func playInterrupted(t *testing.T, s engine.Settings, history, live sim.Series, oneIn int) *harness {
	t.Helper()
	uninterrupted, r, rng := newHarness(t, s, history), newHarness(t, s, history), rand.New(rand.NewPCG(1, 4))
	uninterrupted.play(live)
	for reading := range live.Readings() {
		switch rng.IntN(2 * oneIn) {
		case 0:
			r.restart()
		case 1:
			r.check(r.Reconfigure(t.Context(), s, r.sensors))
		}
		r.send(reading)
	}
	if len(r.points) != len(uninterrupted.points) {
		t.Errorf("%d points, and %d when interrupted", len(uninterrupted.points), len(r.points))
	}
	for c := range uninterrupted.points {
		if r.writes[c] != uninterrupted.writes[c] || !reflect.DeepEqual(uninterrupted.first[c], r.first[c]) || !reflect.DeepEqual(uninterrupted.points[c], r.points[c]) {
			t.Fatalf("uninterrupted: %+v, then %+v\ninterrupted: %+v, then %+v", uninterrupted.first[c], uninterrupted.points[c], r.first[c], r.points[c])
		}
	}
	return uninterrupted
}

func TestInterruptionsDoNotChangeALargerNetwork(t *testing.T) {
	const sensors = 120 // of which a renewal examines only 100
	history, truth := simulate(sensors, 370).Split(300)
	for row := 20; row < 50; row++ { // stuck across a renewal
		truth.Rows[row].Values[9] = truth.Rows[19].Values[9]
	}
	live, rng := truth.Fail(0, 1, 3).Fail(2, 2, 65).Fail(3, 10, 60).Fail(4, 10, 60), rand.New(rand.NewPCG(1, 5))
	for range 100 {
		row := 5 + rng.IntN(60)
		live = live.Fail(10+rng.IntN(sensors-10), row, row+1)
	}
	s := settings()
	s.MaxModels, s.FitsPerStep, s.RetrainEvery = 2, 1, 24*time.Hour
	s.Method.Horizon, s.Method.Levels = 1, []float64{12, 15, 18}

	uninterrupted := playInterrupted(t, s, history, live, 2*sensors)
	early, late := uninterrupted.first[at(truth, 3, 15)], uninterrupted.first[at(truth, 3, 50)]
	if early.Method != "regression" || late.Method != "ekmc" || len(late.Levels) != 4 || !uninterrupted.points[at(truth, 9, 45)].Suspect {
		t.Errorf("too little happened: %+v, %+v, %+v", early, late, uninterrupted.Status())
	}
}

func TestInterruptionsDoNotAdvanceTheSurveyOfAShortHistory(t *testing.T) {
	history, truth := simulate(4, 50).Split(15)
	playInterrupted(t, settings(), history, truth.Fail(0, 12, 30), 4)
}
