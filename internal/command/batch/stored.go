package batch

import (
	"io"
	"iter"
	"slices"

	"ekmcd/internal/command/console"
	"ekmcd/internal/engine"
	"ekmcd/internal/input/table"
	"ekmcd/internal/sensor"
)

// Stored are readings that come from InfluxDB.
type Stored struct {
	Readings []sensor.Reading // of listed sensors
	// WholeSteps says that they are a network's own series. A sum of valid readings can lie outside their range.
	WholeSteps bool
}

// A Used is a network that a configured one uses, with its readings in time order.
type Used struct {
	engine.Used
	Readings iter.Seq[sensor.Reading] // with their Quantity set
}

// readTable reads the readings from their files, or takes the stored ones.
func (in Input) readTable(o table.Options, stderr io.Writer) (*table.Table, error) {
	if in.Stored == nil {
		return ReadTable(in.Readings, o, stderr)
	}
	readings := in.Stored.Readings
	if in.Stored.WholeSteps {
		readings = slices.DeleteFunc(slices.Clone(readings), func(r sensor.Reading) bool { return !in.Settings.AllowsStored(r) })
		o.Rule.Valid, o.Missing = sensor.Range{}, nil
	}
	t, err := table.FromReadings(in.Readings.String(), readings, o)
	if err != nil {
		return nil, err
	}
	warn(stderr, t.Warnings)
	return t, nil
}

// addUsed adds the used networks to a job, but for those that have nothing at its steps.
func (in Input) addUsed(job *Job, stderr io.Writer) {
	for _, used := range in.Used {
		if !job.overlaps(used.Readings) {
			console.Linef(stderr, "warning: network %s is not used, since its history has no reading at the steps of %s; give a table of it with --with", used.Name, in.Readings)
			continue
		}
		job.Settings.Uses, job.With = append(job.Settings.Uses, used.Used), append(job.With, used.Readings)
	}
}
