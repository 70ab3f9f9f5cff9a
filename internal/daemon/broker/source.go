package broker

import (
	"context"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// A delivery is a message as a consumer sent it.
type delivery struct {
	subject  string
	data     []byte
	stored   time.Time
	sequence uint64 // in the stream
	number   uint64 // among those sent, from 1
	pending  uint64 // how many follow it
}

// A source gives the messages of a reader's consumers, in the stream's order.
type source interface {
	next(ctx context.Context) (delivery, error)
	stop()
}

// fetch starts to fetch the consumers' messages.
func (b *Broker) fetch(group consumers) (source, error) {
	if len(group) > 1 {
		return b.merge(group)
	}
	messages, err := group[0].Messages(jetstream.PullMaxMessagesWithBytesLimit(prefetchMessages, prefetchBytes))
	if err != nil {
		return nil, err
	}
	return single{messages}, nil
}

// single is the [source] for one consumer.
type single struct{ messages jetstream.MessagesContext }

func (s single) next(ctx context.Context) (delivery, error) {
	m, err := s.messages.Next(jetstream.NextContext(ctx))
	if err != nil {
		return delivery{}, err
	}
	meta, err := m.Metadata()
	if err != nil {
		return delivery{}, err
	}
	return delivery{m.Subject(), m.Data(), meta.Timestamp, meta.Sequence.Stream, meta.Sequence.Consumer, meta.NumPending}, nil
}

func (s single) stop() { s.messages.Stop() }
