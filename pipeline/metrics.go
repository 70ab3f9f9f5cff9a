package pipeline

import (
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	dto "github.com/prometheus/client_model/go"

	"ekmcd/internal/engine"
)

// metrics are one network's. Every fate of a reading has a counter.
type metrics struct {
	registry *prometheus.Registry
	status   atomic.Pointer[engine.Status] // at the end of the last turn

	messages, missed, written, rejected prometheus.Counter
	writeFailures, checkpointFailures   prometheus.Counter
	pending, checkpointed               prometheus.Gauge
	refused                             *prometheus.CounterVec
	unknown                             *prometheus.GaugeVec
	deadLetterFailures                  prometheus.Counter
}

func newMetrics(network, shard string) *metrics {
	m := &metrics{registry: prometheus.NewRegistry()}
	m.status.Store(new(engine.Status))
	add := promauto.With(m.registry)
	labels := prometheus.Labels{"network": network}
	if shard != "" {
		labels["shard"] = shard
	}
	opts := func(name, help string) prometheus.Opts {
		return prometheus.Opts{Namespace: "ekmcd", Name: name, Help: help, ConstLabels: labels}
	}
	counter := func(name, help string) prometheus.CounterOpts { return prometheus.CounterOpts(opts(name, help)) }
	gauge := func(name, help string) prometheus.GaugeOpts { return prometheus.GaugeOpts(opts(name, help)) }

	m.messages = add.NewCounter(counter("messages_total", "Messages taken from the stream."))
	m.missed = add.NewCounter(counter("messages_missed_total", "Messages that the stream dropped before they were read."))
	m.pending = add.NewGauge(gauge("messages_pending", "Messages waiting in the stream."))
	m.refused = add.NewCounterVec(counter("refused_total", "Messages and readings refused."), []string{"reason"})
	m.unknown = add.NewGaugeVec(gauge("unknown_sensor", "1 for each id that was refused because it is not in the list."), []string{"sensor"})
	m.deadLetterFailures = add.NewCounter(counter("dead_letter_failures_total", "Dead letters that could not be sent."))
	m.written = add.NewCounter(counter("points_written_total", "Points that storage took."))
	m.rejected = add.NewCounter(counter("points_rejected_total", "Points that storage rejected for good."))
	m.writeFailures = add.NewCounter(counter("write_failures_total", "Writes that failed and will be tried again."))
	m.checkpointed = add.NewGauge(gauge("checkpoint_timestamp_seconds", "When the last checkpoint was saved."))
	m.checkpointFailures = add.NewCounter(counter("checkpoint_failures_total", "Checkpoints that could not be saved."))

	s := m.status.Load
	add.NewCounterFunc(counter("readings_accepted_total", "Readings admitted."), func() float64 { return float64(s().Accepted) })
	add.NewCounterFunc(counter("readings_repeated_total", "Readings that replaced one of the same instant."), func() float64 { return float64(s().Repeated) })
	add.NewCounterFunc(counter("readings_late_total", "Readings that came after their step closed."), func() float64 { return float64(s().Late) })
	add.NewCounterFunc(counter("points_measured_total", "Measured points made."), func() float64 { return float64(s().Measured) })
	add.NewCounterFunc(counter("points_estimated_total", "Estimates made."), func() float64 { return float64(s().Estimated) })
	add.NewCounterFunc(counter("fits_total", "Models fitted."), func() float64 { return float64(s().Fits) })
	add.NewCounterFunc(counter("models_replaced_total", "Fits that replaced the model in service."), func() float64 { return float64(s().Replaced) })
	add.NewCounterFunc(counter("models_kept_total", "Fits that lost to the model in service."), func() float64 { return float64(s().Kept) })
	add.NewGaugeFunc(gauge("sensors", "Sensors in the list."), func() float64 { return float64(s().Sensors) })
	add.NewGaugeFunc(gauge("sensors_dark", "Sensors without a reading."), func() float64 { return float64(s().Dark) })
	add.NewGaugeFunc(gauge("sensors_suspect", "Sensors at odds with their neighbours."), func() float64 { return float64(s().Suspect) })
	add.NewGaugeFunc(gauge("models", "Models in service."), func() float64 { return float64(s().Models) })
	add.NewGaugeFunc(gauge("fits_pending", "Fits that have yet to take effect."), func() float64 { return float64(s().PendingFits) })
	add.NewGaugeFunc(gauge("step_timestamp_seconds", "Start of the newest closed step."), func() float64 { return float64(max(s().Step.Unix(), 0)) })
	return m
}

func (m *metrics) observe(s engine.Status, pending uint64) {
	m.status.Store(&s)
	m.pending.Set(float64(pending))
}

// gatherers are the metrics of the process and of every network that it serves.
func (d *daemon) gatherers() prometheus.Gatherer {
	process := prometheus.NewRegistry()
	process.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return prometheus.GathererFunc(func() ([]*dto.MetricFamily, error) {
		all := prometheus.Gatherers{process}
		for _, n := range d.served() {
			all = append(all, n.metrics.registry)
		}
		return all.Gather()
	})
}
