package broker

import (
	"testing"
	"time"

	"ekmcd/internal/testserver"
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
			r.Horizon(t.Context())
			return r.Err == nil && r.Pending == 0
		})
	}

	send("other", 3)
	send("mine", 2)
	send("other", 3)
	catchUp()
	r.Close(t.Context())
	check(t, stream.Purge(t.Context()))
	if catchUp(); read != 2 || missed != 0 {
		t.Fatalf("read %d and missed %d, though only another subject's messages were unread", read, missed)
	}

	// The reader is subscribed, and too slow for the stream.
	const backlog = prefetchMessages + 500
	send("mine", backlog/2)
	send("mine", backlog/2)
	check(t, stream.Purge(t.Context()))
	send("mine", 1)
	if catchUp(); read+missed != 2+backlog+1 || missed < 500 {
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
	if check(t, r.Subscribe(t.Context())); r.Pending != 3 {
		t.Errorf("%d messages are pending, want all 3", r.Pending)
	}
}
