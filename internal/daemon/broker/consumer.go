package broker

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"github.com/nats-io/nats-server/v2/server"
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

// consumers are those of one reader: one, or several that divide a shard's subjects. They report as if they were one.
type consumers []jetstream.Consumer

// CachedInfo returns their state when last told.
func (group consumers) CachedInfo() *jetstream.ConsumerInfo {
	sum := *group[0].CachedInfo()
	for _, c := range group[1:] {
		addInfo(&sum, c.CachedInfo())
	}
	return &sum
}

// Info asks for their state.
func (group consumers) Info(ctx context.Context) (*jetstream.ConsumerInfo, error) {
	for _, c := range group {
		if _, err := c.Info(ctx); err != nil {
			return nil, err
		}
	}
	return group.CachedInfo(), nil
}

// addInfo adds a consumer's counts to sum, which keeps the earlier time.
func addInfo(sum, info *jetstream.ConsumerInfo) {
	sum.NumPending += info.NumPending
	sum.Delivered.Consumer += info.Delivered.Consumer
	if info.TimeStamp.Before(sum.TimeStamp) {
		sum.TimeStamp = info.TimeStamp
	}
}

// createConsumers gives the reader consumers that are sent at least the messages that it needs.
func (r *Reader) createConsumers(ctx context.Context, c jetstream.ConsumerConfig) error {
	c.AckPolicy, c.MemoryStorage, c.Replicas, c.InactiveThreshold = jetstream.AckNonePolicy, true, 1, consumerExpiry
	c.Description = "ekmcd"
	r.NotNarrowed = ""
	groups := r.filterGroups(ctx)
	err := r.tryConsumers(ctx, c, groups)
	if len(groups) > 1 && hasCode(err, server.JSMaximumConsumersLimitErr) {
		groups = r.readEverything(tooFewConsumers)
		err = r.tryConsumers(ctx, c, groups)
	}
	if !errors.Is(err, jetstream.ErrConsumerMultipleFilterSubjectsNotSupported) {
		return err
	}
	// NATS 2.9 takes one filter. The version of the connected server says nothing, since it may be a leaf node.
	filters := slices.Concat(groups...)
	if len(filters) > 1 && r.narrowed != nil {
		filters = slices.Concat(r.readEverything("this NATS server takes only one subject for a consumer")...)
	}
	if len(filters) == 1 {
		c.FilterSubject = filters[0]
	}
	return r.tryConsumers(ctx, c, [][]string{nil})
}

// tryConsumers makes one for each group of filters, and leaves none behind if it fails.
// The server can make one though the client reports an error.
func (r *Reader) tryConsumers(ctx context.Context, c jetstream.ConsumerConfig, groups [][]string) error {
	r.deleteConsumers(ctx)
	r.consumer, r.undeleted = nil, nil
	for _, filters := range groups {
		c.Name, c.FilterSubjects = "ekmcd-"+rand.Text(), filters
		r.undeleted = append(r.undeleted, consumerName{r.stream.CachedInfo().Config.Name, c.Name})
		consumer, err := r.stream.CreateConsumer(ctx, c)
		if err != nil {
			r.deleteConsumers(ctx)
			return err
		}
		r.consumer, r.created = append(r.consumer, consumer), time.Now()
	}
	return nil
}

type consumerName struct{ stream, name string }

// deleteConsumers deletes the last consumers that the reader asked for. If that fails, it is tried
// again before the next are made, and otherwise they expire.
func (r *Reader) deleteConsumers(ctx context.Context) {
	if len(r.undeleted) == 0 || r.broker.Err() != nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), deleteWait)
	defer cancel()
	r.undeleted = slices.DeleteFunc(r.undeleted, func(c consumerName) bool {
		err := r.broker.js.DeleteConsumer(ctx, c.stream, c.name)
		return err == nil || errors.Is(err, jetstream.ErrConsumerNotFound)
	})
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
