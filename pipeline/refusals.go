package pipeline

import (
	"fmt"
	"time"

	"ekmcd/internal/engine"
	"ekmcd/window"
)

// Every refusal is counted, but a broken feed must flood neither the log nor the memory.
const (
	logReasonEvery = time.Minute
	maxUnknownIDs  = 1000
)

// A refusalLog remembers what has been logged.
type refusalLog struct {
	reasons map[string]time.Time
	unknown map[string]bool
}

// refuse counts a refusal, and logs an example of its reason now and then.
func (n *network) refuse(reason, subject, detail string) {
	n.metrics.refused.WithLabelValues(reason).Inc()
	if time.Since(n.logged.reasons[reason]) >= logReasonEvery {
		n.logged.reasons[reason] = time.Now()
		n.log.Warn("refused", "reason", reason, "subject", subject, "detail", detail)
	}
}

// refuseReading is refuse for the engine's reasons. It logs each unknown sensor once.
func (n *network) refuseReading(reason window.Refusal, subject string, r engine.Reading) {
	id := fmt.Sprintf("%.100s", r.Sensor)
	if reason != window.ErrUnknownSensor {
		n.refuse(string(reason), subject, fmt.Sprintf("sensor %s read %g at %s", id, r.Value, r.Time.Format(time.RFC3339)))
		return
	}
	n.metrics.refused.WithLabelValues(string(reason)).Inc()
	if !n.logged.unknown[id] && len(n.logged.unknown) < maxUnknownIDs {
		n.logged.unknown[id] = true
		n.log.Warn("a sensor is not in the network's list; its readings are refused", "sensor", id, "subject", subject)
	}
}
