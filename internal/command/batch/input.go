package batch

import (
	"errors"
	"fmt"
	"io"
	"time"

	"ekmcd/internal/command/console"
	"ekmcd/internal/engine"
	"ekmcd/internal/input/table"
	"ekmcd/internal/input/timetext"
	"ekmcd/internal/sensor"
	"ekmcd/window"
)

// An Input names the files that a command reads, and says how to estimate from them.
type Input struct {
	Sensors  string
	Readings table.Paths
	Train    table.Paths // may be empty
	With     []With
	Used     []Used // of a configured network, in place of With
	Table    table.Options

	Exclusions string // a file that replaces Settings.Exclusions; may be empty

	// OtherFiles are inputs too, such as a configuration, which no output may replace.
	OtherFiles table.Paths
	// Stored is nil, or has the readings in place of files. Readings is then only their name.
	Stored *Stored

	// Grid is zero, or is a configured network's, which then needs no Step.
	Grid     window.Grid
	Step     time.Duration   // 0: inferred from the times
	Settings engine.Settings // Read sets the grid and FitsPerStep, which follow from the step
}

// Read returns the job that the files describe, and the table of readings. Warnings go to stderr.
func (in Input) Read(stderr io.Writer) (job Job, readings *table.Table, err error) {
	if in.Table.Sensors == nil { // otherwise a configuration or InfluxDB has given them
		if in.Table.Sensors, err = ReadSensors(in.Sensors, in.Table, stderr); err != nil {
			return job, nil, err
		}
	}
	if err := in.Settings.Check(in.Table.Sensors); err != nil {
		return job, nil, fmt.Errorf("%s: %w", in.Sensors, err)
	}
	own := in.Table // the rule is not for the tables of other quantities
	own.Rule = in.Settings.Rule()
	if readings, err = in.readTable(own, stderr); err != nil {
		return job, nil, err
	}
	if dropped := readings.DropDoubtful(); len(dropped) > 0 {
		console.Linef(stderr, "warning: %s: left out, since the readings do not name them: %q", in.Sensors, dropped)
	}
	in.Table.Sensors, own.Sensors = readings.Sensors, readings.Sensors
	job = Job{Sensors: in.Table.Sensors, Readings: readings.Readings()}
	job.First, job.Last = readings.Span()

	var train *table.Table
	if len(in.Train) > 0 {
		if train, err = ReadTable(in.Train, own, stderr); err != nil {
			return job, nil, err
		}
		job.Train = train.Readings()
	}
	grid, err := in.grid(readings, train)
	if err != nil {
		return job, nil, err
	}
	if train != nil {
		grid = readings.SharedGrid(grid, train)
	}
	if warning, err := readings.CheckGrouping(grid); err != nil {
		return job, nil, err
	} else if warning != nil {
		console.Linef(stderr, "warning: %v", warning)
	}
	if grid.Steps(in.Settings.Hold) > engine.MaxHoldSteps {
		return job, nil, fmt.Errorf("--hold is more than %d steps of %s", engine.MaxHoldSteps, timetext.FormatDuration(grid.Step))
	}
	job.Settings = in.Settings
	if in.Grid.Step == 0 {
		job.Settings.Grid, job.Settings.FitsPerStep = grid, engine.Defaults("", grid.Step).FitsPerStep
	}
	if err := in.exclude(&job, readings, stderr); err != nil {
		return job, nil, err
	}
	if err := in.readWith(&job, stderr); err != nil {
		return job, nil, err
	}
	in.addUsed(&job, stderr)
	return job, readings, readings.CheckSpan(grid)
}

// ReadSensors reads a list of sensors, and prints its warnings.
func ReadSensors(path string, o table.Options, stderr io.Writer) ([]sensor.Sensor, error) {
	sensors, err := table.ReadSensors(path, o)
	warn(stderr, table.SensorWarnings(path, sensors))
	return sensors, err
}

// ReadTable reads a table of readings, and prints its warnings.
func ReadTable(paths table.Paths, o table.Options, stderr io.Writer) (*table.Table, error) {
	t, err := paths.Read(o)
	if err != nil {
		return nil, err
	}
	warn(stderr, t.Warnings)
	return t, nil
}

func warn(stderr io.Writer, warnings []error) {
	for _, warning := range warnings {
		console.Linef(stderr, "warning: %v", warning)
	}
}

// grid returns the grid of the readings, whose step the training data must share.
func (in Input) grid(readings, train *table.Table) (window.Grid, error) {
	if in.Grid.Step > 0 {
		return in.Grid, nil
	}
	if in.Step > 0 {
		return readings.GridOf(in.Step), nil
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
			in.Readings, timetext.FormatDuration(grid.Step), in.Train, timetext.FormatDuration(trained.Step))
	}
	return grid, err
}
