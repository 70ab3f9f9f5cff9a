package engine_test

import (
	"bytes"
	"cmp"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"ekmcd/internal/dev/sim"
	"ekmcd/internal/engine"
	"ekmcd/internal/sensor"
)

// disturbed returns a stream that is learnt from scratch, with an outage, dropouts, an outage of all sensors, a
// spike and two readings to a step, in time order.
func disturbed(rng *rand.Rand) (sim.Series, []sensor.Reading) {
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
	var readings []sensor.Reading
	for r := range given.Readings() {
		readings = append(readings, r, sensor.Reading{Sensor: r.Sensor, Time: r.Time.Add(30 * time.Minute), Value: r.Value + 0.1*rng.Float64()})
	}
	slices.SortStableFunc(readings, func(a, b sensor.Reading) int { return a.Time.Compare(b.Time) })
	none, _ := truth.Split(0)
	return none, readings
}

func TestDisturbancesDoNotChangeThePoints(t *testing.T) {
	const tail = 16 // readings left in order, so that every run closes the same steps
	disturbances := map[string]func(*harness, *rand.Rand, []sensor.Reading){
		"reordering within the lateness": func(r *harness, rng *rand.Rand, readings []sensor.Reading) {
			arrival := map[sensor.Reading]int64{}
			for _, reading := range readings {
				arrival[reading] = reading.Time.UnixNano() + rng.Int64N(int64(r.settings.Lateness))
			}
			slices.SortFunc(readings[:len(readings)-tail], func(a, b sensor.Reading) int { return cmp.Compare(arrival[a], arrival[b]) })
			r.send(readings...)
		},
		"repeating": func(r *harness, rng *rand.Rand, readings []sensor.Reading) {
			for n, reading := range readings {
				r.send(reading, readings[rng.IntN(n+1)], readings[max(n-rng.IntN(20), 0)])
			}
		},
		"restarting": func(r *harness, rng *rand.Rand, readings []sensor.Reading) {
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
		none, readings := disturbed(rng)
		s := settings()
		s.Lag, s.Lateness = int(seed), time.Duration(1+seed)*time.Hour
		uninterrupted := newHarness(t, s, none)
		uninterrupted.send(readings...)
		if status := uninterrupted.Status(); status.Fits < 3 || status.Estimated < 70 {
			t.Fatalf("seed %d is uneventful: %+v", seed, status)
		}
		for name, disturb := range disturbances {
			r := newHarness(t, s, none)
			disturb(r, rng, slices.Clone(readings))
			if diff := gocmp.Diff(uninterrupted.points, r.points, gocmp.AllowUnexported(cell{})); diff != "" {
				t.Errorf("seed %d, %s: %.2000s", seed, name, diff)
			}
		}
	}
}

// An event is a reading with its stored time, or a tick if it has no sensor.
type event struct {
	sensor.Reading
	stored time.Time
}

// irregular returns a live stream with readings that come late, twice or never, and a long silence.
// A caught-up daemon ticks between the messages.
func irregular(rng *rand.Rand, truth sim.Series) (events []event) {
	for sensor := range truth.Sensors {
		truth = truth.Fail(sensor, 20, 32)
	}
	for r := range truth.Fail(0, 8, 45).Readings() {
		for _, delay := range [][]time.Duration{{}, {20 * time.Hour}, {time.Hour, 5 * time.Hour}, {time.Minute}}[min(rng.IntN(12), 3)] {
			events = append(events, event{r, r.Time.Add(time.Duration(rng.Int64N(int64(delay))))})
		}
	}
	for _, row := range truth.Rows {
		events = append(events, event{stored: row.Time.Add(time.Duration(rng.Int64N(int64(time.Hour))))})
	}
	slices.SortFunc(events, func(a, b event) int { return a.stored.Compare(b.stored) })
	return events
}

func (r *harness) take(e event) {
	r.t.Helper()
	if e.Sensor == "" {
		r.check(r.Tick(r.t.Context(), e.stored))
	} else {
		r.check(r.Add(r.t.Context(), e.Reading, e.stored))
	}
}

func TestRestartsDoNotChangeALiveStream(t *testing.T) {
	history, truth := simulate(4, 110).Split(60)
	for seed, s := range []engine.Settings{settings(), noRetraining()} {
		rng := rand.New(rand.NewPCG(uint64(seed), 2))
		events := irregular(rng, truth)
		s.Lag, s.ReviseSteps, s.Rewrite, s.RetrainEvery = 2-seed, 12, seed == 0, s.RetrainEvery*3/2
		uninterrupted, restarted, crashed := newHarness(t, s, history), newHarness(t, s, history), newHarness(t, s, history)
		saved, from := crashed.checkpoint(), 0
		for n, e := range events {
			uninterrupted.take(e)
			restarted.restart()
			restarted.take(e)

			crashed.take(e)
			switch rng.IntN(16) {
			case 0:
				saved, from = crashed.checkpoint(), n+1
			case 1: // the replay has the messages since the checkpoint, and not the ticks
				crashed.restore(saved)
				for _, e := range events[from : n+1] {
					if e.Sensor != "" {
						crashed.take(e)
					}
				}
			}
		}
		crashed.take(events[len(events)-1])
		if status := uninterrupted.Status(); status.Late < 5 || status.Repeated < 5 || status.Fits < 3 || !uninterrupted.first[at(truth, 1, 25)].Imputed {
			t.Errorf("seed %d is uneventful: %+v", seed, status)
		}
		for name, r := range map[string]*harness{"a restart before each event": restarted, "crashes": crashed} {
			if diff := gocmp.Diff(uninterrupted.points, r.points, gocmp.AllowUnexported(cell{})); diff != "" {
				t.Errorf("seed %d, %s: %.2000s", seed, name, diff)
			}
		}
	}
}

func TestTheStateStopsGrowing(t *testing.T) {
	s := noRetraining()
	s.ReviseSteps = 12
	history, live := simulate(4, 1010).Split(10)
	r, rng := newHarness(t, s, history), rand.New(rand.NewPCG(1, 3))
	size := func(part sim.Series) int {
		readings := slices.Collect(part.Readings())
		for n, reading := range readings {
			r.sendLate(readings[rng.IntN(n+1)])
			if rng.IntN(8) > 0 {
				r.send(reading, reading)
			}
		}
		parts, err := r.Checkpoint(t.Context())
		r.check(err)
		var all bytes.Buffer
		for _, part := range parts {
			r.check(part.Write(&all))
		}
		return all.Len()
	}
	first, second := live.Split(400)
	if early, late := size(first), size(second); late > early*11/10 {
		t.Errorf("the checkpoint grew from %d to %d bytes", early, late)
	}
}

func TestAChangedConfigNeverMisreadsACheckpoint(t *testing.T) {
	history, truth := simulate(6, 260).Split(200)
	before, after := truth.Fail(0, 0, 60).Split(30)

	t.Run("step", func(t *testing.T) {
		r := newHarness(t, noRetraining(), history)
		if _, err := engine.Restore(engine.Defaults("air", time.Minute), r.sensors, r.checkpoint()); !errors.Is(err, engine.ErrOtherGrid) {
			t.Errorf("error = %v", err)
		}
	})
	changes := map[string]func(*harness){
		"a longer lag":  func(r *harness) { r.settings.Lag = 5 },
		"a shorter lag": func(r *harness) { r.settings.Lag = 0 },
		"sensors": func(r *harness) {
			r.sensors = append(slices.Clone(r.sensors), sensor.Sensor{ID: "new"})
			slices.Reverse(r.sensors)
		},
	}
	for name, change := range changes {
		t.Run(name, func(t *testing.T) {
			r := newHarness(t, noRetraining(), history)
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
