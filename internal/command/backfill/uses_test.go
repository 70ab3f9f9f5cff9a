package backfill_test

import (
	"math"
	"testing"
	"time"

	"ekmcd/internal/config"
	"ekmcd/internal/dev/sim"
	"ekmcd/internal/engine"
	"ekmcd/storage"
)

func TestBackfillEstimatesFromAUsedNetworksSeries(t *testing.T) {
	truth := sim.New(sensors, time.Date(2014, 5, 1, 0, 0, 0, 0, time.UTC), time.Hour, 1).Take(steps)
	var humidity []storage.Point
	for r := range truth.Humidity(1).Readings() {
		humidity = append(humidity, storage.Point{Measurement: "damp", Sensor: r.Sensor, Time: r.Time, Value: r.Value, Method: "measured"})
	}
	const from, to = 160, 220
	meanError := func(uses bool) (mean float64) {
		server, job := setUp(t, truth.Fail(0, from, to))
		check(t, job.DB.Write(t.Context(), humidity))
		if uses {
			n := config.Network{Settings: job.Settings}
			n.Use(config.Network{Settings: engine.Defaults("damp", time.Hour), Sensors: truth.Sensors})
			job.Settings, job.Used = n.Settings, n.Used
		}
		job.Settings.HistorySteps = 2 * steps
		if r, err := job.Run(t.Context()); err != nil || r.Estimated != to-from {
			t.Fatalf("%+v, %v", r, err)
		}
		for _, p := range server.Points("air") {
			if p.Imputed {
				mean += math.Abs(p.Value-truth.Rows[p.Time.Sub(truth.Rows[0].Time)/time.Hour].Values[0]) / (to - from)
			}
		}
		return mean
	}
	if alone, with := meanError(false), meanError(true); with > 0.8*alone {
		t.Errorf("the error is %.3g with the station's humidity, and %.3g without", with, alone)
	}
}
