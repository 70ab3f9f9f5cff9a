package main

import (
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"ekmcd/internal/command/batch"
	"ekmcd/internal/command/holdout"
	"ekmcd/internal/dev/sim"
	"ekmcd/internal/engine"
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
	in := batch.Input{Sensors: filepath.Join(dir, "sensors.csv"), Readings: []string{filepath.Join(dir, "readings.csv")}, Settings: engine.Defaults("", time.Hour)}
	job, _, err := in.Read(io.Discard)
	if err != nil {
		return network{}, err
	}
	sensors, grid := job.Sensors, job.Settings.Grid
	n := network{settings: engine.Defaults(filepath.Base(dir), grid.Step), columns: map[string]int{}}
	n.settings.Grid = grid
	for i, s := range sensors {
		n.columns[s.ID] = i
	}

	all := sim.Series{Sensors: sensors}
	for step := grid.Index(job.First); step <= grid.Index(job.Last); step++ {
		all.Rows = append(all.Rows, sim.Row{Time: grid.Start(step), Values: slices.Repeat([]float64{math.NaN()}, len(sensors))})
	}
	for r := range job.Readings {
		all.Rows[grid.Index(r.Time)-grid.Index(job.First)].Values[n.columns[r.Sensor]] = r.Value
	}
	for i := range sensors {
		n.deviations = append(n.deviations, stat.StdDev(all.Values(i), nil))
	}
	n.history, n.live = all.Split(len(all.Rows) * holdout.TrainPercent / 100)
	return n, nil
}

func clone(s sim.Series) sim.Series {
	s.Rows = slices.Clone(s.Rows)
	for t, row := range s.Rows {
		s.Rows[t].Values = slices.Clone(row.Values)
	}
	return s
}
