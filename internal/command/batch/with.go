package batch

import (
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"ekmcd/imputer"
	"ekmcd/internal/engine"
	"ekmcd/internal/input/table"
	"ekmcd/internal/sensor"
)

// A With is a table of another quantity at the same sites.
type With struct {
	Path string
	Kind imputer.Kind
}

// ParseWith reads FILE, which is continuous, or KIND=FILE.
func ParseWith(text string) With {
	name, path, found := strings.Cut(text, "=")
	if kind, err := imputer.ParseKind(name); found && err == nil {
		return With{path, kind}
	}
	return With{Path: text}
}

// readWith adds the tables of other quantities to a job. Each is named after its file.
func (in Input) readWith(job *Job, stderr io.Writer) error {
	if len(in.With) > engine.MaxUses {
		return fmt.Errorf("--with is given %d times, and the limit is %d", len(in.With), engine.MaxUses)
	}
	options := in.Table
	options.IgnoreUnlisted = true // its ids are its own
	options.InWith = true
	sorted := slices.SortedFunc(slices.Values(in.With), func(a, b With) int { return strings.Compare(a.Path, b.Path) })
	for n, with := range sorted {
		path := with.Path
		if slices.ContainsFunc(sorted[:n], func(earlier With) bool { return sameFile(earlier.Path, path) }) {
			return fmt.Errorf("--with %s is given twice", path)
		}
		if slices.ContainsFunc(slices.Concat(in.Readings, in.Train), func(own string) bool { return sameFile(own, path) }) {
			return fmt.Errorf("--with %s is the quantity that is estimated; name a table of another", path)
		}
		options.Rule = sensor.Rule{Kind: with.Kind}
		t, err := ReadTable(table.Paths{path}, options, stderr)
		if err != nil {
			return err
		}
		used := engine.Used{Name: table.BaseName(path), Kind: with.Kind, Aggregate: engine.Aggregates(with.Kind)[0]}
		taken := func(u engine.Used) bool { return u.Name == used.Name }
		if used.Name == "" || slices.ContainsFunc(job.Settings.Uses, taken) {
			used.Name = path
		}
		readings := named(used.Name, t.Readings())
		if !job.overlaps(readings) {
			return fmt.Errorf("--with %s has no reading of a listed sensor at the steps of %s", path, in.Readings)
		}
		job.Settings.Uses, job.With = append(job.Settings.Uses, used), append(job.With, readings)
	}
	return nil
}

// overlaps reports whether some of the readings are of the job's sensors and steps.
func (job Job) overlaps(readings iter.Seq[sensor.Reading]) bool {
	listed := make(map[string]bool, len(job.Sensors))
	for _, s := range job.Sensors {
		listed[s.ID] = true
	}
	for r := range readings {
		if listed[r.Sensor] && job.covers(r) {
			return true
		}
	}
	return false
}

func (job Job) covers(r sensor.Reading) bool {
	grid := job.Settings.Grid
	step := grid.Index(r.Time)
	return grid.Index(job.First) <= step && step <= grid.Index(job.Last)
}

// named returns readings as those of a used quantity.
func named(quantity string, readings iter.Seq[sensor.Reading]) iter.Seq[sensor.Reading] {
	return func(yield func(sensor.Reading) bool) {
		for r := range readings {
			r.Quantity = quantity
			if !yield(r) {
				return
			}
		}
	}
}

// withHistory returns a first history, followed by what the other quantities have at its steps.
func (job Job) withHistory(own iter.Seq[sensor.Reading]) iter.Seq[sensor.Reading] {
	if len(job.With) == 0 {
		return own
	}
	return func(yield func(sensor.Reading) bool) {
		grid, steps := job.Settings.Grid, map[int64]bool{}
		for r := range own {
			steps[grid.Index(r.Time)] = true
			if !yield(r) {
				return
			}
		}
		for _, other := range job.With {
			for r := range other {
				if steps[grid.Index(r.Time)] && !yield(r) {
					return
				}
			}
		}
	}
}

// allReadings returns the job's readings, and those of the other quantities from First to Last, in time order.
func (job Job) allReadings() iter.Seq[sensor.Reading] {
	all := job.Readings
	for _, other := range job.With {
		all = merged(all, func(yield func(sensor.Reading) bool) {
			for r := range other {
				if job.covers(r) && !yield(r) {
					return
				}
			}
		})
	}
	return all
}

// merged makes one sequence in time order of two.
func merged(a, b iter.Seq[sensor.Reading]) iter.Seq[sensor.Reading] {
	return func(yield func(sensor.Reading) bool) {
		next, stop := iter.Pull(b)
		defer stop()
		waiting, more := next()
		for r := range a {
			for ; more && !waiting.Time.After(r.Time); waiting, more = next() {
				if !yield(waiting) {
					return
				}
			}
			if !yield(r) {
				return
			}
		}
		for more && yield(waiting) {
			waiting, more = next()
		}
	}
}
