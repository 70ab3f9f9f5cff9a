package holdout

import (
	"iter"
	"math"
	"slices"

	"ekmcd/internal/sensor"
)

// dropIncomplete takes out the values of steps that lack some readings, since those are no truth to score against.
// If no step has several readings of a sensor, the file's rows are whole steps, and all stay.
func (d Data) dropIncomplete(readings iter.Seq[sensor.Reading], places map[string]int) {
	if !slices.ContainsFunc(d.Sensors, func(s sensor.Sensor) bool { return s.Life.Cadence > 0 }) {
		return
	}
	counts, finer := make([][]int, len(d.Rows)), false
	for t := range counts {
		counts[t] = make([]int, len(d.Sensors))
	}
	for r := range readings {
		t, _ := slices.BinarySearch(d.Steps, d.Settings.Grid.Index(r.Time))
		counts[t][places[r.Sensor]]++
		finer = finer || counts[t][places[r.Sensor]] > 1
	}
	for t, row := range d.Rows {
		for i := range row {
			if finer && counts[t][i] < d.Settings.ExpectedReadings(&d.Sensors[i].Life, d.Steps[t]) {
				row[i] = math.NaN()
			}
		}
	}
}
