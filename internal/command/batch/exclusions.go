package batch

import (
	"io"

	"ekmcd/internal/command/console"
	"ekmcd/internal/input/table"
)

// exclude takes the excluded readings out of a job and its table, so that no command learns from them or scores against them.
func (in Input) exclude(job *Job, readings *table.Table, stderr io.Writer) error {
	s := &job.Settings
	if in.Exclusions != "" {
		exclusions, warnings, err := table.ReadExclusions(in.Exclusions, in.Table)
		if err != nil {
			return err
		}
		warn(stderr, warnings)
		s.Exclusions = exclusions
	}
	if len(s.Exclusions) == 0 {
		return nil
	}
	console.Linef(stderr, "%s: readings excluded: %d", in.Readings, readings.Exclude(s.Exclusions.Test(s.Grid)))
	job.Readings = readings.Readings()
	if job.Train != nil {
		job.Train = s.Exclusions.Without(job.Train, s.Grid)
	}
	return nil
}
