package holdout_test

import (
	"math"
	"testing"
	"time"

	"ekmcd/internal/command/batch"
	"ekmcd/internal/command/holdout"
	"ekmcd/internal/dev/sim"
	"ekmcd/internal/engine"
)

func TestAnIncompleteStepIsNoTruth(t *testing.T) {
	for rows, want := range map[time.Duration]int{30 * time.Minute: 1, time.Hour: 3} {
		series := sim.New(2, time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), rows, 1).Take(4)
		series.Sensors[0].Life.Cadence, series.Rows[3].Values[0] = 30*time.Minute, math.NaN()
		d := holdout.Load(batch.Job{Settings: engine.Defaults("air", time.Hour), Sensors: series.Sensors, Readings: series.Readings()})
		if got := d.Count(0, 0, len(d.Rows)); got != want {
			t.Errorf("rows of %v: %d steps have a value, want %d", rows, got, want)
		}
	}
}
