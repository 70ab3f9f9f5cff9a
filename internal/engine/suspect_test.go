package engine_test

import (
	"math"
	"reflect"
	"testing"
	"time"

	"ekmcd/internal/sensor"
)

func TestASuspectReadingIsReplacedOnlyOnRequest(t *testing.T) {
	const from, to, lateRow = 20, 40, 50
	history, truth := simulate(12, 360).Split(300)
	given := withFault(truth, 0, from, to, func(int, float64) float64 { return truth.Rows[from-1].Values[0] }).Fail(0, lateRow, lateRow+1)
	late := sensor.Reading{Sensor: "s00", Time: truth.Rows[lateRow].Time, Value: truth.Rows[lateRow].Values[0] + 15}
	run := func(replace bool) *harness {
		s := noRetraining()
		s.ReplaceSuspect = replace
		r := newHarness(t, s, history)
		r.play(given)
		r.send(late)
		return r
	}
	kept, replaced := run(false), run(true)
	if n := len(kept.suspectRows(truth, 0)); n != to-from+1 {
		t.Fatalf("%d readings are suspect", n)
	}
	for c, raw := range kept.points {
		p, aside := replaced.points[c], replaced.points[cell{"air_aside", c.sensor, c.time}]
		if !raw.Suspect {
			if !reflect.DeepEqual(p, raw) || aside.Sensor != "" {
				t.Errorf("%+v became %+v, with %+v aside", raw, p, aside)
			}
			continue
		}
		actual := truth.Rows[c.time.Sub(truth.Rows[0].Time)/time.Hour].Values[0]
		if raw.Imputed || !p.Imputed || !p.Suspect || p.Value != raw.Expected || p.Count != 0 || p.EstimatedShare != 1 ||
			p.Lower >= p.Upper || math.Abs(p.Value-actual) > 2 {
			t.Errorf("%+v was replaced by %+v; the truth is %v", raw, p, actual)
		}
		raw.Measurement = "air_aside"
		if !reflect.DeepEqual(aside, raw) {
			t.Errorf("%+v is aside, want %+v", aside, raw)
		}
	}

	late.Value -= 15 // the sensor corrects itself
	replaced.send(late)
	if p := replaced.points[at(truth, 0, lateRow)]; p.Imputed || p.Suspect || p.Value != late.Value || p.EstimatedShare != 0 {
		t.Errorf("corrected as %+v", p)
	}
}
