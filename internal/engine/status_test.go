package engine_test

import (
	"testing"

	"ekmcd/internal/engine"
)

func TestStatusNamesStatesModelsAndNeighbours(t *testing.T) {
	all := reshape(simulate(7, 430), func(_, i int, v []float64) float64 {
		if i == 0 {
			return v[5]
		}
		return v[i]
	})
	all.Sensors[1].Hidden = true
	all.Sensors[2].X, all.Sensors[2].Y = all.Sensors[6].X+1, all.Sensors[6].Y
	all.Rows[427].Values[3] += 100 // at the newest step that closes
	history, live := all.Fail(0, 410, 430).Fail(2, 0, 430).Split(400)
	r := newHarness(t, noRetraining(), history)
	r.play(live)

	sensors := r.Sensors()
	for i, want := range []engine.State{engine.Dark, engine.Hidden, engine.Virtual, engine.Suspect, engine.Reporting} {
		if sensors[i].State != want {
			t.Errorf("sensor %d is %s, want %s", i, sensors[i].State, want)
		}
	}
	dark := sensors[0]
	if m := dark.Model; !dark.DarkSince.Equal(all.Rows[410].Time) || m.Steps != 400 || !m.Through.Equal(all.Rows[399].Time) ||
		m.Error <= 0 || m.Error > 0.015 || m.Coverage < 0.85 || m.Coverage > 0.95 {
		t.Errorf("dark since %v, with model %+v", dark.DarkSince, m)
	}
	for sensor, twin := range map[int]int{0: 5, 5: 0, 2: 6} { // by a model, a check and kriging
		if got := r.Neighbours(all.Sensors[sensor].ID); got[0].ID != all.Sensors[twin].ID {
			t.Errorf("sensor %d uses %v", sensor, got)
		}
	}
}
