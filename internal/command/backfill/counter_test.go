package backfill_test

import (
	"testing"
	"time"

	"ekmcd/imputer"
	"ekmcd/internal/dev/sim"
	"ekmcd/storage"
)

func TestACountersGapAcrossTwoStretchesNeverDecreases(t *testing.T) {
	const first, last = 100, 205
	truth := sim.New(sensors, time.Date(2014, 5, 1, 0, 0, 0, 0, time.UTC), time.Hour, 1).Take(steps)
	for row := 1; row < steps; row++ {
		for i, gain := range truth.Rows[row].Values {
			truth.Rows[row].Values[i] = truth.Rows[row-1].Values[i] + max(gain, 0)
		}
	}
	_, job := setUp(t, truth.Fail(0, first, last+1))
	job.Settings.SetKind(imputer.Counter)
	_, err := job.Run(t.Context())
	check(t, err)
	points, err := job.DB.Read(t.Context(), storage.Selection{Measurement: "air", Tag: "sensor", Field: "value"}, job.From, job.To)
	check(t, err)
	totals := map[int64]float64{}
	for _, p := range points {
		if p.Sensor == truth.Sensors[0].ID {
			totals[p.Time.Unix()] = p.Value
		}
	}
	whole := truth.Rows[last+1].Values[0] - truth.Rows[first-1].Values[0]
	for row := first; row <= last+1; row++ {
		if gain := totals[truth.Rows[row].Time.Unix()] - totals[truth.Rows[row-1].Time.Unix()]; gain < 0 || gain > whole/10 {
			t.Errorf("row %d gains %v, of the gap's %v", row, gain, whole)
		}
	}
}
