package engine

import (
	"math"
	"math/rand/v2"
	"testing"

	"ekmcd/imputer"
)

func TestTrialRowsHideOnlyTheGapsOfTheLatestTrials(t *testing.T) {
	const sensors, kept = 6, 12
	rng := rand.New(rand.NewPCG(1, 2))
	value := func(step int64, sensor int) float32 { return float32(10*step) + float32(sensor) }
	var rows trialRows
	var recent imputer.History
	for step := range int64(50) {
		row := make([]float32, sensors)
		for i := range row {
			row[i] = value(step, i)
		}
		from := max(len(recent.Steps)-kept, 0)
		recent.Steps, recent.Rows = append(recent.Steps[from:], step), append(recent.Rows[from:], row)
		var trials []trial
		var gaps [sensors]int64
		for _, i := range rng.Perm(sensors)[:1+rng.IntN(3)] {
			gaps[i] = 1 + rng.Int64N(kept)
			trials = append(trials, trial{i, gaps[i]})
		}
		gapped := rows.withGaps(recent, trials, step)
		for n, at := range recent.Steps {
			for i, v := range gapped.Rows[n] {
				hidden := at > step-gaps[i]
				if math.IsNaN(float64(v)) != hidden || !hidden && v != value(at, i) || recent.Rows[n][i] != value(at, i) {
					t.Fatalf("with trials %v at step %d, sensor %d has %v at step %d, and %v in the original", trials, step, i, v, at, recent.Rows[n][i])
				}
			}
		}
	}
}
