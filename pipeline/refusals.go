package pipeline

import (
	"fmt"
	"strings"
	"time"

	"ekmcd/internal/sensor"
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

// due reports whether it is time to log a reason again, and takes it that the caller will.
func (l refusalLog) due(reason string) bool {
	if time.Since(l.reasons[reason]) < logReasonEvery {
		return false
	}
	l.reasons[reason] = time.Now()
	return true
}

func (n *network) countRefusal(reason, detail string) {
	n.metrics.refused.WithLabelValues(reason).Inc()
	n.board.Refuse(reason)
	n.letter.Add(reason, detail)
}

// refuse counts a refusal, and logs an example of its reason now and then.
func (n *network) refuse(reason, sensor, subject, detail string) {
	if !n.answersFor(sensor, subject) {
		return
	}
	n.countRefusal(reason, detail)
	if n.logged.due(reason) {
		n.log.Warn("refused", "reason", reason, "subject", subject, "detail", detail)
	}
}

// refuseReading is refuse for the engine's reasons. It logs each unknown sensor once, and lists it in the metrics and the status.
func (n *network) refuseReading(reason window.Refusal, subject string, r sensor.Reading) {
	if !n.answersFor(r.Sensor, subject) { // which is also how a shard passes over the others' sensors
		return
	}
	id := strings.ToValidUTF8(fmt.Sprintf("%.100s", r.Sensor), "?")
	detail := fmt.Sprintf("sensor %q read %g at %s", id, r.Value, r.Time.Format(time.RFC3339))
	if reason != window.ErrUnknownSensor {
		n.refuse(string(reason), r.Sensor, subject, detail)
		return
	}
	n.countRefusal(string(reason), detail)
	if !n.logged.unknown[id] && len(n.logged.unknown) < maxUnknownIDs {
		n.logged.unknown[id] = true
		n.board.ListUnknown(id)
		n.metrics.unknown.WithLabelValues(id).Set(1)
		n.log.Warn("a sensor is not in the network's list; its readings are refused", "sensor", id, "subject", subject)
	}
}
