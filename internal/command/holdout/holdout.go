// Package holdout hides readings that are known, has the engine estimate them, and pairs each
// estimate with the truth.
package holdout

import (
	"cmp"
	"context"
	"iter"
	"math"
	"slices"
	"time"

	"ekmcd/imputer"
	"ekmcd/internal/command/batch"
	"ekmcd/internal/daemon/cluster"
	"ekmcd/internal/engine"
	"ekmcd/internal/sensor"
	"ekmcd/storage"
	"ekmcd/window"
)

// Data is a file's readings on its grid. The earlier 70% of its rows are trained on, and the rest tested on.
type Data struct {
	Settings engine.Settings
	Sensors  []sensor.Sensor // none is Hidden, so that a mask alone decides what is hidden
	Hidden   []bool          // whether the list marked each sensor as hidden
	Steps    []int64         // those with a reading
	Rows     [][]float64     // for each step, each sensor's value or NaN
	Note     string          // how a kind is measured, if that needs saying

	// With are the readings of the other quantities, Settings.Uses. No mask hides them.
	With []iter.Seq[sensor.Reading]

	Shards, Halo int                   // how to cut the network, as a cluster would; 0 shards is one
	Progress     func(done, total int) // of a run, in steps; may be nil
}

// Load takes the readings of a job, which must have at least one.
func Load(job batch.Job) Data {
	d := Data{Settings: job.Settings, Sensors: slices.Clone(job.Sensors), With: job.With}
	places := map[string]int{}
	for i := range d.Sensors {
		d.Hidden = append(d.Hidden, d.Sensors[i].Hidden)
		places[d.Sensors[i].ID], d.Sensors[i].Hidden = i, false
	}
	counts := make([]float64, len(d.Sensors))
	w := window.New(window.Config{Grid: d.Settings.Grid, Aggregate: d.Settings.Aggregate})
	w.Begin(math.MaxInt64) // every reading is late, so the window returns its step's value at once
	for r := range job.Readings {
		if step := d.Settings.Grid.Index(r.Time); len(d.Steps) == 0 || step > d.Steps[len(d.Steps)-1] {
			d.Steps, d.Rows = append(d.Steps, step), append(d.Rows, slices.Repeat([]float64{math.NaN()}, len(d.Sensors)))
			clear(counts)
		}
		i, row := places[r.Sensor], d.Rows[len(d.Rows)-1]
		counts[i]++
		switch {
		case d.Settings.Aggregate != window.Mean:
			if a, err := w.Add(i, r.Time, r.Value, time.Time{}); err == nil {
				row[i] = a.Value
			}
		case counts[i] == 1:
			row[i] = r.Value
		default:
			row[i] += (r.Value - row[i]) / counts[i]
		}
	}
	d.dropIncomplete(job.Readings, places)
	if d.Settings.Kind == imputer.Counter {
		d.takeGains()
	}
	if d.IsDirection() {
		d.dropCodes()
	}
	return d
}

// TrainPercent is the share of the rows that are trained on. The manual and the messages state it too.
const TrainPercent = 70

// Cut returns the first row that is tested on.
func (d Data) Cut() int { return TrainPercent * len(d.Rows) / 100 }

// Reported returns those of the rows [from, to) in which a sensor has a reading.
func (d Data) Reported(sensor, from, to int) (rows []int) {
	for t := from; t < to; t++ {
		if !math.IsNaN(d.Rows[t][sensor]) {
			rows = append(rows, t)
		}
	}
	return rows
}

// Count returns how many readings a sensor has in the rows [from, to).
func (d Data) Count(sensor, from, to int) int { return len(d.Reported(sensor, from, to)) }

// History returns the rows [from, to) as the imputer takes them.
func (d Data) History(from, to int) imputer.History {
	h := imputer.History{Steps: d.Steps[from:to], Rows: make([][]float32, to-from)}
	for t, row := range d.Rows[from:to] {
		for _, v := range row {
			h.Rows[t] = append(h.Rows[t], float32(v))
		}
	}
	if from < to {
		h.Others = engine.UsedTables(d.Settings, d.Sensors, d.With, d.Steps[from], d.Steps[to-1])
	}
	return h
}

// A Mask says whether the engine is denied a sensor's reading in a row.
type Mask func(row, sensor int) bool

// An Outcome is the estimate of a hidden reading.
type Outcome struct {
	Row, Sensor int
	Truth       float64
	Estimate    storage.Point
}

// AbsError returns how far the estimate is from the truth.
func (o Outcome) AbsError() float64 { return math.Abs(o.Estimate.Value - o.Truth) }

// Covered reports whether the estimate's interval holds the truth.
func (o Outcome) Covered() bool { return o.Estimate.Lower <= o.Truth && o.Truth <= o.Estimate.Upper }

// Run returns an outcome for each hidden reading in the tested rows, by row and then by sensor.
// The estimates are live, unless they are to be settled.
func (d Data) Run(ctx context.Context, hide Mask, settled bool) ([]Outcome, error) {
	grid, cut, places := d.Settings.Grid, d.Cut(), map[string]int{}
	for i, s := range d.Sensors {
		places[s.ID] = i
	}
	var outcomes []Outcome
	layout := cluster.NewLayout(d.Sensors, max(d.Shards, 1))
	for shard := range max(d.Shards, 1) {
		sensors, read := layout.Sensors(d.Sensors, shard, d.Halo), make([]bool, len(d.Sensors))
		for n, s := range sensors {
			i, scored := places[s.ID], false
			for t := cut; t < len(d.Rows) && !scored; t++ {
				scored = hide(t, i)
			}
			sensors[n].Foreign, read[i] = s.Foreign || !scored, true // the others' own gaps need no models
		}
		denied := func(row, sensor int) bool { return !read[sensor] || hide(row, sensor) }
		estimates, err := batch.Impute(ctx, batch.Job{
			Settings: d.Settings, Sensors: sensors, Live: !settled, Progress: d.Progress,
			Train: d.readings(0, cut, denied), Readings: d.readings(cut, len(d.Rows), denied), With: d.With,
			First: grid.Start(d.Steps[cut]), Last: grid.Start(d.Steps[len(d.Steps)-1]),
		})
		if err != nil {
			return nil, err
		}
		for _, p := range estimates {
			row, found := slices.BinarySearch(d.Steps, grid.Index(p.Time))
			if sensor := places[p.Sensor]; found && hide(row, sensor) && !math.IsNaN(d.Rows[row][sensor]) {
				outcomes = append(outcomes, Outcome{row, sensor, d.Rows[row][sensor], d.beside(d.Rows[row][sensor], p)})
			}
		}
	}
	slices.SortFunc(outcomes, func(a, b Outcome) int { return cmp.Or(a.Row-b.Row, a.Sensor-b.Sensor) })
	return outcomes, nil
}

func (d Data) readings(from, to int, hide Mask) iter.Seq[sensor.Reading] {
	return func(yield func(sensor.Reading) bool) {
		for t := from; t < to; t++ {
			at := d.Settings.Grid.Start(d.Steps[t])
			for i, v := range d.Rows[t] {
				if !math.IsNaN(v) && !hide(t, i) && !yield(sensor.Reading{Sensor: d.Sensors[i].ID, Time: at, Value: v}) {
					return
				}
			}
		}
	}
}
