package broker

import (
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"ekmcd/internal/dev/testserver"
)

func TestOnlyUnreadMessagesAreMissed(t *testing.T) {
	b := open(t, at(testserver.StartNATS(t).URL))
	stream, err := b.Bind(t.Context(), []string{"mine", "other"})
	check(t, err)
	var read, missed uint64
	r := b.NewReader([]string{"mine"}, Position{}, quiet)
	r.Missed = func(messages uint64) { missed += messages }
	send := func(subject string, messages int) {
		for range messages {
			_, err := b.js.PublishAsync(subject, nil)
			check(t, err)
		}
		<-b.js.PublishAsyncComplete()
	}
	catchUp := func() {
		testserver.Eventually(t, "the reader has caught up", func() bool {
			if r.Err != nil {
				check(t, r.Subscribe(t.Context()))
			}
			for range r.For(t.Context(), 50*time.Millisecond) {
				read++
			}
			r.heard = time.Time{}
			r.CompleteBefore(t.Context())
			return r.Err == nil && r.Pending == 0
		})
	}

	send("other", 3)
	send("mine", 2)
	send("other", 3)
	catchUp()
	r.Close(t.Context())
	check(t, stream.Purge(t.Context()))
	catchUp()
	if read != 2 || missed != 0 {
		t.Fatalf("read %d and missed %d, though only another subject's messages were unread", read, missed)
	}

	// The reader is subscribed, and too slow for the stream.
	const backlog = prefetchMessages + 500
	send("mine", backlog/2)
	send("mine", backlog/2)
	check(t, stream.Purge(t.Context()))
	send("mine", 1)
	catchUp()
	if read+missed != 2+backlog+1 || missed < 500 {
		t.Errorf("read %d and missed %d of %d", read, missed, 2+backlog+1)
	}
}

// After a power cut, the stream gives new messages the numbers of those that it had not synced.
func TestReusedSequenceNumbersAreRead(t *testing.T) {
	b := open(t, at(testserver.StartNATS(t).URL))
	stream, err := b.Bind(t.Context(), []string{"a"})
	check(t, err)
	created := stream.CachedInfo().Created
	for range 3 {
		_, err := b.js.Publish(t.Context(), "a", nil)
		check(t, err)
	}
	r := b.NewReader([]string{"a"}, Position{Created: created, Sequence: 2, Stored: created}, quiet)
	check(t, r.Subscribe(t.Context()))
	if r.Pending != 3 {
		t.Errorf("%d messages are pending, want all 3", r.Pending)
	}
}

func TestDroppedIsNoEarlierThanTheLastMessageThatWent(t *testing.T) {
	b, subjects := open(t, at(testserver.StartNATS(t).URL)), []string{"mine"}
	stream, err := b.Bind(t.Context(), subjects)
	check(t, err)
	for range 2 {
		_, err := b.js.Publish(t.Context(), "mine", nil)
		check(t, err)
	}
	last, err := stream.GetMsg(t.Context(), 2)
	check(t, err)
	for i, want := range []time.Time{{}, last.Time, last.Time} {
		if got, err := b.Dropped(t.Context(), subjects); err != nil || !got.Equal(want) {
			t.Errorf("with %d dropped: %v, %v; want %v", i, got, err, want)
		}
		check(t, stream.Purge(t.Context(), jetstream.WithPurgeSequence(uint64(i+2))))
	}
}
