// Package admin tells operators and systemd what the daemon is doing.
// Each network's loop keeps a [Reporter] up to date, and the [Server] reads them all.
package admin

import (
	"log/slog"
	"sync/atomic"
	"time"

	"ekmcd/internal/audit"
	"ekmcd/internal/daemon/status"
	"ekmcd/internal/engine"
	"ekmcd/internal/place"
	"ekmcd/internal/sensor"
	"ekmcd/window"
)

const (
	// MaxUnknownIDs and warnEvery keep a broken feed from flooding the memory and the log. Every refusal is still counted.
	MaxUnknownIDs = status.MaxUnknownIDs
	warnEvery     = time.Minute

	// Listing the sensors costs too much to do at every pass of the loop. The time between
	// two listings is updateEvery for each sensorsPerUpdate sensors, and at least updateEvery.
	updateEvery      = time.Second
	sensorsPerUpdate = 10_000

	maxQuestions    = 16              // more pages than are loaded at once
	questionTimeout = 2 * time.Second // several passes of a loop that is not waiting for anything
)

// A Reporter holds the log, the metrics and the status of one network, or of one shard.
// Any goroutine may use its exported fields. Its own methods are for the network's loop.
type Reporter struct {
	Name    string
	Log     *slog.Logger
	Status  *status.Tracker
	Bound   atomic.Bool                   // a stream holds the subjects
	Standby atomic.Bool                   // this daemon does not run it just now
	Places  atomic.Pointer[place.Network] // nil until the loop has made its first pass
	Heartbeat
	Metrics

	questions chan func(*engine.Driver) // for the loop, which alone may use the engine
	listedAt  time.Time                 // when Status was last given the sensors
	listed    time.Time                 // and for which step
	warned    map[string]time.Time      // by kind of warning
	unknown   map[string]bool           // the ids that have been logged
}

// NewReporter takes the number of a shard, or else "".
func NewReporter(name, shard string, grid window.Grid, log *slog.Logger) *Reporter {
	r := &Reporter{
		Name: name, Log: log.With("network", name), Status: status.NewTracker(name, shard, grid),
		questions: make(chan func(*engine.Driver), maxQuestions), warned: map[string]time.Time{}, unknown: map[string]bool{},
	}
	labels := map[string]string{"network": name}
	if shard != "" {
		r.Log, labels["shard"] = r.Log.With("shard", shard), shard
	}
	r.register(labels, r.Status, grid)
	return r
}

// Update copies the engine's state to the metrics and the status, and answers the status page's questions.
// The origin is the whole network's first sensor, so that the maps of its shards agree.
func (r *Reporter) Update(d *engine.Driver, pending uint64, origin sensor.Sensor) {
	s := d.Status()
	newStep := !s.Step.Equal(r.listed) && pending == 0 // in a backlog, the next follows at once
	if newStep || time.Since(r.listedAt) > updateEvery*time.Duration(max(s.Sensors/sensorsPerUpdate, 1)) {
		r.listedAt, r.listed = time.Now(), s.Step
		r.Status.Update(s.Step, d.Sensors(), origin)
	}
	if s.Failed > r.engine.Load().Failed {
		r.Status.Raise(status.EstimatorFailing, "a fit or an estimate met a bug; the log names the sensor")
	}
	if s.FaultyUsed != "" {
		r.Status.Raise(status.FaultyUsed, s.FaultyUsed)
	} else {
		r.Status.Clear(status.FaultyUsed)
	}
	r.updateAudit(s)
	r.engine.Store(&s)
	r.SetPending(pending)
	for range len(r.questions) {
		(<-r.questions)(d)
	}
}

func (r *Reporter) updateAudit(s engine.Status) {
	r.Status.SetAudit(s.Audit, s.Level)
	shortfall := audit.Shortfall(s.Audit, s.Level)
	if shortfall == "" {
		r.Status.Clear(status.LowCoverage)
		return
	}
	if r.Status.Problem(status.LowCoverage).Since.IsZero() {
		r.WarnRarely(string(status.LowCoverage), "the intervals are too narrow", "cause", shortfall)
	}
	r.Status.Raise(status.LowCoverage, shortfall)
}

// SetPending takes a new count of the messages that wait in the stream. Any goroutine may call it.
func (r *Reporter) SetPending(messages uint64) {
	r.pending.Set(float64(messages))
	r.Status.SetPending(messages)
	r.Status.Clear(status.NoBroker)
}

// Neighbours asks the loop from another goroutine. It returns nil if the loop is waiting for a fit or a server.
func (r *Reporter) Neighbours(id string) []engine.Neighbour {
	answer := make(chan []engine.Neighbour, 1)
	select {
	case r.questions <- func(d *engine.Driver) { answer <- d.Neighbours(id) }:
	default:
		return nil
	}
	select {
	case inputs := <-answer:
		return inputs
	case <-time.After(questionTimeout):
		return nil
	}
}

// Reset puts the network on standby after a run, and drops its state. The counters stay.
func (r *Reporter) Reset() {
	r.Standby.Store(true)
	r.Bound.Store(true) // so that it does not keep the daemon from being ready
	r.Pause()
	r.Status.Forget()
	r.Places.Store(nil)
	r.listedAt = time.Time{}
}

// WarnRarely logs a warning, unless it has lately logged one of that kind.
func (r *Reporter) WarnRarely(kind, message string, attributes ...any) {
	if time.Since(r.warned[kind]) >= warnEvery {
		r.warned[kind] = time.Now()
		r.Log.Warn(message, attributes...)
	}
}

// CountRefusal counts a refused message or reading.
func (r *Reporter) CountRefusal(reason string, refusal status.Refusal) {
	r.refused.WithLabelValues(reason).Inc()
	r.Status.Refuse(reason, refusal)
}

// ListUnknown logs an id that is not in the sensor list once, and shows it in the metrics and the status.
func (r *Reporter) ListUnknown(id, subject string, stored time.Time) {
	r.Status.ListUnknown(id, stored)
	if !r.unknown[id] && len(r.unknown) < MaxUnknownIDs {
		r.unknown[id] = true
		r.unknownSensor.WithLabelValues(id).Set(1)
		r.Log.Warn("a sensor is not in the network's list; its readings are refused", "sensor", id, "subject", subject)
	}
}

// ForgetUnknown takes the ids of a new sensor list out of the status. The metrics and the log start again with all ids.
func (r *Reporter) ForgetUnknown(listed map[string]bool) {
	clear(r.unknown)
	r.unknownSensor.Reset()
	r.Status.PruneUnknown(listed, time.Now())
}
