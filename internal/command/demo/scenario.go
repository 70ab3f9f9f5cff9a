package demo

import (
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"ekmcd/internal/command/batch"
	"ekmcd/internal/dev/sim"
	"ekmcd/internal/engine"
	"ekmcd/internal/input/table"
	"ekmcd/internal/stats"
	"ekmcd/window"
)

const (
	historySteps = 1000 // enough for good models, and quick to fit
	shownSteps   = 48   // two days of the simulation
	// closingSteps are sent after the shown ones, which close only when later readings arrive.
	closingSteps = 6
	liveSteps    = shownSteps + closingSteps
	failures     = 3 // as many as fit a line of 80 columns
	failEvery    = 4 // steps between one failure and the next
)

// A Scenario is a network's past, and a present in which some sensors fail.
type Scenario struct {
	grid    window.Grid
	history sim.Series
	truth   sim.Series // the present
	sent    sim.Series // the present, less what the failed sensors read
	failed  []int

	// The same stations' humidity, which never fails. It has no rows for a user's table.
	pastHumidity, humidity sim.Series
}

// Simulated returns the hourly temperature and humidity of stations in hills. They end last midnight.
func Simulated() *Scenario {
	const sensors, steps, seed = 24, historySteps + liveSteps, 1
	start := time.Now().UTC().Truncate(24 * time.Hour).Add(-steps * time.Hour)
	temperature := sim.New(sensors, start, time.Hour, seed).Take(steps).OnHills()
	s := newScenario(window.Grid{Step: time.Hour}, temperature)
	s.pastHumidity, s.humidity = temperature.Humidity(seed).Split(historySteps)
	return s
}

// FromFiles returns the end of a table of readings. Warnings go to stderr.
func FromFiles(sensorsPath string, paths table.Paths, o table.Options, stderr io.Writer) (_ *Scenario, err error) {
	if o.Sensors, err = batch.ReadSensors(sensorsPath, o, stderr); err != nil {
		return nil, err
	}
	readings, err := batch.ReadTable(paths, o, stderr)
	if err != nil {
		return nil, err
	}
	grid, err := readings.Grid()
	if err != nil {
		return nil, err
	}

	var s sim.Series
	column := map[string]int{}
	for i, sensor := range o.Sensors {
		sensor.Hidden = false // the demo picks its own
		s.Sensors, column[sensor.ID] = append(s.Sensors, sensor), i
	}
	for r := range readings.Readings() {
		if len(s.Rows) == 0 || r.Time.After(s.Rows[len(s.Rows)-1].Time) {
			s.Rows = append(s.Rows, sim.Row{Time: r.Time, Values: slices.Repeat([]float64{math.NaN()}, len(s.Sensors))})
			s.Rows = s.Rows[max(len(s.Rows)-historySteps-liveSteps, 0):]
		}
		s.Rows[len(s.Rows)-1].Values[column[r.Sensor]] = r.Value
	}
	if len(s.Sensors) < 3 || len(s.Rows) < 3*liveSteps {
		return nil, fmt.Errorf("%s has %d sensors and %d steps, and the demo needs 3 and %d", paths, len(s.Sensors), len(s.Rows), 3*liveSteps)
	}
	return newScenario(grid, s), nil
}

// newScenario makes the sensors with the fewest gaps fail, one after another.
func newScenario(grid window.Grid, all sim.Series) *Scenario {
	s := &Scenario{grid: grid}
	s.history, s.truth = all.Split(len(all.Rows) - liveSteps)

	readings := make([]float64, len(all.Sensors))
	for i := range readings {
		readings[i] = float64(len(all.Values(i)))
	}
	order := stats.Descending(readings)

	s.sent, s.failed = s.truth, order[:min(failures, len(order)/3)]
	for k, sensor := range s.failed {
		s.sent = s.sent.Fail(sensor, (k+1)*failEvery, liveSteps)
	}
	return s
}

func (s *Scenario) hasHumidity() bool { return len(s.humidity.Rows) > 0 }

func (s *Scenario) settings(name string) engine.Settings {
	settings := engine.Defaults(name, s.grid.Step)
	settings.Grid, settings.RetrainEvery = s.grid, 0
	return settings
}
