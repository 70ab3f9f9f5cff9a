package broker

import (
	"testing"
	"time"

	"ekmcd/internal/dev/testserver"
)

// The server sends a whole batch, and the status that ends it, while the reader's caller is busy.
func TestABusyReaderDropsNothing(t *testing.T) {
	b := open(t, at(testserver.StartNATS(t).URL))
	_, err := b.Bind(t.Context(), []string{"a"})
	check(t, err)
	const backlog = 3 * prefetchMessages
	for range backlog - 1 {
		check(t, b.conn.Publish("a", nil))
	}
	_, err = b.js.Publish(t.Context(), "a", nil)
	check(t, err)

	r := b.NewReader([]string{"a"}, Position{}, quiet)
	check(t, r.Subscribe(t.Context()))
	read := 0
	for range r.For(t.Context(), time.Minute) {
		read++
		if read%(prefetchMessages/2) <= 2 { // just after a request for more, whether that is made at a half or a whole batch
			time.Sleep(50 * time.Millisecond)
		}
		if read == backlog {
			break
		}
	}
	if read != backlog || b.conn.LastError() != nil {
		t.Errorf("read %d of %d messages; the reader's error is %v, and the connection's %v", read, backlog, r.Err, b.conn.LastError())
	}
}
