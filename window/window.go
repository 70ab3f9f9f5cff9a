// Package window puts readings on a grid of event time. A [Window] admits them and closes steps;
// a [History] keeps closed steps, and hands out the ±L windows and the training data.
//
// Sensors are known by their index. Nothing here reads a clock: the same readings, with the same
// stored times, close the same steps.
package window

import (
	"errors"
	"math"
	"slices"
	"time"
)

const (
	maxValue     = 1e30             // so that squares and sums stay finite
	maxSkew      = 10 * time.Minute // how far beyond one step a sensor's clock may lead the broker's
	maxPerStep   = 100_000          // readings of one sensor: more than one a second for a day
	maxOpenSteps = 100_000          // open steps of one sensor whose clock has run ahead of the others
	maxIndex     = 1 << 24          // of a sensor that a file adds; far beyond any network
	maxJump      = 10_000           // steps that event time may jump and still have them all closed
)

var errNoStep = errors.New("window: it must be made by New, with a Grid whose Step is positive")

// An earlier time comes from a clock that was never set, and counts from 1970.
var firstPlausible = time.Date(1971, 1, 1, 0, 0, 0, 0, time.UTC)

// A Refusal is why a reading was not admitted. Its text is a short name that suits a metric's label.
type Refusal string //nolint:errname // its text is a label too

// The refusals.
const (
	ErrUnknownSensor Refusal = "unknown_sensor" // not in the network's list, or a live reading's index that SetVoters has not covered
	ErrBadValue      Refusal = "bad_value"      // NaN, or beyond ±1e30
	ErrUnsetClock    Refusal = "unset_clock"    // stamped before 1971
	ErrFuture        Refusal = "future"         // stamped well after the broker stored it
	ErrCrowded       Refusal = "crowded"        // its sensor has too many readings in that step, or too many open steps
)

func (r Refusal) Error() string { return string(r) }

// Config says how a Window works.
type Config struct {
	Grid      Grid
	Lateness  time.Duration // how long a step waits for delayed readings
	Aggregate Aggregate
	Horizon   int // the revisable steps: so many closed steps keep their readings, to be aggregated with late ones
	// Hold is for how long a sensor may be silent without being behind, because it reports only on change.
	Hold time.Duration
	// Dense keeps the readings of a busy open step in a list, which is quicker. Open then has a nil map for that step.
	Dense bool
}

// A Window admits readings and closes steps. Close should be called until it reports false after
// each call of Tick, Add and CloseThrough.
type Window struct {
	config Config
	state
	openSteps []int               // by sensor, how many open steps it has reported in
	dense     map[int64]denseStep // the open steps that many sensors have reported in
	first     int64               // the earliest open step, or never if that is to be found out

	closed    map[int64]closedStep // the revisable steps
	revisions revisions            // of closed

	stray      strayStep // the last that Close returned; not saved, since its caller deals with it at once
	lastReport report    // of the last live reading; not saved, since no checkpoint falls within a message
}

// A report is the readings of one sensor that follow each other in one message.
type report struct {
	sensor int
	stored int64
}

// The fields of state, and of their types, are exported only because the released API has them.
type state struct {
	Mark    watermark
	Started bool
	Next    int64 // the first open step, once started
	Through int64 // steps up to this one close whatever the watermark says
	Silent  int   // how many of the latest closed steps had no reading

	Open map[int64]map[int][]sample // by step and sensor; nil for a dense step
	Old  []oldStep                  // by sensor
}

// An oldStep is the last step that a sensor reported for when it was no longer revisable. It lets a
// backlog that comes in order, forwards or backwards, be aggregated however old it is.
type oldStep struct {
	Step    int64
	Samples []sample
}

// New returns an empty window. It has no sensors until SetVoters is called.
func New(config Config) *Window {
	return &Window{
		config: config, first: never, dense: map[int64]denseStep{}, closed: map[int64]closedStep{},
		state: state{Mark: watermark{Median: never, Base: never}, Through: never, Open: map[int64]map[int][]sample{}},
	}
}

func (w *Window) usable() bool { return w != nil && w.config.Grid.Step > 0 }

