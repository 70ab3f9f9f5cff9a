package admin

import (
	"cmp"
	"slices"

	"github.com/prometheus/client_golang/prometheus"

	"ekmcd/internal/audit"
	"ekmcd/internal/daemon/status"
	"ekmcd/internal/engine"
)

// maxAuditedSensors bounds the series that a network adds to Prometheus. /status and InfluxDB have every sensor.
const maxAuditedSensors = 250

// auditMetrics exports the audit's figures as the tracker has them when they are scraped.
type auditMetrics struct {
	tracker                     *status.Tracker
	network, sensor             figureMetrics
	correctedLevel, storedError *prometheus.Desc
}

// figureMetrics describe one set of [audit.Figures].
type figureMetrics struct{ outcomes, err, bias, idwError, coverage *prometheus.Desc }

func newAuditMetrics(tracker *status.Tracker) *auditMetrics {
	describe := func(prefix string, labels ...string) figureMetrics {
		named := func(name, help string) *prometheus.Desc { return prometheus.NewDesc(prefix+name, help, labels, nil) }
		return figureMetrics{
			outcomes: named("outcomes_total", "Estimates that the audit has compared with readings."),
			err:      named("error", "Their recent mean absolute error."),
			bias:     named("bias", "Their recent mean error, above 0 if they are too high."),
			idwError: named("idw_error", "The mean absolute error of inverse distance weighting on the same readings."),
			coverage: named("coverage", "The recent share of those readings that the intervals held."),
		}
	}
	return &auditMetrics{
		tracker: tracker,
		network: describe("ekmcd_audit_", "source", "age"),
		sensor:  describe("ekmcd_sensor_audit_", "source", "age", "sensor"),
		correctedLevel: prometheus.NewDesc("ekmcd_audit_corrected_level",
			"The level that intervals are made for, so that they hold interval_level.", []string{"age"}, nil),
		storedError: prometheus.NewDesc("ekmcd_audit_stored_error",
			"The mean absolute error that the trials imply for the recent live estimates that were stored.", []string{"age"}, nil),
	}
}

// Describe sends nothing, which tells the registry that the series come and go.
func (*auditMetrics) Describe(chan<- *prometheus.Desc) {}

// Collect sends the network's figures, and those of the sensors with the largest errors.
func (m *auditMetrics) Collect(to chan<- prometheus.Metric) {
	n := m.tracker.Network()
	for _, f := range n.Audit {
		m.network.collect(to, f, string(f.Source), f.Age)
		if f.Source == audit.Trials {
			to <- prometheus.MustNewConstMetric(m.correctedLevel, prometheus.GaugeValue, f.CorrectedLevel, f.Age)
		}
		if f.StoredError > 0 {
			to <- prometheus.MustNewConstMetric(m.storedError, prometheus.GaugeValue, f.StoredError, f.Age)
		}
	}
	var audited []*engine.SensorStatus
	for i := range n.Sensors {
		if s := &n.Sensors[i]; len(s.Audit) > 0 {
			audited = append(audited, s)
		}
	}
	oldestError := func(s *engine.SensorStatus) float64 { return s.Audit[len(s.Audit)-1].Error }
	slices.SortStableFunc(audited, func(a, b *engine.SensorStatus) int { return cmp.Compare(oldestError(b), oldestError(a)) })
	for _, s := range audited[:min(len(audited), maxAuditedSensors)] {
		for _, f := range s.Audit {
			m.sensor.collect(to, f, string(f.Source), f.Age, s.ID)
		}
	}
}

func (m figureMetrics) collect(to chan<- prometheus.Metric, f audit.Figures, labels ...string) {
	to <- prometheus.MustNewConstMetric(m.outcomes, prometheus.CounterValue, float64(f.Outcomes), labels...)
	to <- prometheus.MustNewConstMetric(m.err, prometheus.GaugeValue, f.Error, labels...)
	to <- prometheus.MustNewConstMetric(m.bias, prometheus.GaugeValue, f.Bias, labels...)
	to <- prometheus.MustNewConstMetric(m.idwError, prometheus.GaugeValue, f.IDWError, labels...)
	to <- prometheus.MustNewConstMetric(m.coverage, prometheus.GaugeValue, f.Coverage, labels...)
}
