package admin

import (
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"ekmcd/internal/daemon/status"
	"ekmcd/internal/engine"
	"ekmcd/window"
)

// Metrics are one network's. Whatever can happen to a reading has a counter.
type Metrics struct {
	Messages, Missed, Written, Rejected, Backfilled       prometheus.Counter
	WriteFailures, CheckpointFailures, DeadLetterFailures prometheus.Counter
	Checkpointed, BatchLimit, pending                     prometheus.Gauge

	refused       *prometheus.CounterVec
	unknownSensor *prometheus.GaugeVec
	engine        atomic.Pointer[engine.Status] // as of the last update
	registry      *prometheus.Registry
}

func (m *Metrics) register(labels prometheus.Labels, tracker *status.Tracker, grid window.Grid) {
	m.registry = prometheus.NewRegistry()
	m.engine.Store(new(engine.Status))
	labelled := prometheus.WrapRegistererWith(labels, m.registry)
	labelled.MustRegister(newAuditMetrics(tracker), sensorMetrics{tracker, grid})
	add := promauto.With(labelled)
	gauge := func(name, help string) prometheus.GaugeOpts {
		return prometheus.GaugeOpts{Namespace: "ekmcd", Name: name, Help: help}
	}
	counter := func(name, help string) prometheus.CounterOpts { return prometheus.CounterOpts(gauge(name, help)) }

	m.Messages = add.NewCounter(counter("messages_total", "Messages taken from the stream."))
	m.Missed = add.NewCounter(counter("messages_missed_total", "Messages that the stream dropped before they were read."))
	m.pending = add.NewGauge(gauge("messages_pending", "Messages waiting in the stream."))
	m.refused = add.NewCounterVec(counter("refused_total", "Messages and readings refused."), []string{"reason"})
	m.unknownSensor = add.NewGaugeVec(gauge("unknown_sensor", "1 for each id that was refused because it is not in the list."), []string{"sensor"})
	m.DeadLetterFailures = add.NewCounter(counter("dead_letter_failures_total", "Dead letters that could not be sent."))
	m.Written = add.NewCounter(counter("points_written_total", "Points that storage took."))
	m.Rejected = add.NewCounter(counter("points_rejected_total", "Points that storage rejected for good."))
	m.Backfilled = add.NewCounter(counter("readings_backfilled_total", "Readings that the history gained from a backfill."))
	m.WriteFailures = add.NewCounter(counter("write_failures_total", "Writes that failed and will be tried again."))
	m.BatchLimit = add.NewGauge(gauge("write_batch_limit", "The most points in one write. It falls on a slow link."))
	m.Checkpointed = add.NewGauge(gauge("checkpoint_timestamp_seconds", "When the last checkpoint was saved."))
	m.CheckpointFailures = add.NewCounter(counter("checkpoint_failures_total", "Checkpoints that could not be saved."))

	add.NewGaugeFunc(gauge("stored_timestamp_seconds", "When storage last took a point."), func() float64 { return seconds(tracker.Network().LastStored) })
	for _, kind := range status.Kinds() {
		options := gauge("problem_since_timestamp_seconds", "When a problem began, or 0 if the network does not have it.")
		options.ConstLabels = prometheus.Labels{"kind": string(kind)}
		add.NewGaugeFunc(options, func() float64 { return seconds(tracker.Problem(kind).Since) })
	}

	s := m.engine.Load
	add.NewCounterFunc(counter("readings_accepted_total", "Readings admitted."), func() float64 { return float64(s().Accepted) })
	add.NewCounterFunc(counter("readings_repeated_total", "Readings that replaced one of the same instant."), func() float64 { return float64(s().Repeated) })
	add.NewCounterFunc(counter("readings_late_total", "Readings that came after their step closed."), func() float64 { return float64(s().Late) })
	add.NewCounterFunc(counter("points_measured_total", "Measured points made."), func() float64 { return float64(s().Measured) })
	add.NewCounterFunc(counter("points_estimated_total", "Estimates made."), func() float64 { return float64(s().Estimated) })
	add.NewCounterFunc(counter("steps_incomplete_total", "Steps of a sensor that closed with only some of their readings."), func() float64 { return float64(s().Incomplete) })
	add.NewCounterFunc(counter("points_excluded_total", "Measured points that an exclusion has kept out of the series."), func() float64 { return float64(s().Excluded) })
	add.NewCounterFunc(counter("points_restored_total", "Measured points put back when an exclusion was removed."), func() float64 { return float64(s().Restored) })
	add.NewCounterFunc(counter("fits_total", "Models fitted."), func() float64 { return float64(s().Fits) })
	add.NewCounterFunc(counter("models_replaced_total", "Fits that replaced the model in service."), func() float64 { return float64(s().Replaced) })
	add.NewCounterFunc(counter("models_kept_total", "Fits that lost to the model in service."), func() float64 { return float64(s().Kept) })
	add.NewCounterFunc(counter("estimator_failures_total", "Fits and estimates that failed with a panic."), func() float64 { return float64(s().Failed) })
	add.NewGaugeFunc(gauge("sensors", "Sensors in the list."), func() float64 { return float64(s().Sensors) })
	add.NewGaugeFunc(gauge("sensors_dark", "Sensors without a reading."), func() float64 { return float64(s().Dark) })
	add.NewGaugeFunc(gauge("sensors_suspect", "Sensors at odds with their neighbours."), func() float64 { return float64(s().Suspect) })
	add.NewGaugeFunc(gauge("sensors_excluded", "Sensors whose newest step is excluded."), func() float64 { return float64(s().ExcludedSensors) })
	add.NewGaugeFunc(gauge("models", "Models in service."), func() float64 { return float64(s().Models) })
	add.NewGaugeFunc(gauge("fits_pending", "Fits that have yet to take effect."), func() float64 { return float64(s().PendingFits) })
	add.NewGaugeFunc(gauge("interval_level", "The share of true values that intervals should hold."), func() float64 { return s().Level })
	add.NewGaugeFunc(gauge("step_timestamp_seconds", "Start of the newest closed step."), func() float64 { return seconds(s().Step) })
}

// seconds returns a Unix time, which is 0 for the zero time.
func seconds(t time.Time) float64 { return float64(max(t.Unix(), 0)) }
