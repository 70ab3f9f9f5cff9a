package impute

import (
	"io"
	"math"

	"ekmcd/internal/command/batch"
	"ekmcd/internal/command/console"
	"ekmcd/internal/input/timetext"
	"ekmcd/internal/sensor"
	"ekmcd/storage"
)

// explainEmpty says how many cells of the given steps have neither a reading nor an estimate, and why.
func explainEmpty(w io.Writer, job batch.Job, steps []int64, estimates []storage.Point) {
	grid := job.Settings.Grid
	latest := map[string]int64{}      // the last step at which each sensor that is not hidden has reported
	lives := map[string]sensor.Life{} // those that begin or end
	for _, s := range job.Sensors {
		if !s.Life.Endless() {
			lives[s.ID] = s.Life
		}
		if !s.Hidden {
			latest[s.ID] = math.MinInt64
		}
	}
	filled, outside := map[int64]int{}, map[int64]int{} // cells by step; outside are the empty ones outside a life
	for _, step := range steps {
		for _, life := range lives {
			if !life.Includes(grid.Start(step)) {
				outside[step]++
			}
		}
	}
	firstReport := int64(math.MaxInt64)
	for r := range job.Readings {
		step := grid.Index(r.Time)
		if last, ok := latest[r.Sensor]; ok && step > last {
			filled[step]++
			if life := lives[r.Sensor]; !life.Includes(grid.Start(step)) {
				outside[step]--
			}
			latest[r.Sensor], firstReport = step, min(firstReport, step)
		}
	}
	for _, p := range estimates {
		if p.Count == 0 && !p.Suspect { // or else its reading has been counted
			filled[grid.Index(p.Time)]++
		}
	}

	var early, late, lifeless int
	for _, step := range steps {
		lifeless += outside[step]
		if empty := len(job.Sensors) - filled[step] - outside[step]; step < firstReport || job.Settings.MaxGap == 0 {
			early += empty
		} else {
			late += empty
		}
	}
	if early > 0 {
		console.Linef(w, "%d cells stay empty: no sensor has reported yet", early)
	}
	if lifeless > 0 {
		console.Linef(w, "%d cells stay empty: their sensor is not installed yet, or is retired", lifeless)
	}
	if late > 0 {
		console.Linef(w, "%d cells stay empty: their sensor has been dark for longer than --max-gap %s", late, timetext.FormatDuration(job.Settings.MaxGap))
	}
}
