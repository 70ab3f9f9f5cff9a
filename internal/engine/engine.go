// Package engine is the state machine behind the daemon and the file commands. Readings, stored times
// and fitted models go in; points and requests for fits come out.
//
// An [Engine] has no clock and no goroutine that outlives a call, and each fit goes into service at a step
// that is fixed when it is requested. So the same readings give the same points, however fast the machine
// and wherever it was restarted. A [Driver] runs the fits and moves the engine on.
//
// A reading goes forward through these files, which driver.go calls in this order: admit.go puts it in its step.
// When the step closes, screen.go looks for faults, store.go keeps the values and writes their points, schedule.go
// requests fits, estimate.go estimates the dark sensors, and revise.go has earlier estimates made again.
// audit.go tries the estimates on sensors that report. used.go holds the other quantities that the network uses as inputs.
// exclude.go keeps out the readings that the operator has struck out.
package engine

import (
	"iter"
	"math"
	"slices"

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
	skipped *window.History // marks where the series has been left without a point
	lacking *window.History // how many readings an incomplete step lacks

	withheld *window.History // what exclusions keep out of the history

	used       []*usedSeries // as in Settings.Uses
	usedSerial uint64        // of the newest of them

	sensors         []sensorState // a retired sensor keeps its place
	started         bool
	now             int64 // the newest closed step
	estimated       int64 // the newest step that has been estimated
	hasFirstHistory bool
	monitor         imputer.Monitor
	lateInputs      map[int64]int // by step, how many inputs have come since it was estimated

	serial         uint64 // of the newest fit
	pending        []*fit // requested, and not yet in service
	surveyFit      *fit   // the one in service
	refitBefore    uint64 // models with a lower serial have not seen all of the history; see Learn
	nextSurvey     int64  // the step from which retraining is due
	surveyOutdated bool   // the next survey must start from nothing, as after a change of method

	audit auditState

	// A checkpoint does not hold these.
	end       int64           // of a file: no step after it is estimated
	runs      []run           // not yet made into points
	points    []storage.Point // not yet handed out
	counts    Counts
	failures  []failure // not yet logged
	trialRows trialRows
	dropped   error // why Restore dropped the models, if it could not read them

	stepsInFile bool          // no step of a file has had several readings of a sensor, so its rows are whole steps
	formerKind  *imputer.Kind // of the checkpoint, if that was another
}

// longAgo is before any step, and safe to subtract.
const longAgo = math.MinInt64 / 4

// New returns an engine with a first history, which may be nil. Readings in it of unknown sensors are ignored.
func New(s Settings, sensors []sensor.Sensor, history iter.Seq[sensor.Reading]) *Engine {
	revisable := s.window().Horizon
	e := &Engine{
		settings: s, window: window.New(s.window()), lateInputs: map[int64]int{}, end: math.MaxInt64,
		recent:  window.NewHistory(revisable + 2*imputer.Reach),
		history: window.NewHistory(s.HistorySteps),
		skipped: window.NewHistory(revisable),
		lacking: window.NewHistory(revisable),

		withheld: window.NewHistory(s.HistorySteps),
	}
	e.setSensors(sensors)
	exclusions := e.takeExclusions()
	e.setUsed()
	if history == nil {
		history = slices.Values([]sensor.Reading{})
	}
	e.loadHistory(history)
	e.holdHistory()
	e.hasFirstHistory = e.history.Len() > 0
	e.applyExclusions(exclusions)
	return e
}

// historyIsFixed reports whether the first history is all that is ever trained on.
func (e *Engine) historyIsFixed() bool { return e.hasFirstHistory && e.settings.RetrainEvery == 0 }

// firstStep returns the step at which the series began, once it has.
func (e *Engine) firstStep() int64 { return e.sensors[0].roles[0].from }

// delay is how many steps after its own close a step is first estimated.
func (e *Engine) delay() int64 { return int64(e.settings.Lag - e.settings.Method.Horizon) }

// dark reports whether a sensor in service has no reading in the series at a revisable step of its life.
func (e *Engine) dark(i int, step int64) bool {
	role := e.sensors[i].role(step)
	if role == unlisted || step > e.end || !e.window.Holds(step) || !e.inLife(i, step) {
		return false
	}
	return role == hidden || math.IsNaN(e.reading(i, step)) && !e.held(i, step)
}

// wanted reports whether a sensor is to be estimated at a step.
func (e *Engine) wanted(i int, step int64) bool {
	return !e.sensors[i].Foreign && e.dark(i, step) && !e.skipped.Has(step, i)
}
