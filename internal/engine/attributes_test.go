package engine_test

import (
	"reflect"
	"slices"
	"testing"

	"ekmcd/internal/sensor"
)

func TestChangedAttributesTakeEffectAtARestart(t *testing.T) {
	const virtual = 3
	truth := simulate(20, 140)
	described := slices.Clone(truth.Sensors)
	for i := range described {
		elevation := float64(i * i % 17 * 100)
		described[i].Attributes = sensor.NewAttributes([]float64{elevation})
		for _, row := range truth.Rows {
			row.Values[i] -= elevation
		}
	}
	truth.Sensors[virtual].Hidden, described[virtual].Hidden = true, true
	given := truth.Fail(virtual, 0, 140)
	past, rest := given.Split(60)
	plain, rest := rest.Split(20)
	changed, last := rest.Split(30)
	run := func(restartAgain bool) *harness {
		r := newHarness(t, noRetraining(), past)
		r.play(plain)
		r.sensors = described
		r.restart()
		r.play(changed)
		if restartAgain {
			r.restart()
		}
		r.play(last)
		return r
	}
	r := run(false)
	if before, after := mae(t, r.first, truth, virtual, 60, 70), mae(t, r.first, truth, virtual, 115, 135); !(after < before/4) {
		t.Errorf("the error is %.1f with the elevations, and %.1f without", after, before)
	}
	if !reflect.DeepEqual(r.points, run(true).points) {
		t.Error("a restart with the same attributes changes the points")
	}
}
