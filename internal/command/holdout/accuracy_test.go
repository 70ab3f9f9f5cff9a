package holdout_test

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"ekmcd/internal/command/batch"
	"ekmcd/internal/command/holdout"
	"ekmcd/internal/dev/sim"
	"ekmcd/internal/engine"
)

const (
	errorTolerance    = 0.03 // as a share of the recorded MAE
	coverageTolerance = 0.015
)

// pollution returns hourly concentrations with a long upper tail, gaps, spikes and stuck sensors.
// Every fourth sensor is free of faults, so that its readings can serve as the truth.
func pollution() sim.Series {
	const sensors, steps = 24, 900
	s, rng := sim.New(sensors, monday, time.Hour, 7).Take(steps), rand.New(rand.NewPCG(7, 7))
	for i := range sensors {
		darkUntil, stuckUntil, stuckAt := 0, 0, 0.0
		for t, row := range s.Rows {
			v := 20 * math.Exp((row.Values[i]-15)/5)
			switch chance := rng.Float64(); {
			case chance < 0.03:
				darkUntil = max(darkUntil, t+1)
			case chance < 0.032:
				darkUntil = t + 12 + rng.IntN(24)
			case isScored(i):
			case chance < 0.036:
				v *= 6
			case chance < 0.038:
				stuckUntil, stuckAt = t+24+rng.IntN(24), v
			}
			switch {
			case t < darkUntil:
				v = math.NaN()
			case t < stuckUntil:
				v = stuckAt
			}
			row.Values[i] = v
		}
	}
	return s
}

// TestAccuracyIsAsRecorded fails if the default method gets worse. It also fails if it gets clearly
// better: record the new figures then, so that the gain cannot be lost unnoticed.
func TestAccuracyIsAsRecorded(t *testing.T) {
	s := pollution()
	d := holdout.Load(batch.Job{Settings: engine.Defaults("test", time.Hour), Sensors: s.Sensors, Readings: s.Readings()})
	gaps := func(row, sensor int) bool { // of 1 and 6 steps, at different times for each sensor
		phase := (row + 5*sensor) % 18
		return isScored(sensor) && row >= d.Cut() && (phase < 6 || phase == 10 || phase == 14)
	}
	outage := func(row, sensor int) bool { return isScored(sensor) && row >= d.Cut() }
	virtual := func(_, sensor int) bool { return isScored(sensor) }
	for _, c := range []struct {
		name          string
		hide          holdout.Mask
		settled       bool
		mae, coverage float64
	}{
		{"live gaps", gaps, false, 0.5287, 0.869},
		{"settled gaps", gaps, true, 0.5252, 0.897},
		{"outage", outage, false, 0.6714, 0.935},
		{"virtual", virtual, false, 3.1171, 0.858},
	} {
		outcomes, err := d.Run(t.Context(), c.hide, c.settled)
		if want := hiddenReadings(d, c.hide); err != nil || len(outcomes) != want {
			t.Fatalf("%s: %d estimates, want %d; %v", c.name, len(outcomes), want, err)
		}
		mae, coverage := score(outcomes)
		t.Logf("%s: MAE %.4f, coverage %.3f", c.name, mae, coverage)
		if change := mae/c.mae - 1; !(math.Abs(change) < errorTolerance) {
			t.Errorf("%s: the MAE has changed by %+.1f%% from %.4f", c.name, 100*change, c.mae)
		}
		if !(math.Abs(coverage-c.coverage) < coverageTolerance) {
			t.Errorf("%s: the 90%% intervals hold %.3f of the true values, and held %.3f", c.name, coverage, c.coverage)
		}
	}
}

func isScored(sensor int) bool { return sensor%4 == 2 }

func hiddenReadings(d holdout.Data, hide holdout.Mask) (count int) {
	for row := d.Cut(); row < len(d.Rows); row++ {
		for sensor, v := range d.Rows[row] {
			if hide(row, sensor) && !math.IsNaN(v) {
				count++
			}
		}
	}
	return count
}

func score(outcomes []holdout.Outcome) (mae, coverage float64) {
	for _, o := range outcomes {
		mae += o.AbsError()
		if o.Covered() {
			coverage++
		}
	}
	return mae / float64(len(outcomes)), coverage / float64(len(outcomes))
}
