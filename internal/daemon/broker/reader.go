package broker

import (
	"context"
	"errors"
	"iter"
	"log/slog"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	// How much is fetched ahead: enough to keep the loop busy, with a limit on the memory.
	prefetchMessages = 4096
	prefetchBytes    = 32 << 20

	// optionalAnswerWait limits a request that can be done without. A user who may not make it gets no answer.
	optionalAnswerWait = 2 * time.Second
	// pollEvery is how often an idle reader asks the server what it is missing.
	pollEvery = time.Second
	// maxStalledPolls is how many polls in a row may find messages that do not arrive.
	maxStalledPolls = 3
	// clockMargin allows for a message that has its stored time but is not yet counted as pending.
	clockMargin = 2 * time.Second
)

// ErrUnsubscribed is the Err of a reader that is new or closed.
var ErrUnsubscribed = errors.New("not subscribed")

var (
	errLost             = errors.New("messages were lost on their way from the server")
	errTransformChanged = errors.New("the stream's subject transform has changed")
)

// A Message is a message of a stream.
type Message struct {
	Subject string
	Data    []byte
	Stored  time.Time
}

// A Position names the last message read. The zero value is the start of a stream.
type Position struct {
	Created  time.Time // of the stream, which tells it from another of its name
	Sequence uint64
	Stored   time.Time
	// Passed is how far the stream has been accounted for, other subjects and losses included.
	Passed uint64
}

// A Reader yields the messages on some subjects, each once and in the stream's order.
//
// It acknowledges nothing, and the server remembers nothing of it: the Position is all there is.
// On any trouble it stops and sets Err, and Subscribe goes on from the Position.
type Reader struct {
	Position Position
	Pending  uint64 // messages in the stream after Position, when last told
	Err      error
	// NotNarrowed says why the subscription reads more subjects than Narrow asked for. It is empty if it does not.
	NotNarrowed string
	// Missed is told how many messages the stream dropped unread; none if it was recreated, and that is unknown.
	Missed func(messages uint64)

	broker   *Broker
	subjects []string
	narrowed [][]string // the filters of each consumer instead, if not nil
	log      *slog.Logger

	stream    jetstream.Stream
	selection selection // from the stream; a consumer can be sent more than that
	consumer  consumers
	created   time.Time // the consumer, by our clock
	undeleted []consumerName
	messages  *merge
	received  uint64    // from this consumer
	heard     time.Time // the last message or poll, by our clock
	stalls    int
	gaps      []gap // not yet checked
}

// NewReader returns a reader that has yet to subscribe.
func (b *Broker) NewReader(subjects []string, from Position, log *slog.Logger) *Reader {
	return &Reader{Position: from, Err: ErrUnsubscribed, Missed: func(uint64) {}, broker: b, subjects: distinct(subjects), log: log}
}

// SetSubjects has the reader go on from its Position with these subjects. If they are others, that takes a new subscription.
func (r *Reader) SetSubjects(ctx context.Context, subjects []string) {
	if next := distinct(subjects); !slices.Equal(next, r.subjects) {
		r.Close(ctx)
		r.subjects = next
	}
}

// Subscribe starts a new consumer after Position.
func (r *Reader) Subscribe(ctx context.Context) error {
	r.Close(ctx)
	stream, err := r.broker.Bind(ctx, r.subjects)
	if err != nil {
		return err
	}
	r.stream, r.selection = stream, selectFrom(stream.CachedInfo().Config, r.subjects)
	err = r.createConsumers(ctx, r.resume(ctx, stream.CachedInfo()))
	if err == nil {
		r.messages, err = r.broker.merge(r.consumer)
	}
	if err != nil {
		return err
	}
	r.Err, r.Pending, r.received, r.stalls = nil, r.consumer.CachedInfo().NumPending, 0, 0
	r.log.Info("subscribed", "stream", stream.CachedInfo().Config.Name, "after", r.Position.Sequence, "pending", r.Pending)
	return nil
}

