package pipeline

import (
	"fmt"
	"strings"
	"time"

	"ekmcd/internal/daemon/admin"
	"ekmcd/internal/daemon/broker"
	"ekmcd/internal/sensor"
	"ekmcd/window"
)

// refusals reports what is refused of one message: in the metrics, the status, the log and a dead letter.
type refusals struct {
	reporter *admin.Reporter
	reports  func(sensor, subject string) bool // see [share]
	message  broker.Message
	letter   broker.DeadLetter
}

func (r *refusals) add(reason, sensor, detail string) {
	if !r.reports(sensor, r.message.Subject) {
		return
	}
	r.reporter.CountRefusal(reason)
	r.letter.Add(reason, detail)
	if reason != string(window.ErrUnknownSensor) { // each of those is logged once instead
		r.reporter.WarnRarely(reason, "refused", "reason", reason, "subject", r.message.Subject, "detail", detail)
	}
}

// addReading is add for a reading that the engine has refused.
func (r *refusals) addReading(reason window.Refusal, reading sensor.Reading) {
	if !r.reports(reading.Sensor, r.message.Subject) { // which is also how a share skips the others' sensors
		return
	}
	id := strings.ToValidUTF8(fmt.Sprintf("%.100s", reading.Sensor), "?")
	r.add(string(reason), reading.Sensor, fmt.Sprintf("sensor %q read %g at %s", id, reading.Value, reading.Time.Format(time.RFC3339)))
	if reason == window.ErrUnknownSensor {
		r.reporter.ListUnknown(id, r.message.Subject)
	}
}

// sendDeadLetter passes the message on, if any of it was refused. A failure stops nothing.
func (r *refusals) sendDeadLetter(b *broker.Broker, sequence uint64) {
	if err := b.SendDeadLetter(r.reporter.Name, r.message, sequence, r.letter); err != nil {
		r.reporter.DeadLetterFailures.Inc()
		r.reporter.WarnRarely("dead letter", "a dead letter was not sent", "sequence", sequence, "error", err)
	}
}
