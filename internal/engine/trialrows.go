package engine

import (
	"math"
	"slices"

	"ekmcd/imputer"
)

// trialRows are copies of the recent rows, in which the audit's trials hide readings. A copy is used
// again at the next step, since copying a hundred rows of a large network costs more than its trials do.
type trialRows struct {
	copies map[*float32][]float32 // by the first value of the original, which never changes
	trials []trial                // whose readings they lack
}

// withGaps returns the recent steps without the readings that the trials' gaps hide, which last beyond the newest step.
// The result is valid until the next call.
func (r *trialRows) withGaps(recent imputer.History, trials []trial, step int64) imputer.History {
	var longest int64
	for _, trial := range trials {
		longest = max(longest, trial.gap)
	}
	recent.Rows = slices.Clone(recent.Rows)
	copies := make(map[*float32][]float32, len(r.copies))
	for t, row := range recent.Rows {
		if recent.Steps[t] <= step-longest || len(row) == 0 {
			continue
		}
		gapped := r.copyOf(row)
		for _, trial := range trials {
			if recent.Steps[t] > step-trial.gap && trial.sensor < len(row) {
				gapped[trial.sensor] = float32(math.NaN())
			}
		}
		recent.Rows[t], copies[&row[0]] = gapped, gapped
	}
	r.copies, r.trials = copies, trials
	return recent
}

// copyOf returns a whole copy of a row.
func (r *trialRows) copyOf(row []float32) []float32 {
	earlier, ok := r.copies[&row[0]]
	if !ok {
		return slices.Clone(row)
	}
	for _, trial := range r.trials {
		if trial.sensor < len(row) {
			earlier[trial.sensor] = row[trial.sensor]
		}
	}
	return earlier
}
