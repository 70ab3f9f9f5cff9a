package main

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/stat"

	"ekmcd/internal/command/batch"
	"ekmcd/internal/dev/sim"
	"ekmcd/internal/engine"
	"ekmcd/internal/input/table"
	"ekmcd/storage"
)

// A network is a data set, cut into the first 70% of its steps and the rest.
type network struct {
	settings      engine.Settings
	columns       map[string]int
	history, live sim.Series
	deviations    []float64 // of each sensor's readings
}

func readNetworks(dir string) ([]network, error) {
	lists, err := filepath.Glob(filepath.Join(dir, "*", "sensors.csv"))
	if err != nil || len(lists) == 0 {
		return nil, fmt.Errorf("%s has no folder with a sensors.csv", dir)
	}
	networks := make([]network, len(lists))
	for i, list := range lists {
		if networks[i], err = readNetwork(filepath.Dir(list)); err != nil {
			return nil, err
		}
	}
	return networks, nil
}

func readNetwork(dir string) (network, error) {
	sensors, err := table.ReadSensors(filepath.Join(dir, "sensors.csv"), table.Options{})
	if err != nil {
		return network{}, err
	}
	readings, err := table.ReadReadings(filepath.Join(dir, "readings.csv"), table.Options{Sensors: sensors})
	if err != nil {
		return network{}, err
	}
	grid, err := readings.Grid()
	if err != nil {
		return network{}, err
	}
	n := network{settings: engine.Defaults(filepath.Base(dir), grid.Step), columns: map[string]int{}}
	n.settings.Grid = grid
	for i, s := range sensors {
		n.columns[s.ID] = i
	}

	all := sim.Series{Sensors: sensors}
	first, last := readings.Span()
	for step := grid.Index(first); step <= grid.Index(last); step++ {
		all.Rows = append(all.Rows, sim.Row{Time: grid.Start(step), Values: slices.Repeat([]float64{math.NaN()}, len(sensors))})
	}
	for r := range readings.Readings() {
		all.Rows[grid.Index(r.Time)-grid.Index(first)].Values[n.columns[r.Sensor]] = r.Value
	}
	for i := range sensors {
		n.deviations = append(n.deviations, stat.StdDev(reported(all.Rows, i), nil))
	}
	n.history, n.live = all.Split(len(all.Rows) * 7 / 10)
	return n, nil
}

// reported returns a sensor's readings in some rows.
func reported(rows []sim.Row, sensor int) []float64 {
	var values []float64
	for _, row := range rows {
		if v := row.Values[sensor]; !math.IsNaN(v) {
			values = append(values, v)
		}
	}
	return values
}

func clone(s sim.Series) sim.Series {
	s.Rows = slices.Clone(s.Rows)
	for t, row := range s.Rows {
		s.Rows[t].Values = slices.Clone(row.Values)
	}
	return s
}

// play runs the engine, and calls store with each point in the order of writing.
func (n network) play(ctx context.Context, history, live sim.Series, store func(row, sensor int, p storage.Point)) error {
	first, grid := live.Rows[0].Time, n.settings.Grid
	return batch.Run(ctx, batch.Job{
		Settings: n.settings, Sensors: live.Sensors, Train: history.Readings(), Readings: live.Readings(),
		First: first, Last: live.Rows[len(live.Rows)-1].Time,
	}, func(_ context.Context, points []storage.Point) error {
		for _, p := range points {
			store(int(grid.Index(p.Time)-grid.Index(first)), n.columns[p.Sensor], p)
		}
		return nil
	})
}

// A mean is a running mean; of zeros and ones, a share.
type mean struct{ sum, count float64 }

func (m *mean) add(v float64) { m.sum, m.count = m.sum+v, m.count+1 }

func (m *mean) tally(yes bool) {
	if m.count++; yes {
		m.sum++
	}
}

func (m *mean) merge(other mean) { m.sum, m.count = m.sum+other.sum, m.count+other.count }

func (m *mean) value() float64 { return m.sum / m.count }

func median(x []float64) float64 {
	if len(x) == 0 {
		return math.NaN()
	}
	x = slices.Sorted(slices.Values(x))
	return (x[(len(x)-1)/2] + x[len(x)/2]) / 2
}
