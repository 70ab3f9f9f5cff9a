// Package window puts readings on a grid of event time. A [Window] admits them and closes steps;
// a [History] keeps closed steps, and hands out the ±L windows and the training data.
//
// Sensors are known by their index. Nothing here reads a clock: the same readings, with the same
// stored times, close the same steps.
package window

import (
	"math"
	"slices"
	"time"
)

const (
	maxValue   = 1e30             // so that squares and sums stay finite
	maxSkew    = 10 * time.Minute // how far beyond one step a sensor's clock may lead the broker's
	maxPerStep = 100_000          // readings of one sensor: more than one a second for a day
	maxWaiting = 100_000          // open steps of one sensor whose clock has run ahead of the others
	maxLeap    = 10_000           // steps that event time may jump and still have them all closed
)

var firstPlausible = time.Date(1971, 1, 1, 0, 0, 0, 0, time.UTC)

// Config says how a Window works.
type Config struct {
	Grid      Grid
	Lateness  time.Duration // how long a step waits for stragglers
	Aggregate Aggregate
	Horizon   int // how many closed steps keep their readings, to be aggregated with late ones
}

// A Window admits readings and closes steps. Close should be called until it reports false after
// each call of Tick, Add and CloseThrough.
type Window struct {
	config  Config
	waiting []int // by sensor, the open steps that it has reported in
	first   int64 // the earliest step in Open, or never if that is to be found out
	state

	closed    map[int64]ledger // within the horizon
	revisions revisions        // of closed
}

type state struct {
	Mark    watermark
	Started bool
	Next    int64 // the first open step, once started
	Through int64 // steps up to this one close whatever the watermark says
	Silent  int   // how many of the latest closed steps had no reading

	Open map[int64]map[int][]sample // by step and sensor
	Old  []oldCell                  // by sensor
}

// An oldCell is the last step beyond the horizon that a sensor reported. It lets a backlog that
// comes in order, forwards or backwards, be aggregated however old it is.
type oldCell struct {
	Step    int64
	Samples []sample
}

// New returns an empty window. It has no sensors until SetVoters is called.
func New(config Config) *Window {
	return &Window{config: config, first: never, closed: map[int64]ledger{}, state: state{
		Mark:    watermark{Median: never, Base: never},
		Through: never,
		Open:    map[int64]map[int][]sample{},
	}}
}

// SetVoters says for each sensor whether its clock counts towards closing steps. The list may grow.
func (w *Window) SetVoters(votes []bool) { w.Mark.elect(&w.config, votes) }

// Tick says that the broker has stored nothing more up to this time.
func (w *Window) Tick(stored time.Time) { w.Mark.Now = max(w.Mark.Now, stored.UnixNano()) }

// CloseThrough lets every step up to this one close. It is for files, which have no stored times.
func (w *Window) CloseThrough(step int64) { w.Through = step }

// Begin starts the grid at a step, rather than at the first reading.
func (w *Window) Begin(step int64) { w.Started, w.Next = true, step }

// An Admission says what became of a reading.
type Admission struct {
	Step    int64
	Repeat  bool    // it replaced one of the same sensor and instant
	Late    bool    // its step had closed
	Value   float64 // if late, the step's value now
	First   bool    // its sensor had no other reading in that step, as far as the window remembers
	Changed bool    // if late, whether that may be news
}

// Add admits a reading, or returns a [Refusal] and changes nothing. A zero stored time is that of a
// file: the reading's time is then believed, and does not move the watermark.
func (w *Window) Add(sensor int, t time.Time, value float64, stored time.Time) (Admission, error) {
	live := !stored.IsZero()
	switch {
	case !(math.Abs(value) <= maxValue):
		return Admission{}, ErrBadValue
	case live && t.Before(firstPlausible):
		return Admission{}, ErrUnsetClock
	case live && t.After(stored.Add(w.config.Grid.Step+maxSkew)):
		return Admission{}, ErrFuture
	}
	a := Admission{Step: w.config.Grid.Index(t)}
	a.Late = w.Started && a.Step < w.Next

	w.waiting = reaching(w.waiting, sensor)
	samples := w.samples(a, sensor)
	opens := len(samples) == 0 && !a.Late
	if len(samples) >= maxPerStep || live && opens && w.runsAway(sensor, a.Step) {
		return Admission{}, ErrCrowded
	}
	if opens {
		w.waiting[sensor]++
	}
	s := sample{t.UnixNano(), value}
	at, repeat := slices.BinarySearchFunc(samples, s, byTime)
	a.First, a.Repeat, a.Changed = len(samples) == 0, repeat, !repeat || samples[at] != s
	if repeat {
		samples[at] = s
	} else {
		samples = slices.Insert(samples, at, s)
	}
	w.keep(a, sensor, samples)
	if a.Late {
		a.Value = w.config.Aggregate.of(samples)
	}
	if live {
		w.Mark.hear(&w.config, sensor, s.Nanos)
	}
	return a, nil
}

// runsAway reports whether a sensor has too many open steps to be given another so far ahead.
func (w *Window) runsAway(sensor int, step int64) bool {
	return w.waiting[sensor] >= maxWaiting && step > w.config.firstOpen(w.Mark.time())+w.config.patience()
}

// samples returns what a sensor has reported in a step.
func (w *Window) samples(a Admission, sensor int) []sample {
	if !a.Late {
		return w.Open[a.Step][sensor]
	}
	if l, ok := w.closed[a.Step]; ok {
		return slices.Clone(l.samples(sensor))
	}
	if w.Old = reaching(w.Old, sensor); w.Old[sensor].Step == a.Step {
		return w.Old[sensor].Samples
	}
	return w.Old[sensor].Samples[:0] // the cell is about to be replaced
}

// reaching returns a list by sensor that is long enough to hold this one.
func reaching[T int | oldCell](list []T, sensor int) []T {
	if sensor < len(list) {
		return list
	}
	return append(list, make([]T, sensor+1-len(list))...)
}

func (w *Window) keep(a Admission, sensor int, samples []sample) {
	l, recent := w.closed[a.Step]
	switch {
	case recent:
		w.closed[a.Step] = l.with(sensor, samples)
		w.revisions.touch(ledgerBlock(a.Step))
	case a.Late:
		w.Old[sensor] = oldCell{a.Step, samples}
	case w.Open[a.Step] == nil:
		// A step like the last will need as much room, but a runaway clock's steps must stay small.
		var room int
		if len(w.Open) <= int(w.config.patience()) {
			room = min(len(w.closed[w.Next-1].Sensors), len(w.Mark.Voters))
		}
		w.Open[a.Step], w.first = make(map[int][]sample, room), min(w.first, a.Step)
		fallthrough
	default:
		w.Open[a.Step][sensor] = samples
	}
}
