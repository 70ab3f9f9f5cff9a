package engine_test

import (
	"testing"
	"time"

	"ekmcd/internal/sensor"
)

func TestAForeignSensorIsOnlyAnInput(t *testing.T) {
	// Sensor 0 has a reading from long before the start, a spike and a late reading; sensor 1 has a gap.
	play := func(foreign bool) *harness {
		history, truth := simulate(8, 330).Split(300)
		history.Sensors[0].Foreign = foreign
		sent := withFault(truth, 0, 5, 6, func(_ int, v float64) float64 { return v + 15 }).Fail(0, 10, 11).Fail(1, 20, 23)
		r, id := newHarness(t, noRetraining(), history), truth.Sensors[0].ID
		longBefore := start.Add(-5000 * time.Hour)
		r.send(sensor.Reading{Sensor: id, Time: longBefore, Value: 1})
		r.play(sent)
		r.send(sensor.Reading{Sensor: id, Time: truth.Rows[10].Time, Value: truth.Rows[10].Values[0]})
		if !foreign && (!r.points[at(sent, 0, 5)].Suspect || r.points[at(sent, 0, 10)].Imputed || r.points[cell{"air", id, longBefore}].Value != 1) {
			t.Fatal("the readings are not of the kinds that this test needs")
		}
		return r
	}
	own, foreign := play(false), play(true)
	others := 0
	for c, want := range own.points {
		got, written := foreign.points[c]
		switch {
		case c.sensor == own.sensors[0].ID && written:
			t.Errorf("wrote %+v", got)
		case c.sensor == own.sensors[0].ID:
		case got.Value != want.Value:
			t.Errorf("wrote %+v, but with the sensor its own %+v", got, want)
		case !want.Imputed:
			others += own.writes[c]
		}
	}
	if got := foreign.Status().Measured; got != uint64(others) {
		t.Errorf("counted %d measured points, want the other sensors' %d", got, others)
	}
}
