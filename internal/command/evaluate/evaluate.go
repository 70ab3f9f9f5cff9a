// Package evaluate is ekmcd evaluate: it hides readings of a user's network, has each method
// estimate them through the engine, and reports the errors as a table, as JSON or as a page.
package evaluate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"ekmcd/imputer"
	"ekmcd/internal/command/batch"
	"ekmcd/internal/command/console"
	"ekmcd/internal/command/holdout"
	"ekmcd/internal/input/timetext"
)

// A Request names the files, the methods to compare, and what to hide from them.
type Request struct {
	batch.Input
	Plan
	Candidates   []Candidate
	Settled      bool // score settled estimates instead of live ones
	Shards, Halo int  // of a cluster to imitate

	JSON   bool
	Report string // the page to write; may be empty
}

// A result is all that an evaluation found. Its JSON is a contract, written down in docs/reference/evaluate.md.
type result struct {
	Methods []methodScore `json:"methods"` // best first
	Skipped []skipped     `json:"skipped"`

	Case      Case      `json:"case"`
	Settled   bool      `json:"settled"`
	Seed      uint64    `json:"seed"`
	History   string    `json:"history,omitempty"`
	Level     float64   `json:"level"`
	Bounds    []float64 `json:"level_bounds,omitempty"`
	Step      string    `json:"step"`
	TrainRows int       `json:"train_rows"`
	TestRows  int       `json:"test_rows"`
	TestFrom  time.Time `json:"test_from"`
	Hidden    []string  `json:"hidden_sensors"`
	Readings  int       `json:"hidden_readings"`
	Rounds    int       `json:"rounds,omitempty"` // only if all sensors are tested in turn

	data     holdout.Data
	outcomes []holdout.Outcome // the best method's
}

type skipped struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// Run carries out a request. The table or the JSON goes to stdout; warnings and progress go to stderr.
func Run(ctx context.Context, r Request, stdout, stderr io.Writer) error {
	job, _, err := r.Read(stderr)
	if err != nil {
		return err
	}
	data, show := holdout.Load(job), console.Progress(stderr)
	if data.Note != "" {
		console.Linef(stderr, "%s", data.Note)
	}
	data.Shards, data.Halo = r.Shards, r.Halo
	var found *result
	if r.Report == "" {
		found, err = r.evaluate(ctx, data, show)
	} else {
		err = r.WriteWhole(r.Report, stdout, func(w io.Writer) error {
			if found, err = r.evaluate(ctx, data, show); err != nil {
				return err
			}
			return found.writeReport(w, r.Readings.String())
		})
	}
	if err != nil {
		return err
	}
	if !r.JSON {
		return found.writeText(stdout)
	}
	return console.JSON(stdout, found)
}

func (r Request) evaluate(ctx context.Context, data holdout.Data, show func(done, total int)) (*result, error) {
	trial, err := r.trial(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r.Readings, err)
	}
	found := r.describe(data, trial)
	methods, err := r.usable(found)
	if err != nil {
		return nil, err
	}

	runs, finished := len(methods)*len(trial.rounds), 0
	if len(found.Bounds) > 0 {
		runs *= 2
	}
	data.Progress = func(done, total int) { show(finished*total+done, runs*total) }
	run := func(m imputer.Method) (all []holdout.Outcome, err error) {
		data.Settings.Method = m
		for _, hides := range trial.rounds {
			outcomes, err := data.Run(ctx, hides, r.Settled)
			if err != nil {
				return nil, err
			}
			all, finished = append(all, outcomes...), finished+1
		}
		return all, nil
	}
	for _, c := range methods {
		method, start := c.apply(r.Settings.Method), time.Now()
		outcomes, err := run(method)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c, err)
		}
		score := scoreMethod(c.String(), outcomes, data, trial.sensors)
		score.Seconds = time.Since(start).Seconds()
		if len(found.Bounds) > 0 {
			method.PriorOnly = true
			priors, err := run(method)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", c, err)
			}
			score.Levels = scoreLevels(found.Bounds, outcomes, priors)
		}
		found.add(score, outcomes)
	}
	if len(found.outcomes) == 0 {
		return nil, errors.New("no method could estimate any hidden reading; hide fewer sensors")
	}
	return found, nil
}

// describe returns a result that has no method yet.
func (r Request) describe(data holdout.Data, t trial) *result {
	grid, cut := data.Settings.Grid, data.Cut()
	found := &result{
		Skipped: []skipped{}, Case: r.Case, Settled: r.Settled, Seed: r.Seed,
		Level: r.Settings.Level, Bounds: r.Settings.Method.Levels, Step: timetext.FormatDuration(grid.Step),
		TrainRows: cut, TestRows: len(data.Rows) - cut, TestFrom: grid.Start(data.Steps[cut]).UTC(),
		Readings: t.readings, data: data,
	}
	if r.All {
		found.Rounds = len(t.rounds)
	}
	if r.History > 0 {
		found.History = timetext.FormatDuration(r.History)
	}
	for _, i := range t.sensors {
		found.Hidden = append(found.Hidden, data.Sensors[i].ID)
	}
	return found
}

// usable returns the candidates that can serve the network, and notes the optional ones that cannot.
func (r Request) usable(found *result) (usable []Candidate, err error) {
	for _, c := range r.Candidates {
		settings := found.data.Settings
		settings.Method = c.apply(settings.Method)
		switch err := settings.Check(found.data.Sensors); {
		case err == nil:
			usable = append(usable, c)
		case c.Optional:
			found.Skipped = append(found.Skipped, skipped{c.String(), err.Error()})
		default:
			return nil, fmt.Errorf("%s: %w", r.Sensors, err)
		}
	}
	return usable, nil
}

// add puts a method in its place: by MAE, after its equals, and last if it has none.
func (r *result) add(score methodScore, outcomes []holdout.Outcome) {
	r.Methods = append(r.Methods, score)
	slices.SortStableFunc(r.Methods, func(a, b methodScore) int { return byError(a.MAE, b.MAE) })
	if r.Methods[0].Name == score.Name {
		r.outcomes = outcomes
	}
}

func byError(a, b figure) int {
	return cmp.Compare(a.or(math.Inf(1)), b.or(math.Inf(1)))
}
