// Package backfill fills the past of a network's series from what InfluxDB holds.
//
// It goes through the range in chunks, each of which depends only on the readings around it, and
// writes only where the series has no point. So the series itself is the record of what has been done:
// a second run skips the chunks that are complete, and finishes the rest as the first would have.
package backfill

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"ekmcd/imputer"
	"ekmcd/internal/command/batch"
	"ekmcd/internal/config"
	"ekmcd/internal/daemon/notice"
	"ekmcd/internal/engine"
	"ekmcd/internal/sensor"
	"ekmcd/storage"
)

const (
	cellsPerChunk  = 2_000_000 // bounds the memory
	cellsPerPage   = 50_000    // bounds the size of one answer from InfluxDB
	pointsPerWrite = 5000      // as the daemon writes

	// lookBack is how long before the range first readings are sought, on a server that limits a query's range.
	// It covers a sensor that works for one season of the year.
	lookBack = 366 * 24 * time.Hour
)

// ErrNoReadings says that nothing in or near the range belongs to the network's sensors, or that it ends before their first reading.
var ErrNoReadings = errors.New("InfluxDB has no readings of the network's sensors in or near that range")

// A Job fills the steps that lie wholly between From and To.
type Job struct {
	DB       *storage.InfluxDB
	Settings engine.Settings
	Sensors  []sensor.Sensor
	Used     []config.Used // as in Settings.Uses
	From, To time.Time
	// Source is the user's own measurement, if any. Its readings are copied into the series.
	Source   *storage.Selection
	SourceDB *storage.InfluxDB     // the bucket of Source; nil is DB
	Missing  []string              // the codes in Source that mean no reading
	Progress func(done, total int) // in steps

	refuse func(sensor.Reading) // is told of each reading that is not valid; may be nil
}

// A Result counts the points written, the steps that were whole already, and the readings that were not valid.
type Result struct{ Measured, Estimated, Skipped, Refused int }

type cell struct {
	sensor string
	step   int64
}

// Run carries out the job. After an error, the result says what was written before it.
func (j Job) Run(ctx context.Context) (Result, error) {
	var r Result
	grid := j.Settings.Grid
	first, end := grid.Index(j.From.Add(-1))+1, grid.Index(j.To)
	length := int64(max(min(cellsPerChunk/len(j.Sensors), j.Settings.HistorySteps/2), 1))
	starts, err := j.starts(ctx)
	if err != nil {
		return r, err
	}
	for from := first; from < end; from += length {
		progress := func(step int64) { j.Progress(int(min(max(step, from), end)-first), int(end-first)) }
		if err := j.fillChunk(ctx, from, min(from+length, end), starts, &r, progress); err != nil {
			return r, err
		}
		progress(from + length)
	}
	if r == (Result{}) && first < end {
		return r, ErrNoReadings
	}
	// Even a run that has written nothing gives notice, since an earlier one may have been stopped just before.
	filled := notice.Notice{Network: j.Settings.Name, Written: time.Now(), From: grid.Start(first), To: grid.Start(max(first, end))}
	if err := filled.Write(ctx, j.DB); err != nil {
		return r, fmt.Errorf("telling the daemon: %w", err)
	}
	return r, nil
}

