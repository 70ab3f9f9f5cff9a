package broker

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"ekmcd/internal/daemon/retry"
	"ekmcd/internal/input/payload"
	"ekmcd/internal/sensor"
)

const (
	maxUnacknowledged = 1024             // messages on their way; below the client's own limit of 4,000
	ackTimeout        = 30 * time.Second // so that a server that has gone is reported
)

// asToken makes an id one token of a subject. A dot is written as NATS writes one from MQTT.
var asToken = strings.NewReplacer(".", "//", " ", "%20", "*", "%2A", ">", "%3E")

// encode returns a reading's message in the default JSON payload, with its value under a key of the caller's.
// The sensor's id takes the place of each wildcard in the subject.
func encode(subject, valueKey string, r sensor.Reading) (Message, error) {
	tokens := strings.Split(subject, ".")
	for i, token := range tokens {
		if token == "*" || token == ">" {
			tokens[i] = asToken.Replace(r.Sensor)
		}
	}
	data, err := json.Marshal(struct {
		Sensor string    `json:"sensor"`
		Time   time.Time `json:"time"`
	}{r.Sensor, r.Time.UTC()})
	value, errValue := json.Marshal(map[string]float64{valueKey: r.Value})
	if err := cmp.Or(err, errValue); err != nil {
		return Message{}, err
	}
	data[len(data)-1] = ',' // the two objects become one
	return Message{Subject: strings.Join(tokens, "."), Data: append(data, value[1:]...)}, nil
}

// Understands reports whether a decoder reads what PublishAs sends for a sensor, given the decoder's value path.
func Understands(d *payload.Decoder, subject, id string) bool {
	sent := sensor.Reading{Sensor: id, Time: time.Unix(1e9, 0), Value: 1}
	m, _ := encode(subject, d.ValuePath(), sent) // the value is finite
	got, _ := d.Unchecked().Decode(m.Subject, m.Data, time.Now())
	return len(got) == 1 && got[0].Sensor == sent.Sensor && got[0].Time.Equal(sent.Time)
}

// Publish sends readings that are in time order, and returns how many a stream acknowledged.
// Event time passes speed times as fast as real time; at speed 0 nothing waits.
func (b *Broker) Publish(ctx context.Context, subject string, readings iter.Seq[sensor.Reading], speed float64) (int, error) {
	return b.PublishAs(ctx, subject, "value", readings, speed)
}

// PublishAs is [Broker.Publish] with another key for the value.
func (b *Broker) PublishAs(ctx context.Context, subject, valueKey string, readings iter.Seq[sensor.Reading], speed float64) (int, error) {
	var sent acks
	var first, began time.Time
	for r := range readings {
		if began.IsZero() {
			first, began = r.Time, time.Now()
		}
		m, err := encode(subject, valueKey, r)
		if err == nil && speed > 0 {
			err = sent.pause(ctx, began.Add(time.Duration(float64(r.Time.Sub(first))/speed)))
		}
		if err != nil {
			return sent.acknowledged, err
		}
		// A retry would put the message after later ones.
		ack, err := b.js.PublishAsync(m.Subject, m.Data, jetstream.WithRetryAttempts(0))
		if err == nil {
			sent.awaited = append(sent.awaited, ack)
			err = sent.await(ctx, maxUnacknowledged)
		}
		if err != nil {
			return sent.acknowledged, err
		}
	}
	err := sent.await(ctx, 0)
	return sent.acknowledged, err
}

// acks follow the acknowledgements of published messages.
type acks struct {
	awaited      []jetstream.PubAckFuture
	acknowledged int
}

// await waits until at most left acknowledgements are outstanding.
func (r *acks) await(ctx context.Context, left int) error {
	for ; len(r.awaited) > left; r.awaited = r.awaited[1:] {
		select {
		case <-r.awaited[0].Ok():
			r.acknowledged++
		case err := <-r.awaited[0].Err():
			if errors.Is(err, jetstream.ErrNoStreamResponse) {
				return fmt.Errorf("no stream holds %s; start ekmcd run first, or check the subject", r.awaited[0].Msg().Subject)
			}
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// pause waits for a time, unless it has passed. It awaits every acknowledgement first, so that a slow replay fails early.
func (r *acks) pause(ctx context.Context, until time.Time) error {
	if time.Until(until) <= 0 {
		return nil
	}
	if err := r.await(ctx, 0); err != nil {
		return err
	}
	retry.Sleep(ctx, time.Until(until))
	return ctx.Err()
}
