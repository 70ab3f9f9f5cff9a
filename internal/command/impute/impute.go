// Package impute is ekmcd impute: it reads the tables, has package batch estimate what they lack, and writes the result.
package impute

import (
	"context"
	"io"
	"slices"

	"ekmcd/internal/command/batch"
	"ekmcd/internal/command/console"
	"ekmcd/internal/input/table"
	"ekmcd/internal/input/timetext"
	"ekmcd/storage"
)

// A Request names the files, and says how to fill their gaps.
type Request struct {
	batch.Input
	Out  string // "-" is standard output
	Live bool

	Long     bool // a row for each estimate, instead of the readings with their gaps filled
	AllSteps bool // also the steps for which the readings have no row
}

// Run carries out a request. Warnings and a summary go to stderr.
func Run(ctx context.Context, r Request, stdout, stderr io.Writer) error {
	job, readings, err := r.Read(stderr)
	if err != nil {
		return err
	}
	job.Live, job.Progress = r.Live, console.Progress(stderr)
	grid := job.Settings.Grid
	steps := readings.Steps(grid)
	if r.AllSteps {
		steps = readings.AllSteps(grid)
	} else if absent := int(steps[len(steps)-1]-steps[0]) + 1 - len(steps); absent > 0 {
		console.Linef(stderr, "%s has no row for %d of its steps; --all-steps adds them", r.Readings, absent)
	}

	var estimates []storage.Point
	err = r.WriteWhole(r.Out, stdout, func(w io.Writer) error {
		if estimates, err = batch.Impute(ctx, job); err != nil {
			return err
		}
		estimates = r.wanted(estimates, job, steps)
		if r.Long {
			return table.WriteLong(w, estimates, len(job.Settings.Method.Levels)+1)
		}
		readings.Aggregate = job.Settings.Aggregate
		return readings.WriteWide(w, grid, estimates, r.AllSteps)
	})
	if err != nil {
		return err
	}
	console.Linef(stderr, "%d estimates; %d sensors, %d steps of %s", len(estimates), len(job.Sensors), len(steps), timetext.FormatDuration(grid.Step))
	explainEmpty(stderr, job, steps, estimates)
	return nil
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