// fillChunk fills the steps [from, to).
func (j Job) fillChunk(ctx context.Context, from, to int64, starts map[string]int64, r *Result, progress func(step int64)) error {
	empty, err := j.emptyCells(ctx, from, to)
	if err != nil {
		return err
	}
	maps.DeleteFunc(empty, func(c cell, _ bool) bool { return c.step < starts[c.sensor] })
	if len(empty) == 0 {
		networkStart := slices.Min(slices.Collect(maps.Values(starts)))
		r.Skipped += int(to - min(max(from, networkStart), to))
		return nil
	}

	// The history lies around the chunk; its edges have a margin, so that their gaps are seen whole.
	grid, steps := j.Settings.Grid, int64(j.Settings.HistorySteps)
	historyEnd := to + (steps-(to-from))/2
	refused := map[sensor.Reading]bool{} // a reading is read for training too
	j.refuse = func(reading sensor.Reading) {
		if empty[cell{reading.Sensor, grid.Index(reading.Time)}] {
			refused[reading] = true
		}
	}
	var failure error
	var beside []storage.Point // the series
	final, own := map[cell]storage.Point{}, map[cell]float64{}
	history, first, end := j.readings(ctx, historyEnd-steps, historyEnd, &failure), from-imputer.Reach, to+imputer.Reach
	isCounter := j.Settings.Kind == imputer.Counter
	if isCounter {
		first, end = j.wholeGaps(j.Settings.Exclusions.Without(history, grid), from, to, first, end)
	}
	err = batch.Run(ctx, batch.Job{
		Settings: j.Settings, Sensors: j.Sensors,
		Train:    history,
		Readings: j.readings(ctx, first, end, &failure),
		With:     j.usedReadings(ctx, min(historyEnd-steps, first), max(historyEnd, end), &failure),
		First:    grid.Start(first), Last: grid.Start(end - 1),
		Progress: func(done, _ int) { progress(min(first+int64(done), to)) },
	}, func(_ context.Context, points []storage.Point) error {
		for _, p := range points {
			c := cell{p.Sensor, grid.Index(p.Time)}
			if isCounter && p.Imputed {
				own[c] = p.Value
			}
			if empty[c] && p.Measurement == j.Settings.Name {
				final[c] = p
			} else if empty[c] {
				beside = append(beside, p)
			}
		}
		return failure
	})
	if err = cmp.Or(failure, err); err != nil {
		return err
	}

	if isCounter {
		if err := j.joinTotals(ctx, first, end, own, final); err != nil {
			return err
		}
	}
	r.Refused += len(refused)
	beside = slices.DeleteFunc(beside, func(p storage.Point) bool { return !j.keeps(p, final[cell{p.Sensor, grid.Index(p.Time)}]) })
	for points := range slices.Chunk(beside, pointsPerWrite) { // first, since a second run skips the steps that have their estimates
		if err := j.DB.Write(ctx, points); err != nil {
			return err
		}
	}
	byTime := func(p, q storage.Point) int { return p.Time.Compare(q.Time) }
	for points := range slices.Chunk(slices.SortedFunc(maps.Values(final), byTime), pointsPerWrite) {
		if err := j.DB.Write(ctx, points); err != nil {
			return err
		}
		for _, p := range points {
			if p.Imputed {
				r.Estimated++
			} else {
				r.Measured++
			}
		}
	}
	return nil
}

// keeps reports whether a point beside the series holds readings that the series' point stands in for:
// excluded ones, a suspect one that is replaced, or those of an incomplete step.
func (j Job) keeps(beside, inSeries storage.Point) bool {
	return beside.Measurement == j.Settings.Name+engine.ExcludedSuffix || inSeries.Imputed && (inSeries.Suspect || inSeries.Count > 0)
}

func (j Job) series(measurement string, measured bool) storage.Selection {
	return storage.Selection{Measurement: measurement, Tag: "sensor", Field: "value", Measured: measured}
}

// pages cuts a run of steps into ranges of time that make answers of a fair size.
func (j Job) pages(from, to int64) iter.Seq2[time.Time, time.Time] {
	length := int64(max(cellsPerPage/len(j.Sensors), 1))
	return func(yield func(from, to time.Time) bool) {
		for step := from; step < to; step += length {
			if !yield(j.Settings.Grid.Start(step), j.Settings.Grid.Start(min(step+length, to))) {
				return
			}
		}
	}
}

// emptyCells returns the cells within their sensor's life at which the series has no point.
func (j Job) emptyCells(ctx context.Context, from, to int64) (map[cell]bool, error) {
	empty := map[cell]bool{}
	for step := from; step < to; step++ {
		for _, s := range j.Sensors {
			if s.Life.Includes(j.Settings.Grid.Start(step)) {
				empty[cell{s.ID, step}] = true
			}
		}
	}
	for from, to := range j.pages(from, to) {
		points, err := j.DB.Read(ctx, j.series(j.Settings.Name, false), from, to)
		if err != nil {
			return nil, err
		}
		for _, p := range points {
			delete(empty, cell{p.Sensor, j.Settings.Grid.Index(p.Time)})
		}
	}
	return empty, nil
}