// resume says where in the stream a consumer starts.
func (r *Reader) resume(ctx context.Context, stream *jetstream.StreamInfo) jetstream.ConsumerConfig {
	p := &r.Position
	first := max(stream.State.FirstSeq, 1)
	if !p.Created.Equal(stream.Created) || p.Sequence > stream.State.LastSeq || r.renumbered(ctx) {
		if !p.Stored.IsZero() {
			r.log.Warn("the stream was recreated or has lost its end; reading what it has stored since the last message", "since", p.Stored)
			r.Missed(0)
		}
		p.Created, p.Sequence, p.Passed, r.gaps = stream.Created, 0, first-1, nil
	}
	r.pass(first - 1)
	r.reportGaps(first)

	switch {
	case p.Sequence > 0:
		return jetstream.ConsumerConfig{DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: p.Sequence + 1}
	case !p.Stored.IsZero():
		return jetstream.ConsumerConfig{DeliverPolicy: jetstream.DeliverByStartTimePolicy, OptStartTime: new(p.Stored.Add(1))}
	}
	return jetstream.ConsumerConfig{DeliverPolicy: jetstream.DeliverAllPolicy}
}

// renumbered reports whether another message now has the Position's number, as when a power cut
// took the end of the stream and publishers have gone on since.
func (r *Reader) renumbered(ctx context.Context) bool {
	if r.Position.Sequence == 0 {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, optionalAnswerWait)
	defer cancel()
	m, err := r.stream.GetMsg(ctx, r.Position.Sequence)
	return err == nil && !m.Time.Equal(r.Position.Stored)
}

// For yields messages until the time is up or Err is set.
func (r *Reader) For(ctx context.Context, d time.Duration) iter.Seq[Message] {
	return func(yield func(Message) bool) {
		ctx, cancel := context.WithTimeout(ctx, d)
		defer cancel()
		for r.Err == nil {
			m, err := r.messages.next(ctx)
			if err != nil && errors.Is(err, ctx.Err()) {
				return
			}
			if err != nil {
				r.Err = err
				return
			}
			r.advance(m)
			if subject, ok := r.selection.subject(m.subject); ok && !yield(Message{subject, m.data, r.Position.Stored}) {
				return
			}
		}
	}
}

// advance moves Position to m.
func (r *Reader) advance(m delivery) {
	r.received++
	r.pass(m.sequence - 1)
	r.Position.Sequence, r.Position.Stored = m.sequence, m.stored
	r.Pending, r.heard, r.stalls = m.pending, time.Now(), 0
}

// CompleteBefore returns a stored time before which no message is still to come. For a reader that has
// caught up it follows the server's clock, so that this machine's cannot affect any result.
func (r *Reader) CompleteBefore(ctx context.Context) time.Time {
	defer r.checkGaps(ctx)
	if r.Err != nil || time.Since(r.heard) < pollEvery {
		return r.Position.Stored
	}
	r.heard = time.Now()
	last, info, err := r.poll(ctx)
	if err != nil {
		r.Err = err
		return r.Position.Stored
	}
	r.Pending = info.NumPending + info.Delivered.Consumer - r.received
	if r.Pending == 0 {
		r.stalls = 0
		r.pass(last)
		return r.serverTime(info, r.heard).Add(-clockMargin)
	}
	r.stalls++
	if r.stalls > maxStalledPolls {
		r.Err = errLost
	}
	return r.Position.Stored
}

// poll asks for the stream's last sequence number, and then for the consumer's state.
func (r *Reader) poll(ctx context.Context) (last uint64, consumer *jetstream.ConsumerInfo, err error) {
	if err := r.broker.Err(); err != nil {
		return 0, nil, err
	}
	stream, err := r.stream.Info(ctx)
	if err != nil {
		return 0, nil, err
	}
	if !slices.Equal(selectFrom(stream.Config, r.subjects).filters(), r.selection.filters()) {
		return 0, nil, errTransformChanged
	}
	consumer, err = r.consumer.Info(ctx)
	return stream.State.LastSeq, consumer, err
}

// Close ends the subscription, if there is one.
func (r *Reader) Close(ctx context.Context) {
	if r.messages != nil {
		r.messages.stop()
	}
	r.deleteConsumers(ctx)
	r.consumer, r.messages, r.Err = nil, nil, ErrUnsubscribed
}
