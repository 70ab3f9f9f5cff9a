package imputer_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"time"

	"ekmcd/imputer"
)

// Three sensors follow one wave. The first goes dark, and its model estimates it from the other two.
func Example() {
	network := imputer.Network{
		Sites: []imputer.Position{imputer.Plane(0, 0), imputer.Plane(800, 0), imputer.Plane(0, 900)},
		Step:  time.Hour,
		Lag:   2,
	}
	var history imputer.History
	wave := func(step int64) float32 { return float32(15 + 5*math.Sin(float64(step)/7)) }
	for step := range int64(300) {
		row := []float32{wave(step) + 2, wave(step), wave(step) - 1}
		if step >= 280 {
			row[0] = float32(math.NaN())
		}
		history.Steps, history.Rows = append(history.Steps, step), append(history.Rows, row)
	}

	survey, err := imputer.NewSurvey(context.Background(), network, history, nil)
	if err != nil {
		log.Fatal(err)
	}
	model := survey.Fit(history, imputer.Brief{Target: 0})
	estimate := model.Estimate(history, 290, 290, 0.9)[0]
	fmt.Printf("%s estimates %.0f; it would have read %.0f\n", estimate.Method, estimate.Value, wave(290)+2)
	// Output: ekmc estimates 14; it would have read 14
}