// readings yields those of a run of steps in time order, and stops at a failure.
func (j Job) readings(ctx context.Context, from, to int64, failure *error) iter.Seq[sensor.Reading] {
	listed := map[string]bool{}
	for _, s := range j.Sensors {
		listed[s.ID] = true
	}
	return func(yield func(sensor.Reading) bool) {
		for from, to := range j.pages(from, to) {
			points, err := j.page(ctx, from, to)
			if err != nil {
				*failure = err
				return
			}
			for _, p := range points {
				if listed[p.Sensor] && !yield(sensor.Reading{Sensor: p.Sensor, Time: p.Time, Value: p.Value, Whole: p.Method != ""}) {
					return
				}
			}
		}
	}
}

// usedReadings returns what each used network's series has measured in a run of steps.
func (j Job) usedReadings(ctx context.Context, from, to int64, failure *error) (with []iter.Seq[sensor.Reading]) {
	for _, used := range j.Used {
		other := Job{DB: j.DB, Settings: used.Settings, Sensors: used.Sensors, Missing: used.Table.Missing}
		with = append(with, used.Inputs(other.readings(ctx, from, to, failure)))
	}
	return with
}

// selections are where readings are: the series' measured values, the measurement <name>_aside, and the user's own measurement.
func (j Job) selections() []storage.Selection {
	selections := []storage.Selection{j.series(j.Settings.Name, true), j.series(j.Settings.Name+engine.AsideSuffix, true)}
	if j.Source != nil {
		selections = append(selections, *j.Source)
	}
	return selections
}

// ownSelections is how many of the selections are the network's own.
const ownSelections = 2

// bucketOf returns where one of the selections is.
func (j Job) bucketOf(selection int) *storage.InfluxDB {
	if selection < ownSelections {
		return j.DB
	}
	return cmp.Or(j.SourceDB, j.DB)
}

// starts returns the step at which each sensor's series may begin: that of its first reading. A sensor that
// has never reported is virtual, and begins with the first reading of any other.
func (j Job) starts(ctx context.Context) (map[string]int64, error) {
	const never = math.MaxInt64
	starts := map[string]int64{}
	for _, s := range j.Sensors {
		starts[s.ID] = never
	}
	for n, selection := range j.selections() {
		oldest, err := j.bucketOf(n).Oldest(ctx, selection, j.From.Add(-lookBack))
		if err != nil {
			return nil, err
		}
		for _, p := range oldest {
			if start, listed := starts[p.Sensor]; listed {
				starts[p.Sensor] = min(start, j.Settings.Grid.Index(p.Time))
			}
		}
	}
	networkStart := slices.Min(slices.Collect(maps.Values(starts)))
	for id, start := range starts {
		if start == never {
			starts[id] = networkStart
		}
	}
	return starts, nil
}

// page returns the readings in a range of time. Each cell takes them from the first of the selections that has any.
func (j Job) page(ctx context.Context, from, to time.Time) ([]storage.Point, error) {
	var all []storage.Point
	owner := map[cell]int{}
	for n, selection := range j.selections() {
		points, err := j.bucketOf(n).Read(ctx, selection, from, to)
		if err != nil {
			return nil, err
		}
		for _, p := range points {
			if !j.accepts(n, p) {
				continue
			}
			c := cell{p.Sensor, j.Settings.Grid.Index(p.Time)}
			if selection.Measured {
				p.Method = "measured" // the value of a whole step, unlike a reading of Source
			}
			if first, taken := owner[c]; !taken || first == n {
				owner[c], all = n, append(all, p)
			}
		}
	}
	slices.SortStableFunc(all, func(p, q storage.Point) int { return p.Time.Compare(q.Time) })
	return all, nil
}

// accepts reports whether a point of a selection is a valid reading.
func (j Job) accepts(selection int, p storage.Point) bool {
	r := sensor.Reading{Sensor: p.Sensor, Time: p.Time, Value: p.Value}
	if selection < ownSelections {
		return j.Settings.AllowsStored(r)
	}
	if j.Settings.Rule().Check(r.Value) == "" && !sensor.IsMissing(strconv.FormatFloat(r.Value, 'g', -1, 64), j.Missing) {
		return true
	}
	if j.refuse != nil {
		j.refuse(r)
	}
	return false
}
