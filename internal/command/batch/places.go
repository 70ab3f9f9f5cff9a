package batch

import (
	"context"
	"slices"
	"time"

	"ekmcd/internal/engine"
	"ekmcd/internal/sensor"
	"ekmcd/storage"
)

// Places returns what estimates any place at a time from First to Last, as [Impute] would estimate a virtual sensor there.
func Places(ctx context.Context, job Job, at time.Time) (*engine.Places, error) {
	grid, readings := job.Settings.Grid, job.Readings
	if job.Train == nil {
		job.Train = readings
	}
	// A virtual sensor is estimated when the lag has passed, and later readings would push the step out of the engine.
	last := min(grid.Index(at)+int64(job.Settings.Lag), grid.Index(job.Last))
	job.Last = grid.Start(last)
	job.Readings = func(yield func(sensor.Reading) bool) {
		for r := range readings {
			if grid.Index(r.Time) > last || !yield(r) {
				return
			}
		}
	}
	job.Sensors = slices.Clone(job.Sensors)
	for i := range job.Sensors {
		job.Sensors[i].Foreign = true // only an input, so that no model is fitted for its gaps
	}
	d := job.newDriver(func(context.Context, []storage.Point) error { return nil })
	defer d.Close()
	if err := job.drive(ctx, d); err != nil {
		return nil, err
	}
	return d.Places(), nil
}
