//go:build debian

package broker

import (
	"strings"
	"testing"
	"time"

	"ekmcd/internal/dev/testserver"
)

func TestDebiansServerIsRead(t *testing.T) {
	for _, c := range []struct {
		subjects string
		narrowed [][]string
		want     string
	}{
		{"a.*", nil, "a.1 a.2"},
		{"a.2 b.>", nil, "b.1 a.2"},
		{"a.*", [][]string{{"a.2"}}, "a.2"},
		{"a.*", [][]string{{"a.2"}, {"a.3"}}, "a.1 a.2"}, // the shard skips the others' sensors
		{"a.* b.*", [][]string{{"a.1", "b.1"}}, "a.1 b.1 a.2"},
	} {
		nats := testserver.StartDebianNATS(t)
		b := open(t, at(nats.URL))
		_, err := b.Bind(t.Context(), []string{"a.>", "b.>", "c"})
		check(t, err)
		r := b.NewReader(strings.Fields(c.subjects), Position{}, quiet)
		r.Narrow(t.Context(), c.narrowed)
		for _, trouble := range []func(){
			func() {},
			func() { r.Close(t.Context()) },
			func() { nats.Kill(); nats.Start() },
			func() { r.created = r.created.Add(-maxClockAge) },
		} {
			trouble()
			testserver.Eventually(t, "the stream is there", func() bool { _, err := b.Bind(t.Context(), r.subjects); return err == nil })
			publish(t, b, "a.1 b.1 c a.2 c")
			wantRead(t, r, c.want) // which also needs the server's time to advance
			wantConsumers(t, r, 1)
			if complete := r.CompleteBefore(t.Context()); complete.After(time.Now()) {
				t.Errorf("the stream is complete before %v", complete)
			}
		}
		r.Close(t.Context())
		wantConsumers(t, r, 0)
	}
}

func TestDebiansServerSendsALargeShardEverySubject(t *testing.T) {
	b := open(t, at(testserver.StartDebianNATS(t).URL))
	r := merging(b, quiet, "in.a", "in.b")
	wantRead(t, r, "")
	publish(t, b, "in.a in.c in.b")
	wantRead(t, r, "in.a in.c in.b")
	wantConsumers(t, r, 1)
}
