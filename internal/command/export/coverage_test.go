package export

import (
	"context"
	"encoding/csv"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"ekmcd/internal/command/batch"
	"ekmcd/internal/dev/sim"
	"ekmcd/internal/engine"
	"ekmcd/internal/stats"
	"ekmcd/internal/stored"
	"ekmcd/storage"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAnErrorSumIsTheDoubleSumOverAllPairs(t *testing.T) {
	type term struct {
		step, gap int64
		size      float64
	}
	var (
		rng   = rand.New(rand.NewPCG(1, 0))
		terms []term
		sum   errorSum
		gap   int64
		want  float64
	)
	for step := range int64(200) {
		if rng.IntN(8) == 0 {
			gap++
			continue
		}
		terms = append(terms, term{step, gap, 1 + rng.NormFloat64()})
		sum.add(step, terms[len(terms)-1].size)
	}
	for _, a := range terms {
		for _, b := range terms {
			correlation := acrossGaps
			if a.step == b.step {
				correlation = 1
			} else if a.gap == b.gap {
				correlation = withinGap + fading*math.Pow(fadePerStep, math.Abs(float64(a.step-b.step)))
			}
			want += a.size * b.size * correlation
		}
	}
	if math.Abs(sum.size()-math.Sqrt(want)) > 1e-9 {
		t.Errorf("the size is %v, not %v", sum.size(), math.Sqrt(want))
	}
}

func TestTheIntervalsOfDailyMeansHoldTheTruth(t *testing.T) {
	const sensors, history, days = 9, 20 * 24, 50
	start := time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)
	for name, dark := range map[string]func(rng *rand.Rand, sensor, step int) (steps int){
		"outages": func(_ *rand.Rand, sensor, step int) int {
			return 24 * days * int(stats.Indicator(sensor%3 == 0 && step == 0))
		},
		"gaps": func(rng *rand.Rand, _, _ int) int {
			if rng.Float64() < 0.003 {
				return 12 + rng.IntN(37)
			}
			return int(stats.Indicator(rng.Float64() < 0.05))
		},
	} {
		train, truth := sim.New(sensors, start, time.Hour, 1).Take(history + 24*days).Split(history)
		rng, given := rand.New(rand.NewPCG(1, 1)), truth
		for sensor := range sensors {
			for step := range given.Rows {
				if steps := dark(rng, sensor, step); steps > 0 {
					given = given.Fail(sensor, step, min(step+steps, len(given.Rows)))
				}
			}
		}
		settings, file := engine.Defaults("air", time.Hour), storage.File{Path: filepath.Join(t.TempDir(), stored.FileName)}
		first, last := truth.Rows[0].Time, truth.Rows[len(truth.Rows)-1].Time
		var points []storage.Point
		check(t, batch.Run(t.Context(),
			batch.Job{Settings: settings, Sensors: truth.Sensors, Train: train.Readings(), Readings: given.Readings(), First: first, Last: last},
			func(_ context.Context, more []storage.Point) error { points = append(points, more...); return nil }))
		check(t, file.Write(t.Context(), points))

		job := Job{Source: stored.Files{file.Path}, Settings: settings, Zone: time.UTC, From: first, To: last.Add(time.Hour), Per: Day}
		for _, s := range truth.Sensors {
			job.Listed = append(job.Listed, s.ID)
		}
		var out strings.Builder
		result, err := job.Run(t.Context(), &out)
		check(t, err)
		rows, err := csv.NewReader(strings.NewReader(out.String())).ReadAll()
		check(t, err)
		if result.Rows != sensors*days || result.Incomplete > 0 {
			t.Fatalf("%s: %+v", name, result)
		}

		var held, heldByHalf stats.Mean
		for i, row := range rows[1:] {
			lower, _ := strconv.ParseFloat(row[3], 64)
			upper, _ := strconv.ParseFloat(row[4], 64)
			value, _ := strconv.ParseFloat(row[2], 64)
			mean, _ := stats.Moments(truth.Values(i % sensors)[24*(i/sensors):][:24])
			if lower < upper {
				held.Add(stats.Indicator(lower <= mean && mean <= upper), 1)
				heldByHalf.Add(stats.Indicator((lower+value)/2 <= mean && mean <= (value+upper)/2), 1)
			} else if math.Abs(mean-lower) > 1e-4 {
				t.Errorf("%s: %v has no estimate, and its mean is %v", name, row, mean)
			}
		}
		// Simulated sites never drift, so in an outage the intervals are on the wide side. Half of them must be too little.
		t.Logf("%s: %.3f, %.3f", name, held.Value(), heldByHalf.Value())
		if !(held.Value() >= 0.85 && heldByHalf.Value() < 0.85) || name == "gaps" && held.Value() > 0.95 {
			t.Errorf("%s: the 90%% intervals hold %.1f%% of the means, and their middle halves %.1f%%", name, 100*held.Value(), 100*heldByHalf.Value())
		}
	}
}
