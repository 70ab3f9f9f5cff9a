// Package explain is ekmcd explain. It shows which inputs one sensor's model relies on, compares the latent
// factors with the sensors' series, and tests whether the pattern of an outage matters.
package explain

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"

	"ekmcd/imputer"
	"ekmcd/internal/command/batch"
	"ekmcd/internal/command/console"
	"ekmcd/internal/command/holdout"
	"ekmcd/internal/sensor"
)

const (
	minReadings = 100 * (imputer.MinColumns + 1) / holdout.TrainPercent // so that 70% of them are enough for a model
	minMeasured = 20                                                    // readings; an error measured on fewer says little
)

// A Request names the files, and says what to explain.
type Request struct {
	batch.Input
	Sensor string // empty leaves the choice to Run
	Draws  int    // outages of each pattern; 0 skips that test
	JSON   bool
}

// A report is all that the command finds, in the form that docs/reference/explain.md gives for its JSON.
type report struct {
	Sensor   string  `json:"sensor"`
	Chosen   string  `json:"chosen_as,omitempty"`
	Method   string  `json:"method"`
	Fitted   int     `json:"fitted_steps"`
	Measured int     `json:"measured_steps"`
	MAE      float64 `json:"mae"`
	// For a direction, the prevailing one. All but the pattern then concerns the part that lies across it.
	Across *float64 `json:"across,omitempty"`

	Importance   importance   `json:"importance"`
	Quantities   *quantities  `json:"quantities,omitempty"` // nil if the network uses none
	Interactions interactions `json:"interactions"`
	Latent       latent       `json:"latent"`
	Pattern      pattern      `json:"pattern"`
}

// Run carries out a request. Warnings go to stderr.
func Run(ctx context.Context, r Request, stdout, stderr io.Writer) error {
	job, _, err := r.Read(stderr)
	if err != nil {
		return err
	}
	n := network{holdout.Load(job)}
	if n.Note != "" {
		console.Linef(stderr, "%s", n.Note)
	}
	found, err := n.explain(ctx, r.Sensor)
	if err != nil {
		return err
	}
	if found.Pattern, err = n.testPattern(ctx, r.Draws, console.Progress(stderr)); err != nil {
		return err
	}
	if !r.JSON {
		return found.write(stdout)
	}
	return console.JSON(stdout, found)
}

// A network is the data that is explained.
type network struct{ holdout.Data }

// explain returns the parts of the report that concern one sensor.
func (n network) explain(ctx context.Context, id string) (report, error) {
	target, chosen, err := n.choose(id)
	if err != nil {
		return report{}, err
	}
	var across *float64
	if n.IsDirection() {
		across = new(math.Round(n.Prevailing(target, 0, len(n.Rows))))
		n.Data = n.Across(*across)
	}
	s, id := n.Settings, n.Sensors[target].ID
	from, cut, to := n.split(target)
	e, err := imputer.Explain(ctx,
		s.Network(n.Sensors),
		n.History(from, to), cut-from, imputer.Brief{Target: target, Absent: n.absent(cut, to)})
	if err != nil {
		return report{}, fmt.Errorf("sensor %q: %w", id, err)
	}
	var inputs []string
	for _, input := range e.Inputs {
		inputs = append(inputs, n.Sensors[input].ID)
	}
	return report{
		Sensor: id, Chosen: chosen, Across: across, Method: e.Method, Fitted: e.Fitted, Measured: e.Measured, MAE: e.Error,
		Importance: newImportance(e, inputs), Quantities: newQuantities(e, s.Uses), Interactions: newInteractions(e, inputs), Latent: n.newLatent(e, target),
	}, nil
}

// choose returns the sensor with the given id or, without one, a sensor and why it was taken.
func (n network) choose(id string) (target int, why string, err error) {
	readings := func(sensor int) int { return n.Count(sensor, 0, len(n.Rows)) }
	if id != "" {
		target = slices.IndexFunc(n.Sensors, func(s sensor.Sensor) bool { return s.ID == id })
		if target < 0 {
			return 0, "", fmt.Errorf("sensor %q is not in the list, whose ids are like %q", id, n.Sensors[0].ID)
		}
		if count := readings(target); count < minReadings {
			err = fmt.Errorf("sensor %q has too little history: %d readings, and it takes %d to fit a model and measure it", id, count, minReadings)
		}
		return target, "", err
	}
	fewest := math.MaxInt
	for i := range n.Sensors {
		switch count := readings(i); {
		case count < minReadings:
		case n.Hidden[i]:
			return i, "the first hidden sensor that has a history", nil
		case count < fewest:
			target, fewest = i, count
		}
	}
	switch fewest {
	case math.MaxInt:
		return 0, "", fmt.Errorf("too little history: no sensor has the %d readings that it takes to fit a model and measure it", minReadings)
	case len(n.Rows):
		return target, "the first sensor that has a history, as none of those has gaps", nil
	}
	return target, "the sensor with the most gaps, of those that have a history", nil
}

// split returns the rows [from, cut) to fit on and [cut, to) to measure on: 70% of the file and the
// rest or, if that leaves the target too few readings on a side, 70% of its readings and the rest.
// Neither part is longer than the history that the daemon keeps.
func (n network) split(target int) (from, cut, to int) {
	around := func(cut int) (int, int, int) {
		return max(cut-n.Settings.HistorySteps, 0), cut, min(cut+n.Settings.HistorySteps, len(n.Rows))
	}
	from, cut, to = around(n.Cut())
	if n.Count(target, from, cut) >= 2*imputer.MinColumns && n.Count(target, cut, to) >= minMeasured {
		return from, cut, to
	}
	read := n.Reported(target, 0, len(n.Rows))
	from, cut, to = around(read[holdout.TrainPercent*len(read)/100])
	return from, cut, min(to, read[len(read)-1]+n.Settings.Lag+1)
}

// absent says of each sensor whether it cannot be an input: it is hidden, or silent in the rows [from, to).
func (n network) absent(from, to int) []bool {
	absent := make([]bool, len(n.Sensors))
	for i := range absent {
		absent[i] = n.Hidden[i] || n.Count(i, from, to) == 0
	}
	return absent
}
