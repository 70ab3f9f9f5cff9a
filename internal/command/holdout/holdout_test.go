package holdout

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"ekmcd/internal/command/batch"
	"ekmcd/internal/dev/sim"
	"ekmcd/internal/engine"
	"ekmcd/internal/sensor"
)

func TestLoadAveragesEachStepAndSkipsEmptyOnes(t *testing.T) {
	at := func(minutes int64) time.Time { return time.Unix(60*minutes, 0) }
	sensors := []sensor.Sensor{{ID: "a"}, {ID: "b", Hidden: true}}
	d := Load(batch.Job{Settings: engine.Defaults("t", time.Hour), Sensors: sensors, Readings: slices.Values([]sensor.Reading{
		{Sensor: "a", Time: at(60), Value: 1},
		{Sensor: "b", Time: at(60), Value: 7},
		{Sensor: "a", Time: at(80), Value: 2},
		{Sensor: "a", Time: at(100), Value: 6},
		{Sensor: "a", Time: at(240), Value: 5},
	})})
	if diff := cmp.Diff([][]float64{{3, 7}, {5, math.NaN()}}, d.Rows, cmpopts.EquateNaNs()); diff != "" || !slices.Equal(d.Steps, []int64{1, 4}) {
		t.Errorf("steps %v, rows %s", d.Steps, diff)
	}
	if d.Cut() != 1 || d.Count(0, 0, 2) != 2 || d.Count(1, 1, 2) != 0 {
		t.Errorf("cut %d, counts %d and %d", d.Cut(), d.Count(0, 0, 2), d.Count(1, 1, 2))
	}
	if h := d.History(1, 2); !slices.Equal(h.Steps, []int64{4}) || h.Rows[0][0] != 5 {
		t.Errorf("history %v", h)
	}
	if d.Sensors[1].Hidden || !sensors[1].Hidden {
		t.Error("the hidden sensor is still hidden, or the job's list was changed")
	}
}

func TestRunScoresWhatItHidesAndNeverSeesIt(t *testing.T) {
	const target, from, to = 2, 150, 170
	series := sim.New(6, time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC), time.Hour, 1).Take(200).Fail(target, 155, 157).Fail(0, 180, 182)
	d := Load(batch.Job{Settings: engine.Defaults("t", time.Hour), Sensors: series.Sensors, Readings: series.Readings()})
	run := func(settled bool) (values []float64) {
		outcomes, err := d.Run(t.Context(), func(row, sensor int) bool { return sensor == target && from <= row && row < to }, settled)
		if err != nil || len(outcomes) != to-from-2 {
			t.Fatalf("%d outcomes, %v", len(outcomes), err)
		}
		for _, o := range outcomes {
			if o.Sensor != target || o.Truth != d.Rows[o.Row][target] || !o.Estimate.Time.Equal(series.Rows[o.Row].Time) {
				t.Fatalf("%+v is not paired with its reading", o)
			}
			values = append(values, o.Estimate.Value)
		}
		return values
	}
	live, settled := run(false), run(true)
	if slices.Equal(live, settled) {
		t.Error("settled estimates are the live ones")
	}
	for row := from; row < to; row++ {
		d.Rows[row][target] += 100
	}
	if !slices.Equal(live, run(false)) || !slices.Equal(settled, run(true)) {
		t.Error("the hidden readings changed their estimates")
	}
}
