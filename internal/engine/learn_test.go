package engine_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"ekmcd/imputer"
	"ekmcd/internal/dev/sim"
	"ekmcd/internal/engine"
	"ekmcd/internal/sensor"
)

func (r *harness) learn(past sim.Series) int {
	r.t.Helper()
	r.checkpoint()
	return r.Learn(engine.New(r.settings, past.Sensors, past.Readings()))
}

func TestLearningAnOlderPastFitsTheModelsAgain(t *testing.T) {
	const older, known, before, after = 500, 120, 20, 30
	truth := simulate(6, older+known+before+after)
	past, rest := truth.Fail(0, older+known+5, len(truth.Rows)).Split(older)
	history, rest := rest.Split(known)
	first, second := rest.Split(before)

	run := func(learns, restarts bool) *harness {
		r := newHarness(t, settings(), history)
		r.play(first)
		if model := r.Sensors()[0].Model; model == nil || model.Steps > known+5 {
			t.Fatalf("the first model is %+v", model)
		}
		if learns {
			if added := r.learn(past); added != 6*older {
				t.Errorf("it has learnt %d values", added)
			}
		}
		if restarts {
			r.restart()
			if added := r.learn(past); added != 0 {
				t.Errorf("it has learnt %d values a second time", added)
			}
		}
		r.play(second)
		return r
	}
	ignorant, learnt, restarted := run(false, false), run(true, false), run(true, true)
	if model := learnt.Sensors()[0].Model; model.Steps < older {
		t.Errorf("the model is still %+v", model)
	}
	if diff := cmp.Diff(learnt.points, restarted.points); diff != "" {
		t.Errorf("a restart changes the points: %s", diff)
	}
	for row := older + known + before; row < len(truth.Rows)-4; row++ {
		if p := learnt.first[at(truth, 0, row)]; p.Method != "ekmc" {
			t.Errorf("row %d is %+v; the old model must serve until the new one is ready", row, p)
		}
	}
	if last := at(truth, 0, len(truth.Rows)-5); learnt.points[last].Value == ignorant.points[last].Value {
		t.Error("the estimates have not changed")
	}
}

func TestLearningTakesOnlyWhatTheHistoryLacksAndHasRoomFor(t *testing.T) {
	truth := simulate(4, 300)
	_, newest := truth.Split(200)
	gaps := newest.Fail(1, 10, 17)
	for name, c := range map[string]struct {
		change func(*engine.Settings)
		want   int
	}{
		"room for all":  {func(*engine.Settings) {}, 4*200 + 7},
		"room for some": {func(s *engine.Settings) { s.HistorySteps = 150 }, 4*50 + 7},
		"no room":       {func(s *engine.Settings) { s.HistorySteps = 100 }, 7},
		"a fixed one":   {func(s *engine.Settings) { s.RetrainEvery = 0 }, 0},
	} {
		s := settings()
		c.change(&s)
		if added := newHarness(t, s, gaps).learn(truth); added != c.want {
			t.Errorf("%s: it has learnt %d values, want %d", name, added, c.want)
		}
	}
}

func TestLearningTakesTheUsedQuantitiesToo(t *testing.T) {
	own := simulate(4, 100)
	s := settings()
	s.Uses = []engine.Used{{Name: "other", Aggregate: engine.Aggregates(imputer.Continuous)[0]}}
	r := newHarness(t, s, own)
	other := engine.New(s, own.Sensors, func(yield func(sensor.Reading) bool) {
		for reading := range own.Readings() {
			reading.Quantity = "other"
			if !yield(reading) {
				return
			}
		}
	})
	r.checkpoint()
	if added := r.Learn(other); added != 4*100 {
		t.Errorf("it has learnt %d values", added)
	}
}
