package engine_test

import (
	"math"
	"reflect"
	"testing"

	"ekmcd/imputer"
	"ekmcd/internal/angle"
)

func TestDirectionsAreTheSameAfterRestarts(t *testing.T) {
	const steps, first, last = 260, 170, 240
	truth, s := simulate(5, steps), settings()
	s.SetKind(imputer.Direction)
	middle := truth.Rows[200].Values[0] // so that the gap passes through north
	for _, row := range truth.Rows {
		for i, v := range row.Values {
			row.Values[i] = angle.Normal(v - middle)
		}
	}
	empty := truth
	empty.Rows = nil
	gap := sensorGap{0, first, last}
	r, restarted := newHarness(t, s, empty), newHarness(t, s, empty)
	playWithout(r, truth, 0, steps, gap)
	for from := 0; from < steps; from += 20 {
		restarted.restart()
		playWithout(restarted, truth, from, from+20, gap)
	}
	if !reflect.DeepEqual(r.points, restarted.points) {
		t.Error("restarts change the points")
	}
	for row := first + 5; row <= last; row++ {
		p, actual := r.points[at(truth, 0, row)], truth.Rows[row].Values[0]
		if p.Method != "ekmc" || p.Value < 0 || p.Value >= 360 || math.Abs(angle.Turn(p.Value, actual)) > 30 {
			t.Errorf("row %d: %v is estimated as %+v", row, actual, p)
		}
	}
}
