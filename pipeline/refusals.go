package pipeline

import (
	"fmt"
	"io"
	"strings"
	"time"

	"ekmcd/internal/daemon/admin"
	"ekmcd/internal/daemon/broker"
	"ekmcd/internal/daemon/status"
	"ekmcd/internal/sensor"
	"ekmcd/internal/stateformat"
	"ekmcd/storage"
	"ekmcd/window"
)

// refusalsPartName names the part of a checkpoint that holds the refusals up to its place in the stream.
const refusalsPartName = "refusals"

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
	r.reporter.CountRefusal(reason, status.Refusal{Time: r.message.Stored.UTC(), Subject: r.message.Subject, Detail: detail})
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
	id := shownID(reading.Sensor)
	r.add(string(reason), reading.Sensor, fmt.Sprintf("sensor %s read %g at %s", status.Quoted(id), reading.Value, reading.Time.Format(time.RFC3339)))
	if reason == window.ErrUnknownSensor {
		r.reporter.ListUnknown(id, r.message.Subject, r.message.Stored)
	}
}

// sendDeadLetter passes the message on, if any of it was refused. A failure stops nothing.
func (r *refusals) sendDeadLetter(b *broker.Broker, sequence uint64) {
	if err := b.SendDeadLetter(r.reporter.Name, r.message, sequence, r.letter); err != nil {
		r.reporter.DeadLetterFailures.Inc()
		r.reporter.WarnRarely("dead letter", "a dead letter was not sent", "sequence", sequence, "error", err)
	}
}

// shownID returns an id from a message, short and valid enough for the status and the metrics.
func shownID(id string) string { return strings.ToValidUTF8(fmt.Sprintf("%.100s", id), "?") }

// listedIDs returns those of the whole network, as they would be shown.
func (n *network) listedIDs() map[string]bool {
	ids := map[string]bool{}
	for _, s := range n.config.Load().Sensors {
		ids[shownID(s.ID)] = true
	}
	return ids
}

func (n *network) refusalsPart() storage.Part {
	saved := n.Status.SaveRefusals()
	return storage.Part{Name: refusalsPartName, Write: func(w io.Writer) error { return stateformat.Write(w, saved) }}
}

// restoreRefusals goes back to what a checkpoint had counted, since the messages after it are read again.
func (n *network) restoreRefusals(saved stateformat.RefusalsV1) {
	n.Status.RestoreRefusals(saved)
	n.ForgetUnknown(n.listedIDs())
}
