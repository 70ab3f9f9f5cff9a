// Package export is ekmcd export: it writes stored points as CSV, step by step or summarised by day, month or year.
// It reads the points in time order, and keeps only a summary for each sensor.
package export

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"ekmcd/imputer"
	"ekmcd/internal/engine"
	"ekmcd/internal/input/timetext"
	"ekmcd/internal/sensor"
	"ekmcd/internal/stored"
)

// MaxPoints bounds the steps of a job times its sensors. More would take hours, and is likely a mistyped year.
const MaxPoints = 2_000_000_000

// A Job says what to export.
type Job struct {
	Source   stored.Reader
	Settings engine.Settings
	Zone     *time.Location         // of the periods, and of the times that are written
	Listed   []string               // the ids of the network's sensors
	Lives    map[string]sensor.Life // of those, by id
	Sensors  []string               // those to export; none is all of Listed
	From, To time.Time              // a step is exported if its middle is from From up to To

	Per        Period
	Statistics []Statistic // none is those that suit the network's kind
	Format     Format
}

// A Result counts what was written.
type Result struct {
	Rows       int
	Incomplete int // rows that lack some of their steps, or all
	Points     int
	Unlisted   []string // some ids that have points, and were left out since they are not listed

	OutsideLife int // estimates that were left out, since they are outside their sensor's life
	Unapplied   int // points that are excluded although the settings do not say so, or the reverse
}

// maxUnlisted is how many such ids a result names.
const maxUnlisted = 5

// Check returns what is wrong with the job's options.
func (j Job) Check() error {
	steps, sensors := j.calendar().steps(j.From, j.To), len(j.ids())
	switch step := timetext.FormatDuration(j.Settings.Grid.Step); {
	case j.Per != Step && j.Settings.Grid.Step > j.Per.longest():
		return fmt.Errorf("the network's steps of %s are longer than a %s", step, j.Per)
	case steps.count() <= 0:
		return fmt.Errorf("the range is too short to hold one of the network's steps of %s", step)
	case steps.count() > MaxPoints/int64(max(sensors, 1)):
		return fmt.Errorf("%d steps of %d sensors are more than %d points; choose a shorter range, or fewer sensors", steps.count(), sensors, MaxPoints)
	case j.Per == Step && len(j.Statistics) > 0:
		return errors.New("--stats needs --per day, month or year")
	}
	possible := statisticsOf(j.Settings.Kind)
	for _, s := range j.Statistics {
		if !slices.Contains(possible, s) {
			return fmt.Errorf("--stats has %q; a network of the kind %s has only %s", s, j.Settings.Kind, possible)
		}
	}
	return nil
}

func (j Job) calendar() calendar { return calendar{j.Settings.Grid, j.Zone, j.Per} }

// ids returns the sensors to export, each once.
func (j Job) ids() (ids []string) {
	if len(j.Sensors) == 0 {
		return j.Listed
	}
	for i, id := range j.Sensors {
		if slices.Index(j.Sensors, id) == i {
			ids = append(ids, id)
		}
	}
	return ids
}

// An exporter is a job under way.
type exporter struct {
	Job
	result    Result
	out       *sheet
	ids       []string
	summaries []summary // of each of ids, in the current period
	wanted    span      // the steps to export
	period    period    // the current one
}

// Run writes a row for each period and sensor, whether or not it has points. The job must have passed Check.
func (j Job) Run(ctx context.Context, w io.Writer) (Result, error) {
	if len(j.Statistics) == 0 {
		j.Statistics = defaultStatistics(j.Settings)
	}
	e := exporter{Job: j, ids: j.ids(), wanted: j.calendar().steps(j.From, j.To)}
	e.out, e.period = newSheet(w, j.Format, j.Zone, e.ids), j.calendar().periodOf(e.wanted.first)
	e.summaries = make([]summary, len(e.ids))
	e.writeHeader()

	err := e.read(ctx)
	if err != nil {
		return e.result, err
	}
	for i, id := range j.ids() {
		if len(j.Sensors) > 0 && !e.summaries[i].hadPoints && !slices.Contains(j.Listed, id) {
			return e.result, fmt.Errorf("sensor %q is not in the sensor list, and has no point in the range", id)
		}
	}
	err = e.writeUpTo(ctx, e.wanted.end)
	if err != nil {
		return e.result, err
	}
	return e.result, e.out.flush()
}

// read adds each point to its sensor's summary, and writes the periods that it passes.
func (e *exporter) read(ctx context.Context) error {
	grid, first := e.Settings.Grid, e.wanted.first
	if e.Settings.Kind == imputer.Counter {
		first -= totalsBefore
	}
	places := make(map[string]int, len(e.ids))
	for i, id := range e.ids {
		places[id] = i
	}
	query := stored.Query{
		Measurement: e.Settings.Name, Sensors: e.Sensors, From: grid.Start(first), To: grid.Start(e.wanted.end),
		Step: grid.Step, NetworkSize: len(e.Listed),
	}
	isExcluded := e.Settings.Exclusions.Test(grid)
	for p, err := range e.Source.Points(ctx, query) {
		if err != nil {
			return err
		}
		place, wanted := places[p.Sensor]
		if !wanted {
			if len(e.result.Unlisted) < maxUnlisted && !slices.Contains(e.result.Unlisted, p.Sensor) {
				e.result.Unlisted = append(e.result.Unlisted, p.Sensor)
			}
			continue
		}
		step := grid.Index(p.Time)
		life, listed := e.Lives[p.Sensor]
		if p.Imputed && p.Count <= 0 && !life.Includes(p.Time) { // it was stored before the list had the dates
			if step >= e.wanted.first {
				e.result.OutsideLife++
			}
			continue
		}
		onGrid := grid.Start(step).Equal(p.Time)
		if step < e.wanted.first {
			if onGrid {
				e.summaries[place].counter.precede(step, p)
			}
			continue
		}
		if !onGrid {
			return fmt.Errorf("sensor %q has a point at %s, where none of the network's steps starts; export that time with the step, offset and local_steps that it was stored with",
				p.Sensor, p.Time.Format(time.RFC3339Nano))
		}
		err = e.writeUpTo(ctx, step)
		if err != nil {
			return err
		}
		e.summaries[place].add(e.Settings.Kind, step, e.period.first, p)
		e.result.Points++
		if listed && e.Settings.Exclusions != nil && p.Excluded != isExcluded(p.Sensor, p.Time) {
			e.result.Unapplied++
		}
	}
	return nil
}

// writeUpTo writes the periods whose wanted steps are all before a step.
func (e *exporter) writeUpTo(ctx context.Context, step int64) error {
	for e.period.first < e.wanted.end && min(e.period.end, e.wanted.end) <= step {
		for i, id := range e.ids {
			e.writeRow(id, &e.summaries[i])
			e.summaries[i].clear()
		}
		e.period = e.calendar().periodOf(e.period.end)
		err := errors.Join(ctx.Err(), e.out.err())
		if err != nil {
			return err
		}
	}
	return nil
}
