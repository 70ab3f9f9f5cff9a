package broker

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"ekmcd/internal/dev/testserver"
)

// merging returns a reader of in.* with a consumer for each list of subjects.
func merging(b *Broker, log *slog.Logger, groups ...string) *Reader {
	r := b.NewReader([]string{"in.*"}, Position{}, log)
	for _, subjects := range groups {
		r.narrowed = append(r.narrowed, strings.Fields(subjects))
	}
	return r
}

func publishAll(t *testing.T, b *Broker, subjects []string, data []byte) {
	t.Helper()
	for _, subject := range subjects {
		_, err := b.js.PublishAsync(subject, data, jetstream.WithStallWait(time.Minute))
		check(t, err)
	}
	<-b.js.PublishAsyncComplete()
}

func wantConsumers(t *testing.T, r *Reader, want int) {
	t.Helper()
	info, err := r.stream.Info(t.Context())
	check(t, err)
	if info.State.Consumers != want {
		t.Errorf("the stream has %d consumers, want %d", info.State.Consumers, want)
	}
}

func TestALargeShardIsSentOnlyItsShare(t *testing.T) {
	b := open(t, at(testserver.StartNATS(t).URL))
	r := b.NewReader([]string{"in.*"}, Position{}, quiet)
	_, err := b.Bind(t.Context(), r.subjects)
	check(t, err)
	var all, own []string
	var filters [][]string
	for _, i := range rand.New(rand.NewPCG(1, 1)).Perm(10_000) {
		subject := fmt.Sprint("in.", i)
		all = append(all, subject)
		if i <= maxFilters {
			own, filters = append(own, subject), append(filters, []string{subject})
		}
	}
	publishAll(t, b, all, nil)
	slices.SortFunc(filters, slices.Compare)
	r.Narrow(t.Context(), filters)
	if got := readAll(t, r); !slices.Equal(got, own) {
		t.Errorf("read %d messages, want the shard's %d in the stream's order", len(got), len(own))
	}
	if sent := r.consumer.CachedInfo().Delivered.Consumer; sent != uint64(len(own)) {
		t.Errorf("the server sent %d messages, want %d", sent, len(own))
	}
	wantConsumers(t, r, 2)
	r.Close(t.Context())
	wantConsumers(t, r, 0)
}

func TestMergedConsumersKeepTheStreamsOrder(t *testing.T) {
	nats := testserver.StartNATS(t)
	b := open(t, at(nats.URL))
	r := merging(b, quiet, "in.0 in.1", "in.2", "in.3 in.4", "in.silent")
	wantRead(t, r, "")
	rng := rand.New(rand.NewPCG(2, 2))
	for _, c := range []struct {
		name            string
		trouble         func()
		messages, bytes int
	}{
		{"more than a batch", func() {}, 2 * prefetchMessages, 0},
		{"a restart of the reader", func() { r.Close(t.Context()) }, 50, 0},
		{"a deleted consumer", func() { check(t, b.js.DeleteConsumer(t.Context(), "EKMCD", r.consumer[2].CachedInfo().Name)) }, 50, 0},
		{"a stolen message", func() {
			r.Close(t.Context())
			check(t, r.Subscribe(t.Context()))
			_, err := r.consumer[1].Fetch(1)
			check(t, err)
		}, 200, 0},
		{"more than a request's bytes", func() {}, 60, 1 << 19},
		{"a restart of the server", func() { nats.Stop(); nats.Start() }, 50, 0},
	} {
		c.trouble()
		testserver.Eventually(t, "the stream is there", func() bool { _, err := b.Bind(t.Context(), r.subjects); return err == nil })
		var sent []string
		for len(sent) < c.messages { // in runs, so that one consumer gets far ahead of another
			sent = append(sent, slices.Repeat([]string{fmt.Sprint("in.", rng.IntN(6))}, 1+rng.IntN(c.messages/10))...)
		}
		publishAll(t, b, sent, make([]byte, c.bytes))
		want := slices.DeleteFunc(sent, func(s string) bool { return s == "in.5" })
		if got := readAll(t, r); !slices.Equal(got, want) {
			t.Errorf("%s: read %d messages, want %d in the stream's order", c.name, len(got), len(want))
		}
		wantConsumers(t, r, 4)
	}
}

func TestAShardReadsEverySubjectIfConsumersAreLimited(t *testing.T) {
	for name, c := range map[string]struct {
		stream int
		server string
	}{
		"by the stream":  {stream: 10, server: "jetstream: enabled"},
		"by the account": {server: "accounts: {a: {users: [{user: u}], jetstream: {max_consumers: 10}}}\nno_auth_user: u"},
		"by the server":  {server: "jetstream: {limits: {default_max_consumers: 1}}"},
	} {
		b := open(t, at(testserver.StartNATS(t, func(o *server.Options) { check(t, o.ProcessConfigString(c.server)) }).URL))
		_, err := b.js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "S", Subjects: []string{"in.*"}, MaxConsumers: c.stream})
		check(t, err)
		var log strings.Builder
		r := merging(b, slog.New(slog.NewTextHandler(&log, nil)), "in.a", "in.b")
		publish(t, b, "in.a in.c in.b")
		wantRead(t, r, "in.a in.c in.b")
		wantConsumers(t, r, 1)
		if !strings.Contains(log.String(), "too few consumers") || r.NotNarrowed != tooFewConsumers {
			t.Errorf("%s: the log does not say why:\n%s", name, &log)
		}
	}
}

func TestAShardThatNeedsTooManyConsumersReadsEverySubject(t *testing.T) {
	b := open(t, at(testserver.StartNATS(t).URL))
	var log strings.Builder
	r := merging(b, slog.New(slog.NewTextHandler(&log, nil)))
	for i := range maxConsumers + 1 {
		r.narrowed = append(r.narrowed, []string{fmt.Sprint("in.", i)})
	}
	wantRead(t, r, "")
	publish(t, b, "in.1 in.other")
	wantRead(t, r, "in.1 in.other")
	if !strings.Contains(log.String(), "use more shards") || !strings.Contains(r.NotNarrowed, "use more shards") {
		t.Errorf("the log does not say why:\n%s", &log)
	}
}

func TestGroupsFitARequestAndKeepASensorWhole(t *testing.T) {
	for _, c := range []struct{ sensors, idLength, want int }{{0, 5, 0}, {1500, 5, 1}, {1501, 5, 2}, {50_000, 5, 50}, {1000, 1000, 5}} {
		filters := [][]string{nil} // a sensor that no subject names
		for i := range c.sensors {
			subject := fmt.Sprintf("in.%0*d", c.idLength, i)
			filters = append(filters, []string{subject, subject, subject + ".>"})
		}
		groups := group(filters)
		if len(groups) != c.want || len(slices.Concat(groups...)) != 2*c.sensors {
			t.Errorf("%+v: %d groups of %d filters in all", c, len(groups), len(slices.Concat(groups...)))
		}
		for _, g := range groups {
			if len(g) > maxFilters || len(strings.Join(g, `","`)) > maxFilterBytes || g[0]+".>" != g[1] {
				t.Errorf("%+v: a group of %d filters begins with %.20q", c, len(g), g[:2])
			}
		}
	}
}
