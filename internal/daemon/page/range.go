package page

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"ekmcd/internal/input/timetext"
	"ekmcd/window"
)

const (
	defaultSteps = 168    // a week of hours
	maxSteps     = 10_000 // over a year of hours, and a table that a phone can still show
	fewestSteps  = 6      // of a range that is offered

	day = 24 * time.Hour
	// formTime is how a browser's field for a date and a time writes them.
	formTime = "2006-01-02T15:04:05.999"
)

// A stepRange is the steps that a sensor's page shows.
type stepRange struct {
	first, last int64
	newest      int64 // of the network
	grid        window.Grid
	zone        *time.Location
	address     address
}

// newStepRange reads from, to and last. A range without an end follows the newest step.
func newStepRange(a address, n *network) (r stepRange, err error) {
	grid := n.config.Settings.Grid
	r = stepRange{newest: grid.Index(cmp.Or(n.Step(), time.Now())), grid: grid, zone: n.Zone, address: a}
	r.last, err = r.parseStep("to", r.newest)
	if err != nil {
		return r, err
	}
	steps := defaultSteps
	if text := a.Get("last"); text != "" {
		length, err := timetext.Duration(text)
		if err != nil || length <= 0 {
			return r, fmt.Errorf("last is “%s”, not a duration such as 12h or 7d", text)
		}
		steps = grid.Steps(length)
	}
	r.first, err = r.parseStep("from", r.last-int64(steps)+1)
	switch {
	case err != nil:
	case r.first > r.last:
		err = errors.New("the range ends before it begins")
	case r.steps() > maxSteps:
		err = fmt.Errorf("the range has %s steps, and the page shows at most %s; ekmcd export writes any range", whole(r.steps()), whole(maxSteps))
	}
	return r, err
}

func (r stepRange) parseStep(name string, otherwise int64) (int64, error) {
	text := r.address.Get(name)
	if text == "" {
		return otherwise, nil
	}
	t, err := timetext.Typed(text, r.zone)
	if err != nil {
		return 0, fmt.Errorf("%s is %w", name, err)
	}
	return r.grid.Index(t), nil
}

func (r stepRange) steps() int { return int(r.last - r.first + 1) }

func (r stepRange) start(step int64) time.Time { return r.grid.Start(step).In(r.zone) }

// From returns the first step's start, for the form.
func (r stepRange) From() string { return r.start(r.first).Format(formTime) }

// To returns the last step's start, for the form.
func (r stepRange) To() string { return r.start(r.last).Format(formTime) }

// A rangeLink leads to another range.
type rangeLink struct {
	Text, Link string
	Current    bool
}

// Links returns the usual lengths that suit the network's step, and the ranges before and after this one.
func (r stepRange) Links() (links []rangeLink) {
	for _, length := range []time.Duration{time.Minute, time.Hour, day, 7 * day, 30 * day, 365 * day} {
		if steps, text := r.grid.Steps(length), timetext.FormatDuration(length); fewestSteps <= steps && steps <= maxSteps {
			links = append(links, rangeLink{"last " + text, r.address.With("last", text, "from", "", "to", ""), r.last == r.newest && steps == r.steps()})
		}
	}
	moved := func(text string, by int) rangeLink {
		from, to := r.start(r.first+int64(by)), r.start(r.last+int64(by))
		return rangeLink{Text: text, Link: r.address.With("last", "", "from", from.Format(time.RFC3339Nano), "to", to.Format(time.RFC3339Nano))}
	}
	links = append(links, moved("earlier", -r.steps()))
	if r.last < r.newest {
		links = append(links, moved("later", r.steps()))
	}
	return links
}