// SetVoters says for each sensor whether its clock counts towards closing steps. The list may grow.
func (w *Window) SetVoters(votes []bool) {
	if w.usable() {
		w.Mark.setCounted(&w.config, votes)
	}
}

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
	Changed bool    // if late, whether that may differ from before
}

// Check says what Add would make of a reading, and changes nothing. It sets only Step, Late and First,
// and does not look for [ErrCrowded].
func (w *Window) Check(sensor int, t time.Time, value float64, stored time.Time) (Admission, error) {
	a, err := w.place(sensor, t, value, stored)
	if err == nil {
		a.First = len(w.remembered(a, sensor)) == 0
	}
	return a, err
}

// place finds a reading's step, or the reason to refuse it.
func (w *Window) place(sensor int, t time.Time, value float64, stored time.Time) (Admission, error) {
	live := !stored.IsZero()
	switch {
	case !w.usable():
		return Admission{}, errNoStep
	case sensor < 0 || sensor >= len(w.Mark.Voters) && (live || sensor > maxIndex):
		return Admission{}, ErrUnknownSensor
	case !(math.Abs(value) <= maxValue):
		return Admission{}, ErrBadValue
	case live && t.Before(firstPlausible):
		return Admission{}, ErrUnsetClock
	case live && t.After(stored.Add(w.config.Grid.Step+maxSkew)):
		return Admission{}, ErrFuture
	}
	a := Admission{Step: w.config.Grid.Index(t)}
	a.Late = w.Started && a.Step < w.Next
	return a, nil
}

// Add admits a reading, or returns a [Refusal] and changes nothing. A zero stored time is that of a
// file: the reading's time is then believed, does not move the watermark, and may add a sensor.
// A window that is nil or has no step returns an error that is not a Refusal.
//
// The window forgets the readings of a step that is no longer revisable. So if a late reading is First,
// its Value must not replace one that the caller already has for that step.
func (w *Window) Add(sensor int, t time.Time, value float64, stored time.Time) (Admission, error) {
	a, err := w.place(sensor, t, value, stored)
	if err != nil {
		return a, err
	}
	live := !stored.IsZero()
	w.Mark.cover(sensor + 1)
	w.openSteps = extended(w.openSteps, sensor)
	samples := w.samples(a, sensor)
	opens := len(samples) == 0 && !a.Late
	if len(samples) >= maxPerStep || live && opens && w.tooFarAhead(sensor, a.Step) {
		return Admission{}, ErrCrowded
	}
	if opens {
		w.openSteps[sensor]++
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
		from := report{sensor, stored.UnixNano()}
		// No reading is made after it is stored, so a fast clock can tell only that time has reached the present.
		w.Mark.observe(&w.config, sensor, min(s.Nanos, from.stored), from == w.lastReport)
		w.lastReport = from
	}
	return a, nil
}

// tooFarAhead reports whether a sensor has too many open steps to be given another so far ahead.
func (w *Window) tooFarAhead(sensor int, step int64) bool {
	return w.openSteps[sensor] >= maxOpenSteps && step > w.config.firstOpen(w.Mark.time())+w.config.toleranceSteps()
}

// remembered returns what the window has of a sensor's readings in a step. They must not be changed.
func (w *Window) remembered(a Admission, sensor int) []sample {
	switch {
	case !a.Late:
		return w.openAt(a.Step, sensor)
	case w.Holds(a.Step):
		return w.closed[a.Step].of(sensor)
	case sensor < len(w.Old) && w.Old[sensor].Step == a.Step:
		return w.Old[sensor].Samples
	}
	return nil
}

// samples returns a sensor's readings in a step, to be changed and given to keep.
func (w *Window) samples(a Admission, sensor int) []sample {
	samples := w.remembered(a, sensor)
	switch {
	case !a.Late:
		return samples
	case w.Holds(a.Step):
		return slices.Clone(samples)
	}
	w.Old = extended(w.Old, sensor)
	return w.Old[sensor].Samples[:len(samples)] // those of another step are about to be replaced
}

// extended returns a list by sensor that is long enough to hold this one.
func extended[T int | oldStep | []sample](list []T, sensor int) []T {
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
		w.revisions.touch(closedBlockOf(a.Step))
	case a.Late:
		w.Old[sensor] = oldStep{a.Step, samples}
	default:
		w.setOpen(a.Step, sensor, samples)
	}
}
