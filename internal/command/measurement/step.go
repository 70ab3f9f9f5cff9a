package measurement

import (
	"cmp"
	"slices"
	"time"

	"ekmcd/internal/input/table"
	"ekmcd/internal/sensor"
)

// usualSteps are what sensors are set to report at.
var usualSteps = []time.Duration{
	time.Second, 2 * time.Second, 5 * time.Second, 10 * time.Second, 15 * time.Second, 20 * time.Second, 30 * time.Second,
	time.Minute, 2 * time.Minute, 3 * time.Minute, 5 * time.Minute, 10 * time.Minute, 15 * time.Minute, 20 * time.Minute, 30 * time.Minute,
	time.Hour, 2 * time.Hour, 3 * time.Hour, 4 * time.Hour, 6 * time.Hour, 12 * time.Hour, 24 * time.Hour,
}

// Step returns a step for readings whose times are on no grid of their own, as when each is stamped on arrival: the
// shortest usual one that is about as long as the median time between a sensor's readings. It is 0 if they need none.
func (d Data) Step(o table.Options) time.Duration {
	var gaps []time.Duration
	last := map[string]time.Time{}
	for _, r := range d.Readings {
		if before, seen := last[r.Sensor]; seen && r.Time.After(before) {
			gaps = append(gaps, r.Time.Sub(before))
		}
		last[r.Sensor] = r.Time
	}
	if len(gaps) == 0 {
		return 0
	}
	slices.Sort(gaps)
	median := gaps[len(gaps)/2]
	const slack = 10 // a clock may be slow by one part in so many
	least := median - median/slack

	o.Sensors = d.Sensors
	onGrid := func(readings []sensor.Reading) bool {
		t, err := table.FromReadings("", readings, o)
		if err != nil { // whoever reads them reports it
			return false
		}
		grid, err := t.Grid()
		return err == nil && grid.Step >= least // sensors that report in turn are on a grid too, at whose steps most are dark
	}
	// The newest few steps usually tell, at a fraction of the cost.
	const sampleSteps = 100
	newest := d.Readings[max(len(d.Readings)-sampleSteps*len(last), 0):]
	if onGrid(newest) && onGrid(d.Readings) {
		return 0
	}
	i, _ := slices.BinarySearchFunc(usualSteps, least, cmp.Compare)
	if i == len(usualSteps) {
		return median.Round(usualSteps[i-1])
	}
	return usualSteps[i]
}
