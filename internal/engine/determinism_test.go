package engine_test

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"ekmcd/internal/engine"
	"ekmcd/internal/sim"
)

// eventful returns a stream that is learnt from scratch, with an outage, dropouts, a blackout, a
// spike and two readings to a step, in time order.
func eventful(rng *rand.Rand) (sim.Series, []engine.Reading) {
	truth := simulate(4, 170)
	truth.Rows[120].Values[3] += 50
	given := truth.Fail(0, 90, 140)
	for range 12 {
		row := rng.IntN(160)
		given = given.Fail(1, row, row+1+rng.IntN(3))
	}
	for sensor := range truth.Sensors {
		given = given.Fail(sensor, 20, 23)
	}
	var readings []engine.Reading
	for r := range given.Readings() {
		readings = append(readings, r, engine.Reading{Sensor: r.Sensor, Time: r.Time.Add(30 * time.Minute), Value: r.Value + 0.1*rng.Float64()})
	}
	slices.SortStableFunc(readings, func(a, b engine.Reading) int { return a.Time.Compare(b.Time) })
	none, _ := truth.Split(0)
	return none, readings
}

func TestDisturbancesDoNotChangeThePoints(t *testing.T) {
	const tail = 16 // readings left in order, so that every run closes the same steps
	disturbances := map[string]func(*rig, *rand.Rand, []engine.Reading){
		"reordering within the lateness": func(r *rig, rng *rand.Rand, readings []engine.Reading) {
			arrival := map[engine.Reading]int64{}
			for _, reading := range readings {
				arrival[reading] = reading.Time.UnixNano() + rng.Int64N(int64(r.settings.Lateness))
			}
			slices.SortFunc(readings[:len(readings)-tail], func(a, b engine.Reading) int { return cmp.Compare(arrival[a], arrival[b]) })
			r.send(readings...)
		},
		"repeating": func(r *rig, rng *rand.Rand, readings []engine.Reading) {
			for n, reading := range readings {
				r.send(reading, readings[rng.IntN(n+1)], readings[max(n-rng.IntN(20), 0)])
			}
		},
		"restarting": func(r *rig, rng *rand.Rand, readings []engine.Reading) {
			for n, reading := range readings {
				if n < 20 || rng.IntN(20) == 0 {
					r.restart()
				}
				r.send(reading)
			}
		},
	}
	for seed := range uint64(3) {
		rng := rand.New(rand.NewPCG(seed, 0))
		none, readings := eventful(rng)
		s := settings()
		s.Lag, s.Lateness = int(seed), time.Duration(1+seed)*time.Hour
		calm := newRig(t, s, none)
		calm.send(readings...)
		if status := calm.Status(); status.Fits < 3 || status.Estimated < 70 {
			t.Fatalf("seed %d is uneventful: %+v", seed, status)
		}
		for name, disturb := range disturbances {
			r := newRig(t, s, none)
			disturb(r, rng, slices.Clone(readings))
			if diff := gocmp.Diff(calm.points, r.points, gocmp.AllowUnexported(cell{})); diff != "" {
				t.Errorf("seed %d, %s: %.2000s", seed, name, diff)
			}
		}
	}
}

func TestAChangedConfigNeverMisreadsACheckpoint(t *testing.T) {
	history, truth := simulate(6, 260).Split(200)
	before, after := truth.Fail(0, 0, 60).Split(30)

	t.Run("step", func(t *testing.T) {
		r := newRig(t, frozen(), history)
		if _, err := engine.Restore(engine.Defaults("air", time.Minute), r.sensors, r.checkpoint()); !errors.Is(err, engine.ErrOtherGrid) {
			t.Errorf("error = %v", err)
		}
	})
	changes := map[string]func(*rig){
		"a longer lag":  func(r *rig) { r.settings.Lag = 5 },
		"a shorter lag": func(r *rig) { r.settings.Lag = 0 },
		"sensors": func(r *rig) {
			r.sensors = append(slices.Clone(r.sensors), engine.Sensor{ID: "new"})
			slices.Reverse(r.sensors)
		},
	}
	for name, change := range changes {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, frozen(), history)
			r.play(before)
			change(r)
			r.restart()
			r.play(after)
			if got := mae(t, r.points, truth, 0, 20, 50); got > 1 {
				t.Errorf("error %v", got)
			}
			if p := r.points[at(truth, 2, 29)]; p.Value != truth.Rows[29].Values[2] {
				t.Errorf("a reading that was waiting became %+v", p)
			}
		})
	}
}
