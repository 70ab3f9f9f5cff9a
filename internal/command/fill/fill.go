// Package fill is the file handling of ekmcd impute: it reads the tables, has package batch estimate
// what they lack, and writes the result. The other commands that take tables share its [Input].
package fill

import (
	"context"
	"fmt"
	"io"
	"slices"

	"ekmcd/internal/command/batch"
	"ekmcd/internal/command/progress"
	"ekmcd/internal/input/table"
	"ekmcd/internal/input/timetext"
	"ekmcd/storage"
)

// A Request names the files, and says how to fill their gaps.
type Request struct {
	Input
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
	job.Live, job.Progress = r.Live, progress.On(stderr)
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
	err = r.WriteWhole(r.Out, stdout, func(w io.Writer) error {
		if estimates, err = batch.Impute(ctx, job); err != nil {
			return err
		}
		estimates = r.wanted(estimates, job, steps)
		if r.Long {
			return table.WriteLong(w, estimates, len(job.Settings.Method.Levels)+1)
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
