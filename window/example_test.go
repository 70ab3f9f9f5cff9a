package window_test

import (
	"fmt"
	"time"

	"ekmcd/window"
)

// Two sensors report every half hour, and the second misses the hour from 13:00.
func Example() {
	grid := window.Grid{Step: time.Hour}
	w := window.New(window.Config{Grid: grid, Aggregate: window.Mean, Horizon: 24})
	w.SetVoters([]bool{true, true})

	noon := time.Date(2024, 5, 1, 12, 0, 0, 0, time.UTC)
	for n := range 5 {
		at := noon.Add(time.Duration(n) * 30 * time.Minute)
		w.Tick(at) // the broker stores each reading at once
		for sensor, value := range []float64{10 + float64(n), 20 + float64(n)} {
			if sensor == 1 && at.Hour() == 13 {
				continue
			}
			if _, err := w.Add(sensor, at, value, at); err != nil {
				fmt.Println("refused:", err)
			}
		}
		for step, ok := w.Close(); ok; step, ok = w.Close() {
			fmt.Println(grid.Start(step.Index).Format("15:04"), step.Values)
		}
	}
	// Output:
	// 12:00 [10.5 20.5]
	// 13:00 [12.5 NaN]
}

// A history keeps the newest steps, up to its limit.
func ExampleHistory() {
	h := window.NewHistory(2)
	h.Merge(1, []float64{10, 20})
	h.Merge(2, []float64{11, 21})
	h.Set(3, 1, 22)
	fmt.Println(h.Snapshot())
	// Output: [2 3] [[11 21] [NaN 22]]
}
