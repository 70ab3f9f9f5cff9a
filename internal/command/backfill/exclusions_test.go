package backfill_test

import (
	"math"
	"testing"
	"time"

	"ekmcd/internal/dev/sim"
	"ekmcd/internal/engine"
	"ekmcd/internal/sensor"
)

func TestBackfillEstimatesExcludedStepsAndKeepsTheirReadings(t *testing.T) {
	truth := sim.New(sensors, time.Date(2014, 5, 1, 0, 0, 0, 0, time.UTC), time.Hour, 1).Take(steps)
	server, job := setUp(t, truth)
	job.Settings.Exclusions = sensor.Exclusions{"s01": {{From: truth.Rows[140].Time, To: truth.Rows[160].Time}}}
	result, err := job.Run(t.Context())
	check(t, err)
	marked, kept := server.Query("SELECT value FROM air WHERE excluded = true AND imputed = true"), server.Points("air"+engine.ExcludedSuffix)
	if result.Estimated != 20 || len(marked) != 20 || len(kept) != 20 {
		t.Fatalf("%+v has left %d marked points and %d readings", result, len(marked), len(kept))
	}
	for n, p := range kept {
		if want := truth.Rows[140+n].Values[1]; p.Imputed || math.Abs(p.Value-want) > 1e-9 {
			t.Errorf("%+v is kept for %v", p, want)
		}
	}
}
