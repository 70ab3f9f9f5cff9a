package broker

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	// consumerExpiry is when the server deletes the consumer of a daemon that was killed.
	consumerExpiry = 5 * time.Minute
	// maxClockAge is how long a server's clock is followed by ours. Clocks that differ by 100 parts per
	// million drift apart by 0.4 s in that time, which is well within clockMargin.
	maxClockAge = time.Hour
	// deleteWait limits the deletion of a consumer. It is short, since it delays a stop and the consumer expires anyway.
	deleteWait = time.Second
)

// createConsumer gives the reader a consumer that is sent at least the messages that match the filters.
func (r *Reader) createConsumer(ctx context.Context, c jetstream.ConsumerConfig, filters []string) error {
	c.AckPolicy, c.MemoryStorage, c.Replicas, c.InactiveThreshold = jetstream.AckNonePolicy, true, 1, consumerExpiry
	c.Description, c.FilterSubjects = "ekmcd", filters
	err := r.tryConsumer(ctx, c)
	if !errors.Is(err, jetstream.ErrConsumerMultipleFilterSubjectsNotSupported) {
		return err
	}
	// NATS 2.9 takes one filter. The version of the connected server says nothing, since it may be a leaf node.
	c.FilterSubjects = nil
	if len(filters) > 1 {
		filters = r.selection.filters() // not narrowed
	}
	if len(filters) == 1 {
		c.FilterSubject = filters[0]
	}
	return r.tryConsumer(ctx, c)
}

// tryConsumer leaves no consumer behind if it fails. The server can make one though the client reports an error.
func (r *Reader) tryConsumer(ctx context.Context, c jetstream.ConsumerConfig) (err error) {
	r.deleteConsumer(ctx)
	c.Name = "ekmcd-" + rand.Text()
	r.undeleted = consumerName{r.stream.CachedInfo().Config.Name, c.Name}
	r.consumer, err = r.stream.CreateConsumer(ctx, c)
	r.created = time.Now()
	if err != nil {
		r.deleteConsumer(ctx)
	}
	return err
}

type consumerName struct{ stream, name string }

// deleteConsumer deletes the last consumer that the reader asked for. If that fails, it is tried
// again before the next is made, and otherwise the consumer expires.
func (r *Reader) deleteConsumer(ctx context.Context) {
	if r.undeleted.name == "" || r.broker.Err() != nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), deleteWait)
	defer cancel()
	err := r.broker.js.DeleteConsumer(ctx, r.undeleted.stream, r.undeleted.name)
	if err == nil || errors.Is(err, jetstream.ErrConsumerNotFound) {
		r.undeleted = consumerName{}
	}
}

// serverTime returns a time that the server's clock had reached when it answered a request made at asked.
// NATS 2.9 does not stamp its answers, so there it is counted from the consumer's creation.
func (r *Reader) serverTime(answer *jetstream.ConsumerInfo, asked time.Time) time.Time {
	if !answer.TimeStamp.IsZero() {
		return answer.TimeStamp
	}
	age := asked.Sub(r.created)
	if age > maxClockAge {
		r.Err = ErrUnsubscribed // a new consumer tells the server's time again
	}
	return answer.Created.Add(min(age, maxClockAge))
}
