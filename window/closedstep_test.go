package window

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func TestAClosedStepHasWhatWasLastPutInIt(t *testing.T) {
	const sensors = 400
	for seed := range uint64(20) {
		rng := rand.New(rand.NewPCG(seed, 0))
		random := func() []sample {
			samples := make([]sample, 1+rng.IntN(1+int(seed%4)*10))
			for i := range samples {
				samples[i] = sample{int64(i), rng.Float64()}
			}
			return samples
		}
		want := map[int][]sample{}
		for range 20 * seed {
			want[rng.IntN(1+rng.IntN(sensors))] = random() // unevenly
		}
		w := &Window{state: state{Open: map[int64]map[int][]sample{0: want}}}
		c := newClosedStep(w.openReadings(0))
		for range 50 {
			sensor := rng.IntN(sensors)
			want[sensor] = random()
			c = c.with(sensor, want[sensor])
			merged := c.merged()
			for i := -1; i <= sensors; i++ {
				if !slices.Equal(c.of(i), want[i]) || !slices.Equal(merged.of(i), want[i]) {
					t.Fatalf("seed %d: sensor %d has %v, and %v once merged; want %v", seed, i, c.of(i), merged.of(i), want[i])
				}
			}
		}
	}
}

// BenchmarkLateStep adds the readings of 100,000 sensors to a step that has closed, in random order.
func BenchmarkLateStep(b *testing.B) {
	const sensors = 100_000
	order := rand.New(rand.NewPCG(1, 1)).Perm(sensors)
	for b.Loop() {
		w := New(Config{Grid: Grid{Step: time.Hour}, Aggregate: Mean, Horizon: 2})
		w.Begin(0)
		w.CloseThrough(0)
		w.Close()
		for _, sensor := range order {
			if _, err := w.Add(sensor, time.Unix(0, 0), 1, time.Time{}); err != nil {
				b.Fatal(err)
			}
		}
	}
}
