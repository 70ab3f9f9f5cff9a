package window

import (
	"bytes"
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

func TestOpenListsEverySensorByDefault(t *testing.T) {
	w := New(Config{Grid: Grid{Step: time.Hour}})
	w.SetVoters(make([]bool, 3))
	for sensor := range 3 {
		if _, err := w.Add(sensor, time.Unix(0, 0), 1, time.Time{}); err != nil {
			t.Fatal(err)
		}
	}
	if len(w.Open[0]) != 3 {
		t.Errorf("the open steps are %v", w.Open)
	}
}

// Some of the steps become dense, some get too few readings for that, and some find no room among the dense ones.
func TestOpenStepsKeepTheirReadingsHoweverMany(t *testing.T) {
	const sensors, steps = 200, 12
	config := Config{Grid: Grid{Step: time.Hour}, Aggregate: Sum, Horizon: steps, Dense: true}
	rng, w := rand.New(rand.NewPCG(1, 2)), New(config)
	w.SetVoters(make([]bool, sensors/2)) // a file adds the others
	var sums [steps][sensors]float64
	for n := range 1500 {
		step, sensor := rng.IntN(1+rng.IntN(steps)), rng.IntN(sensors/2+n/15)
		if _, err := w.Add(sensor, config.Grid.Start(int64(step)).Add(time.Duration(n)), float64(1+n), time.Time{}); err != nil {
			t.Fatal(err)
		}
		sums[step][sensor] += float64(1 + n)
		if n == 700 {
			var saved bytes.Buffer
			err := w.Save(&saved)
			if err == nil {
				w, err = Load(config, &saved)
			}
			if err != nil {
				t.Fatal(err)
			}
		}
	}
	w.CloseThrough(steps - 1)
	for step := range int64(steps) {
		closed, ok := w.Close()
		if !ok || closed.Index != step {
			t.Fatalf("step %d did not close", step)
		}
		for sensor, v := range closed.Values {
			if want := sums[step][sensor]; want == 0 && !math.IsNaN(v) || want != 0 && (v != want || w.Value(step, sensor) != want) {
				t.Fatalf("sensor %d has %v at step %d, want %v", sensor, v, step, want)
			}
		}
	}
}
