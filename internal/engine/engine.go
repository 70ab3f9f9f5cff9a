// Package engine is the state machine behind the daemon and the file commands. Readings, stored times
// and fitted models go in; points and requests for fits come out.
//
// An [Engine] has no clock and no goroutine that outlives a call, and each fit takes effect at a step that is fixed when
// it is requested. So the same readings give the same points, however fast the machine and wherever
// it was restarted. A [Driver] runs the fits and moves the engine on.
package engine

import (
	"iter"
	"math"
	"time"

	"ekmcd/imputer"
	"ekmcd/internal/sensor"
	"ekmcd/storage"
	"ekmcd/window"
)

// An Engine keeps one network's series whole.
type Engine struct {
	settings Settings
	network  imputer.Network
	indices  map[string]int // of the sensors in service

	window  *window.Window
	recent  *window.History // what estimates are made from: neither hidden nor suspect sensors
	history *window.History // what models are trained on: all that was measured
	blank   *window.History // marks where the series has been left without a point

	state
	end    int64           // of a file: no step after it is estimated
	runs   []run           // not yet made into points
	points []storage.Point // not yet handed out
	counts Counts
}

// state is what a checkpoint holds besides the window, the histories and the results of fits.
type state struct {
	Grid    window.Grid
	Lag     int
	Method  imputer.Method
	Sensors []sensorState // a retired sensor keeps its place

	Started      bool
	Now          int64 // the newest closed step
	Live         int64 // the newest step that has been estimated
	FirstHistory bool  // whether one was given
	Monitor      imputer.Monitor
	Backfilled   map[int64]int // by step, the inputs that have come since it was estimated

	Serial     uint64 // of the newest fit
	Pending    []*fit // requested, and not yet in effect
	Survey     *fit   // the one in effect
	NextSurvey int64
	Resurvey   bool // the one in effect was made for another method
}

// longAgo is before any step, and safe to subtract.
const longAgo = math.MinInt64 / 4

// New returns an engine with a first history, which may be nil. Readings in it of unknown sensors are ignored.
func New(s Settings, sensors []sensor.Sensor, history iter.Seq[sensor.Reading]) *Engine {
	e := blank(s)
	e.state = state{Grid: s.Grid, Lag: s.Lag, Method: s.Method, Backfilled: map[int64]int{}}
	e.setSensors(sensors)
	if history != nil {
		e.loadHistory(history)
	}
	e.FirstHistory = e.history.Len() > 0
	return e
}

func blank(s Settings) *Engine {
	return &Engine{
		settings: s,
		window:   window.New(s.window()),
		recent:   window.NewHistory(s.window().Horizon + 2*imputer.Reach),
		history:  window.NewHistory(s.HistorySteps),
		blank:    window.NewHistory(s.window().Horizon),
		end:      math.MaxInt64,
	}
}

func (s *Settings) window() window.Config {
	return window.Config{Grid: s.Grid, Lateness: s.Lateness, Aggregate: s.Aggregate, Horizon: max(s.ReviseSteps, MaxLag) + 2}
}

// loadHistory takes readings in any order, though those of one sensor and step must come together.
func (e *Engine) loadHistory(readings iter.Seq[sensor.Reading]) {
	w := window.New(e.settings.window())
	w.Begin(math.MaxInt64) // every reading is late, so the window keeps only each sensor's last step
	for r := range readings {
		if i, ok := e.indices[r.Sensor]; ok {
			if a, err := w.Add(i, r.Time, r.Value, time.Time{}); err == nil {
				e.history.Set(a.Step, i, a.Value)
				e.Sensors[i].Reported = true
			}
		}
	}
}

// frozen reports whether the first history is all that is ever trained on.
func (e *Engine) frozen() bool { return e.FirstHistory && e.settings.RetrainEvery == 0 }

// delay is how many steps after its own close a step is first estimated.
func (e *Engine) delay() int64 { return int64(e.Lag - e.Method.Horizon) }

// admit takes a reading, or returns a [window.Refusal].
func (e *Engine) admit(r sensor.Reading, stored time.Time) error {
	i, ok := e.indices[r.Sensor]
	if !ok {
		return window.ErrUnknownSensor
	}
	a, err := e.window.Add(i, r.Time, r.Value, stored)
	if err != nil {
		return err
	}
	if !e.Sensors[i].Foreign {
		if e.counts.Accepted++; a.Repeat {
			e.counts.Repeated++
		}
	}
	if a.Late && a.Changed {
		e.measureLate(i, a)
	}
	return nil
}

// begin starts the series at a step, with the end of the first history as its past.
func (e *Engine) begin(step int64) {
	e.Started, e.Live = true, step-1
	e.NextSurvey = step + int64(e.Grid.Steps(e.settings.RetrainEvery))
	for i := range e.Sensors {
		s := &e.Sensors[i]
		s.Spells, s.DarkSince = []spell{{step, s.role(step)}}, step
	}
	steps, rows := e.history.Snapshot()
	for t, past := range steps {
		if past < step-imputer.Reach || past >= step {
			continue
		}
		for i, v := range rows[t] {
			if !e.Sensors[i].Hidden {
				e.recent.Set(past, i, float64(v))
			}
		}
	}
}

// write hands out a point, for the series or for the measurement beside it.
func (e *Engine) write(p storage.Point, aside bool) {
	if p.Measurement = e.settings.Name; aside {
		p.Measurement += "_aside"
	}
	p.Levels = e.Method.Grade(imputer.Estimate{Value: p.Value, Lower: p.Lower, Upper: p.Upper, Levels: p.Levels}, e.settings.Level)
	if p.Imputed {
		e.settings.boundLevels(p.Levels)
	}
	e.points = append(e.points, p)
}

// dark reports whether a sensor in service has no reading in the series at a closed step within the horizon.
func (e *Engine) dark(i int, step int64) bool {
	role := e.Sensors[i].role(step)
	if role == unlisted || step > e.end || !e.window.Holds(step) {
		return false
	}
	return role == hidden || math.IsNaN(e.window.Value(step, i))
}

// wanted reports whether a sensor is to be estimated at a step.
func (e *Engine) wanted(i int, step int64) bool {
	return !e.Sensors[i].Foreign && e.dark(i, step) && !e.blank.Has(step, i)
}
