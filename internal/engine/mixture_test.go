package engine_test

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"ekmcd/internal/dev/sim"
	"ekmcd/internal/sensor"
	"ekmcd/window"
)

var mixtures = flag.Uint64("mixtures", 4, "how many seeds the test of mixed troubles tries")

// Each sensor sends two readings in a step, which are summed, so that a lone repeat would show.
func TestMixedTroublesChangeNoReadingAndLeaveEstimatesHonest(t *testing.T) {
	const sensors, past, steps, openSteps = 8, 400, 260, 4
	codes := []float64{-9999, 65535, 999.9, -127, 3276.7}
	for seed := range *mixtures {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(seed, 12))
			truth := sim.New(sensors, start, time.Hour, seed).Take(past + steps)
			truth.Sensors[0].Hidden = true
			cadence, slow := 2+rng.IntN(3), rng.IntN(sensors+1)
			blackout, length := past+30+rng.IntN(40), 5+rng.IntN(130)
			sent := thinned(truth, func(i, row int) bool {
				return (i >= slow || (i+row)%cadence == 0) && (row < blackout || row >= blackout+length) && rng.IntN(30) > 0
			})
			for range 12 {
				sent = withValue(sent, rng.IntN(past+steps), codes[rng.IntN(len(codes))], rng.IntN(sensors), rng.IntN(sensors))
			}
			history, live := sent.Split(past)
			s := settings()
			s.Aggregate, s.ReviseSteps, s.RetrainEvery = window.Sum, 30, 100*time.Hour
			r := newHarness(t, s, history)

			// One clock runs ahead, so that its readings come early, and one is behind by more than the lateness.
			skews := map[int]time.Duration{1 + rng.IntN(3): 65 * time.Minute, 4 + rng.IntN(4): -3 * time.Hour}
			queue := map[time.Time][]sensor.Reading{}
			for reading := range live.Readings() {
				var i int
				fmt.Sscanf(reading.Sensor, "s%d", &i) //nolint:errcheck // the simulation's ids are of this form
				reading.Value /= 2
				for range 2 {
					arrives := reading.Time.Add(-skews[i])
					queue[arrives] = append(queue[arrives], reading)
					if rng.IntN(20) == 0 {
						again := arrives.Add(time.Duration(rng.IntN(80)) * time.Hour)
						queue[again] = append(queue[again], reading)
					}
					reading.Time = reading.Time.Add(30 * time.Minute)
				}
			}
			for now := live.Rows[0].Time.Add(-2 * time.Hour); now.Before(live.Rows[steps-1].Time.Add(6 * time.Hour)); now = now.Add(5 * time.Minute) {
				r.check(r.Tick(t.Context(), now))
				for _, reading := range queue[now] {
					if err := r.Add(t.Context(), reading, now); err != nil && !isRefusal(err) {
						t.Fatal(err)
					}
				}
			}

			for row := 1; row < steps-openSteps; row++ {
				for i := 1; i < sensors; i++ {
					p, v := r.points[at(live, i, row)], live.Rows[row].Values[i]
					if p.Method == "" || p.Imputed != math.IsNaN(v) || !p.Imputed && p.Value != v {
						t.Fatalf("sensor %d sent %v in row %d, and the point is %+v", i, v, row, p)
					}
				}
			}
			r.wantPlausibleEstimates()
			_, first := score(r.first, truth, sensors, past, past+steps)
			_, last := score(r.points, truth, sensors, past, past+steps)
			t.Logf("the intervals hold %.2f live and %.2f settled", first, last)
			if min(first, last) < 0.75 {
				t.Fail()
			}
		})
	}
}

func isRefusal(err error) bool {
	_, ok := errors.AsType[window.Refusal](err)
	return ok
}
