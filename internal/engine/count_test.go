package engine_test

import (
	"testing"
	"time"

	"ekmcd/internal/engine"
	"ekmcd/internal/sensor"
	"ekmcd/storage"
	"ekmcd/window"
)

func (r *harness) wantCount(measurement, id string, h, count int, share float64) {
	r.t.Helper()
	if p, ok := r.points[cell{measurement, id, hourOf(h)}]; !ok || p.Count != count || p.EstimatedShare != share {
		r.t.Errorf("%s, %s, hour %d: %+v, want %d readings and the share %v estimated", measurement, id, h, p, count, share)
	}
}

func TestAPointCountsItsReadings(t *testing.T) {
	r := aggregating(t, window.Sum, 5, func(*engine.Settings) {})
	r.sendHour(-500, "s01") // long before the series
	for h := range 60 {
		r.sendHour(h, "s01", "s02", "s03")
		if h%10 != 2 {
			r.sendHour(h, "s00", "s00")
		}
	}
	r.restart()
	r.wantCount("air", "s01", -500, 3, 0)
	r.wantCount("air", "s00", 5, 3, 0)
	r.wantCount("air", "s00", 52, 0, 1)
	r.wantCount("air", "s03", 5, 0, 1)
	r.wantCount("air_aside", "s03", 5, 3, 0)

	r.send(sensor.Reading{Sensor: "s00", Time: hourOf(52), Value: 1}, sensor.Reading{Sensor: "s00", Time: hourOf(53).Add(time.Minute), Value: 1})
	r.wantCount("air", "s00", 52, 1, 0)
	r.wantCount("air", "s00", 53, 4, 0)

	r.sendHour(2, "s00") // no longer revisable
	r.wantCount("air", "s00", 2, 3, 0)
	r.wantTooLate("s00", hourOf(5))
	r.wantCount("air", "s00", 5, 3, 0)
	r.wantCount("air_aside", "s00", 5, 1, 0)
}

func TestAStoredValueKeepsItsCount(t *testing.T) {
	r := aggregating(t, window.Sum, 5, func(*engine.Settings) {})
	r.Lookup = r.lookup
	r.points[cell{"air", "s00", hourOf(-2)}] = storage.Point{Value: 42, Count: 3}
	r.send(sensor.Reading{Sensor: "s00", Time: hourOf(-2), Value: 11})
	for h := range 5 {
		r.sendHour(h, "s00", "s01", "s02")
	}
	r.wantCount("air", "s00", -2, 0, 0) // so neither field is written
	r.wantCount("air_aside", "s00", -2, 1, 0)
}
