// Package payload turns messages into readings.
package payload

import (
	"time"

	"ekmcd/internal/engine"
)

// A Format is a kind of payload.
type Format string

// The formats.
const (
	JSON   Format = "json"
	Influx Format = "influx"
	SenML  Format = "senml"
	Value  Format = "value"
)

// Options say how a network's messages are read. The zero value reads the default JSON payload.
type Options struct {
	Format Format
	Zone   *time.Location
}

// A Reason is a short, stable name for why something was refused. It suits a metric's label.
type Reason string

// A Refusal is a message, or a part of one, that gave no reading.
type Refusal struct {
	Reason Reason
	Detail string
}

// A Decoder reads one network's messages. It is safe for concurrent use.
type Decoder struct{ options Options }

// NewDecoder returns a decoder.
func NewDecoder(o Options) *Decoder { return &Decoder{o} }

// Decode returns the readings in a message.
func (d *Decoder) Decode(subject string, data []byte, stored time.Time) ([]engine.Reading, []Refusal) {
	return nil, []Refusal{{"unsupported", string(d.options.Format)}}
}
