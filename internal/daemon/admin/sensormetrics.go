package admin

import (
	"slices"

	"github.com/prometheus/client_golang/prometheus"

	"ekmcd/internal/daemon/status"
	"ekmcd/internal/engine"
	"ekmcd/window"
)

// maxNamedSensors bounds the series of dark sensors that a network adds to Prometheus, and those of suspect ones.
// The rule EkmcdManySensorsDark in prometheus/alerts.yml has the same number. /status has every sensor.
const maxNamedSensors = 250

var (
	byStateMetric = prometheus.NewDesc("ekmcd_sensors_by_state", "Sensors in each state.", []string{"state"}, nil)
	darkMetric    = prometheus.NewDesc("ekmcd_sensor_dark_steps", "For how many steps a dark sensor has had no reading.", []string{"sensor"}, nil)
	suspectMetric = prometheus.NewDesc("ekmcd_sensor_suspect", "1 for each sensor that is at odds with its neighbours.", []string{"sensor"}, nil)
)

// sensorMetrics names the sensors that need attention, as the tracker has them when they are scraped.
type sensorMetrics struct {
	tracker *status.Tracker
	grid    window.Grid
}

// Describe implements [prometheus.Collector].
func (sensorMetrics) Describe(to chan<- *prometheus.Desc) {
	to <- byStateMetric
	to <- darkMetric
	to <- suspectMetric
}

// Collect prefers the sensors that have been dark for longest, so that a new gap does not end an old one's alert.
func (m sensorMetrics) Collect(to chan<- prometheus.Metric) {
	n := m.tracker.Network()
	// The alert rules compare these three, so they are served even without a sensor.
	counts := map[engine.State]int{engine.Reporting: 0, engine.Dark: 0, engine.Suspect: 0}
	var dark, suspect []*engine.SensorStatus
	for i := range n.Sensors {
		s := &n.Sensors[i]
		counts[s.State]++
		if s.State == engine.Dark {
			dark = append(dark, s)
		}
		if s.State == engine.Suspect {
			suspect = append(suspect, s)
		}
	}
	for state, count := range counts {
		to <- prometheus.MustNewConstMetric(byStateMetric, prometheus.GaugeValue, float64(count), string(state))
	}
	slices.SortStableFunc(dark, func(a, b *engine.SensorStatus) int { return a.DarkSince.Compare(b.DarkSince) })
	for _, s := range dark[:min(len(dark), maxNamedSensors)] {
		to <- prometheus.MustNewConstMetric(darkMetric, prometheus.GaugeValue, float64(m.grid.Index(n.Step)-m.grid.Index(s.DarkSince)+1), s.ID)
	}
	for _, s := range suspect[:min(len(suspect), maxNamedSensors)] {
		to <- prometheus.MustNewConstMetric(suspectMetric, prometheus.GaugeValue, 1, s.ID)
	}
}
