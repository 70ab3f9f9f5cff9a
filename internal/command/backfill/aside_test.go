package backfill_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"ekmcd/internal/dev/sim"
	"ekmcd/internal/engine"
)

func TestBackfillKeepsTheReadingsThatItReplacesOrCompletes(t *testing.T) {
	truth := sim.New(sensors, time.Date(2014, 5, 1, 0, 0, 0, 0, time.UTC), time.Hour, 1).Take(steps)
	truth.Rows[200].Values[1] += 100
	server, job := setUp(t, truth)
	job.Settings.ReplaceSuspect = true
	job.Sensors[2].Life.Cadence = 20 * time.Minute // so each of its steps lacks one reading
	_, err := job.Run(t.Context())
	check(t, err)

	kept := map[string]float64{}
	for _, p := range server.Points("air" + engine.AsideSuffix) {
		kept[fmt.Sprint(p.Sensor, p.Time.Unix())] = p.Value
	}
	for _, c := range []struct{ sensor, row int }{{1, 200}, {2, 100}} {
		row := truth.Rows[c.row]
		if got := kept[fmt.Sprint(truth.Sensors[c.sensor].ID, row.Time.Unix())]; math.Abs(got-row.Values[c.sensor]) > 1e-9 {
			t.Errorf("%+v: %v is kept, want %v", c, got, row.Values[c.sensor])
		}
	}
}
