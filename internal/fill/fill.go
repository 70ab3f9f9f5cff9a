// Package fill is the file handling of ekmcd impute: it reads the tables, has package batch estimate
// what they lack, and writes the result.
package fill

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"ekmcd/internal/batch"
	"ekmcd/internal/engine"
	"ekmcd/internal/progress"
	"ekmcd/internal/table"
	"ekmcd/internal/timetext"
	"ekmcd/storage"
	"ekmcd/window"
)

// A Request names the files, and says how to fill their gaps.
type Request struct {
	Sensors, Readings string
	Train             string // may be empty
	Out               string // "-" is standard output
	Table             table.Options

	Step     time.Duration   // 0: inferred from the times
	Settings engine.Settings // but for those that follow from the step
	Live     bool

	Long     bool // a row for each estimate, instead of the readings with their gaps filled
	AllSteps bool // also the steps for which the readings have no row
}

// Run carries out a request. Warnings and a summary go to stderr.
func Run(ctx context.Context, r Request, stdout, stderr io.Writer) error {
	job, readings, err := r.read(stderr)
	if err != nil {
		return err
	}
	job.Progress = progress.On(stderr)
	grid := job.Settings.Grid
	steps := readings.Steps(grid)
	first, last := steps[0], steps[len(steps)-1]
	if r.AllSteps {
		steps = steps[:0]
		for step := first; step <= last; step++ {
			steps = append(steps, step)
		}
	} else if absent := int(last-first) + 1 - len(steps); absent > 0 {
		say(stderr, "%s has no row for %d of its steps; --all-steps adds them", r.Readings, absent)
	}

	var estimates []storage.Point
	err = writeWhole(r.Out, []string{r.Sensors, r.Readings, r.Train}, stdout, func(w io.Writer) error {
		if estimates, err = batch.Impute(ctx, job); err != nil {
			return err
		}
		estimates = r.wanted(estimates, job, steps)
		if r.Long {
			return table.WriteLong(w, estimates)
		}
		return readings.WriteWide(w, grid, estimates, r.AllSteps)
	})
	if err != nil {
		return err
	}
	say(stderr, "%d estimates; %d sensors, %d steps of %s", len(estimates), len(job.Sensors), len(steps), timetext.FormatDuration(grid.Step))
	explainEmpty(stderr, job, steps, estimates)
	return nil
}

func say(w io.Writer, format string, args ...any) { _, _ = fmt.Fprintf(w, format+"\n", args...) }

func (r Request) read(stderr io.Writer) (job batch.Job, readings *table.Table, err error) {
	if r.Table.Sensors, err = table.ReadSensors(r.Sensors, r.Table); err != nil {
		return job, nil, err
	}
	readTable := func(path string) (*table.Table, error) {
		t, err := table.ReadReadings(path, r.Table)
		if err != nil {
			return nil, err
		}
		for _, warning := range t.Warnings {
			say(stderr, "warning: %v", warning)
		}
		return t, nil
	}
	if readings, err = readTable(r.Readings); err != nil {
		return job, nil, err
	}
	job = batch.Job{Sensors: r.Table.Sensors, Readings: readings.Readings(), Live: r.Live}
	job.First, job.Last = readings.Span()

	var train *table.Table
	if r.Train != "" {
		if train, err = readTable(r.Train); err != nil {
			return job, nil, err
		}
		job.Train = train.Readings()
	}
	grid, err := r.grid(readings, train)
	if err != nil {
		return job, nil, err
	}
	job.Settings = r.Settings
	job.Settings.Grid, job.Settings.FitsPerStep = grid, engine.Defaults("", grid.Step).FitsPerStep
	return job, readings, readings.CheckSpan(grid)
}

// grid returns the grid of the readings, whose step the training data must share.
func (r Request) grid(readings, train *table.Table) (window.Grid, error) {
	if r.Step > 0 {
		return readings.GridOf(r.Step), nil
	}
	grid, err := readings.Grid()
	if train == nil {
		return grid, err
	}
	trained, trainErr := train.Grid()
	switch {
	case trainErr != nil:
		return grid, trainErr
	case errors.Is(err, table.ErrOneTime):
		return readings.GridOf(trained.Step), nil
	case err == nil && grid.Step != trained.Step:
		return grid, fmt.Errorf("%s has steps of %s, but %s of %s; choose one with --step",
			r.Readings, timetext.FormatDuration(grid.Step), r.Train, timetext.FormatDuration(trained.Step))
	}
	return grid, err
}

// wanted keeps the estimates at the given steps and, in the long format, all those of hidden sensors.
func (r Request) wanted(estimates []storage.Point, job batch.Job, steps []int64) []storage.Point {
	always := map[string]bool{}
	for _, s := range job.Sensors {
		always[s.ID] = s.Hidden && r.Long
	}
	return slices.DeleteFunc(estimates, func(p storage.Point) bool {
		_, hasRow := slices.BinarySearch(steps, job.Settings.Grid.Index(p.Time))
		return !hasRow && !always[p.Sensor]
	})
}
