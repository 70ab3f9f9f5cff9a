package broker

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	"ekmcd/internal/incomplete"
	"ekmcd/storage"

	"github.com/nats-io/nats.go"
)

// A DeadLetter sums up why parts of one message were refused. In the zero value, none was.
type DeadLetter struct {
	Refused int

	reasons []string // distinct
	detail  string   // of the first refusal
}

// Add notes a refusal. Its detail is one line.
func (l *DeadLetter) Add(reason, detail string) {
	l.Refused, l.detail = l.Refused+1, cmp.Or(l.detail, detail)
	if !slices.Contains(l.reasons, reason) {
		l.reasons = append(l.reasons, reason)
	}
}

// SendDeadLetter publishes a message's data on the dead-letter subject, if there is one and anything was refused.
// It awaits no answer. A replay gives it the same id, so that a stream can drop the repeat.
func (b *Broker) SendDeadLetter(network string, m Message, sequence uint64, l DeadLetter) error {
	if b.config.DeadLetter == "" || l.Refused == 0 {
		return nil
	}
	return b.conn.PublishMsg(&nats.Msg{Subject: b.config.DeadLetter, Data: m.Data, Header: nats.Header{
		nats.MsgIdHdr:    {fmt.Sprintf("%s:%d:%d", network, sequence, m.Stored.UnixNano())},
		"Ekmcd-Network":  {network},
		"Ekmcd-Subject":  {m.Subject},
		"Ekmcd-Sequence": {strconv.FormatUint(sequence, 10)},
		"Ekmcd-Stored":   {m.Stored.UTC().Format(time.RFC3339Nano)},
		"Ekmcd-Refused":  {strconv.Itoa(l.Refused)},
		"Ekmcd-Reason":   l.reasons,
		"Ekmcd-Detail":   {l.detail},
	}})
}

type estimate struct {
	Network  string    `json:"network"`
	Sensor   string    `json:"sensor"`
	Time     time.Time `json:"time"`
	Value    float64   `json:"value"`
	Lower    float64   `json:"lower"`
	Upper    float64   `json:"upper"`
	Method   string    `json:"method"`
	Levels   []float64 `json:"levels,omitempty"`
	Excluded bool      `json:"excluded,omitempty"`
}

// SendEstimates publishes each of the points that is one, and awaits no answer.
func (b *Broker) SendEstimates(subject string, points []storage.Point) error {
	for _, p := range points {
		if !p.Imputed || p.Method == incomplete.RawMethod {
			continue
		}
		data, err := json.Marshal(estimate{p.Measurement, p.Sensor, p.Time, p.Value, p.Lower, p.Upper, p.Method, p.Levels, p.Excluded})
		if err == nil {
			err = b.conn.Publish(subject, data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
