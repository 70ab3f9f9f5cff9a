// Package batch reads the files of a command, and drives the engine over their readings.
package batch

import (
	"context"
	"fmt"
	"iter"
	"log/slog"
	"slices"
	"time"

	"ekmcd/imputer"
	"ekmcd/internal/engine"
	"ekmcd/internal/sensor"
	"ekmcd/storage"
)

// A Job is a file's readings, whose gaps are to be estimated.
type Job struct {
	Settings    engine.Settings
	Sensors     []sensor.Sensor
	Readings    iter.Seq[sensor.Reading]   // in time order
	Train       iter.Seq[sensor.Reading]   // all that models are fitted on; may be nil
	With        []iter.Seq[sensor.Reading] // of each of Settings.Uses, in time order, at the steps of both
	First, Last time.Time
	// Live says that no estimate may use a reading more than L steps after it. Without Train,
	// models are then learnt along the way, as in the daemon; otherwise from all the readings.
	Live     bool
	Progress func(done, total int) // in steps; may be nil
}

// Impute returns the final estimate of every dark sensor at every step from First to Last,
// ordered by time and then as the sensors are.
func Impute(ctx context.Context, job Job) ([]storage.Point, error) {
	type cell struct {
		sensor string
		nanos  int64
	}
	var estimates []storage.Point
	places := map[cell]int{}
	err := Run(ctx, job, func(_ context.Context, points []storage.Point) error {
		for _, p := range points {
			if !p.Imputed || p.Measurement != job.Settings.Name {
				continue
			}
			c := cell{p.Sensor, p.Time.UnixNano()}
			if at, revised := places[c]; revised {
				estimates[at] = p
			} else {
				places[c], estimates = len(estimates), append(estimates, p)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}

	order := make(map[string]int, len(job.Sensors))
	for i, s := range job.Sensors {
		order[s.ID] = i
	}
	slices.SortFunc(estimates, func(a, b storage.Point) int {
		if c := a.Time.Compare(b.Time); c != 0 {
			return c
		}
		return order[a.Sensor] - order[b.Sensor]
	})
	return estimates, nil
}

// Run gives the sink every point that the daemon would write for the job.
func Run(ctx context.Context, job Job, sink engine.Sink) error {
	d := job.newDriver(sink)
	defer d.Close()
	return job.drive(ctx, d)
}

func (job Job) newDriver(sink engine.Sink) *engine.Driver {
	settings, history := job.Settings, job.Train
	if history == nil && !job.Live {
		history = job.Readings
	}
	if history != nil {
		settings.RetrainEvery, history = 0, job.withHistory(history)
	}
	settings.Rewrite, settings.Parallel = !job.Live, true
	settings.Audit = settings.Audit && job.Live        // trials are of live estimates, and of readings that no model has seen
	if settings.Kind == imputer.Counter && !job.Live { // a gap meets both its readings only if all of it can be revised
		settings.ReviseSteps = max(settings.ReviseSteps, min(settings.Grid.Steps(job.Last.Sub(job.First))+engine.MaxLag+1, engine.MaxReviseSteps))
	}
	return engine.NewDriver(engine.New(settings, job.Sensors, history), sink, slog.Default())
}

// drive gives a driver the job's readings, and finishes its series.
func (job Job) drive(ctx context.Context, d *engine.Driver) error {
	d.Begin(job.First)
	grid := job.Settings.Grid
	first, last := grid.Index(job.First), grid.Index(job.Last)
	step := first
	for r := range job.allReadings() {
		if next := grid.Index(r.Time); next > step {
			if err := d.CloseBefore(ctx, r.Time); err != nil {
				return err
			}
			step = next
			if job.Progress != nil {
				job.Progress(int(step-first), int(last-first+1))
			}
		}
		if err := d.Add(ctx, r, time.Time{}); err != nil {
			return fmt.Errorf("sensor %q at %s: %w", r.Sensor, r.Time.Format(time.RFC3339), err)
		}
	}
	return d.Finish(ctx, job.Last)
}
