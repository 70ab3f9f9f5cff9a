package broker

import (
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nkeys"

	"ekmcd/internal/config"
	"ekmcd/internal/daemon/retry"
	"ekmcd/internal/dev/testserver"
	"ekmcd/internal/sensor"
)

var quiet = slog.New(slog.DiscardHandler)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func at(url string) config.NATS {
	c := config.Defaults().NATS
	c.Servers = []config.URL{config.NewURL(url)}
	return c
}

func open(t *testing.T, c config.NATS) *Broker {
	t.Helper()
	b, err := Open(c, t.TempDir(), quiet)
	check(t, err)
	t.Cleanup(b.Close)
	return b
}

func TestOwnStreamGrowsToHoldEveryNetwork(t *testing.T) {
	b := open(t, at(testserver.StartNATS(t).URL))
	for _, step := range []struct{ bind, want string }{
		{"a.b c", "a.b c"},
		{"c", "a.b c"},
		{"a.> a.x", "a.> c"},
		{"p.*.r p.q.*", "a.> c p.*.*"},
	} {
		stream, err := b.Bind(t.Context(), strings.Fields(step.bind))
		check(t, err)
		if got := strings.Join(stream.CachedInfo().Config.Subjects, " "); got != step.want {
			t.Errorf("after %s the stream holds %s, want %s", step.bind, got, step.want)
		}
	}
}

func TestBindToUsersStreams(t *testing.T) {
	b := open(t, at(testserver.StartNATS(t).URL))
	for _, c := range []jetstream.StreamConfig{
		{Name: "A", Subjects: []string{"a.>"}},
		{Name: "B", Subjects: []string{"b.1"}},
		{Name: "Q", Subjects: []string{"q"}, Retention: jetstream.WorkQueuePolicy},
		{Name: "I", Subjects: []string{"i"}, Retention: jetstream.InterestPolicy},
	} {
		_, err := b.js.CreateStream(t.Context(), c)
		check(t, err)
	}
	stream, err := b.Bind(t.Context(), []string{"a.x.>", "a.y"})
	check(t, err)
	if c := stream.CachedInfo().Config; c.Name != "A" || c.MaxAge != 0 {
		t.Errorf("bound to %+v, want A unchanged", c)
	}
	for subjects, cause := range map[string]string{"q": "WorkQueue retention", "i": "Interest retention", "b.*": "not all of", "a.x b.1": "streams A and B"} {
		if _, err := b.Bind(t.Context(), strings.Fields(subjects)); !retry.IsFatal(err) || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want a fatal %q", subjects, err, cause)
		}
	}
}

func TestReaderYieldsEachMessageOnce(t *testing.T) {
	nats := testserver.StartNATS(t)
	b := open(t, at(nats.URL))
	var log strings.Builder
	r := b.NewReader([]string{"a.1", "a.*"}, Position{}, slog.New(slog.NewTextHandler(&log, nil)))
	check(t, r.Subscribe(t.Context()))

	var sent, got []string
	send := func() {
		testserver.Eventually(t, "a stream is there", func() bool { _, err := b.Bind(t.Context(), r.subjects); return err == nil })
		sent = append(sent, fmt.Sprint(len(sent)))
		_, err := b.js.Publish(t.Context(), "a.1", []byte(sent[len(sent)-1]))
		check(t, err)
	}
	for _, c := range []struct {
		trouble func()
		logged  string
	}{
		{func() {}, "subscribed"},
		{func() { check(t, b.js.DeleteConsumer(t.Context(), "EKMCD", r.consumer.CachedInfo().Name)) }, "after=1"},
		{func() { nats.Stop(); nats.Start() }, "after=2"},
		{func() { check(t, b.js.DeleteStream(t.Context(), "EKMCD")) }, "recreated"},
		{func() {
			r.Close(t.Context())
			send()
			sent = sent[:len(sent)-1]
			stream, err := b.js.Stream(t.Context(), "EKMCD")
			check(t, err)
			check(t, stream.Purge(t.Context()))
		}, "from=2 to=2"},
	} {
		c.trouble()
		send()
		testserver.Eventually(t, "the message arrives", func() bool {
			if r.Err != nil && r.Subscribe(t.Context()) != nil {
				return false
			}
			for m := range r.For(t.Context(), 50*time.Millisecond) {
				got = append(got, string(m.Data))
			}
			r.CompleteBefore(t.Context())
			return len(got) >= len(sent)
		})
		if !slices.Equal(got, sent) || !strings.Contains(log.String(), c.logged) {
			t.Fatalf("got %v, want %v and %q in the log:\n%s", got, sent, c.logged, &log)
		}
	}

	// CompleteBefore never passes a message that is still to be read, even before the server counts it as pending.
	before := time.Now()
	send()
	testserver.Eventually(t, "the message is pending", func() bool {
		r.heard = time.Time{}
		h := r.CompleteBefore(t.Context())
		if r.Pending > 1 || h.After(before) || r.Pending == 1 && !h.Equal(r.Position.Stored) {
			t.Fatalf("with %d pending the stream is complete before %v; the last message read was stored at %v", r.Pending, h, r.Position.Stored)
		}
		return r.Pending == 1
	})
}

func TestCredentialsAndTLS(t *testing.T) {
	write := func(content []byte) string {
		path := filepath.Join(t.TempDir(), "file")
		check(t, os.WriteFile(path, content, 0o600))
		return path
	}
	user, err := nkeys.CreateUser()
	check(t, err)
	public, _ := user.PublicKey()
	seed, _ := user.Seed()
	https := httptest.NewTLSServer(nil) // for its certificate, which names 127.0.0.1
	https.Close()
	ca := write(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: https.Certificate().Raw}))

	for name, c := range map[string]struct {
		server func(*server.Options)
		client func(*config.NATS)
	}{
		"password": {func(o *server.Options) { o.Username, o.Password = "u", "p" }, func(c *config.NATS) { c.Username, c.Password = "u", config.NewSecret("p") }},
		"token":    {func(o *server.Options) { o.Authorization = "t" }, func(c *config.NATS) { c.Token = config.NewSecret("t") }},
		"nkey":     {func(o *server.Options) { o.Nkeys = []*server.NkeyUser{{Nkey: public}} }, func(c *config.NATS) { c.NKeySeed = write(seed) }},
		"TLS":      {func(o *server.Options) { o.TLSConfig = &tls.Config{Certificates: https.TLS.Certificates} }, func(c *config.NATS) { c.TLSCA = ca }},
	} {
		nats := at(testserver.StartNATS(t, c.server).URL)
		if _, err := Dial(nats, quiet); err == nil {
			t.Errorf("%s: connected without it", name)
		}
		c.client(&nats)
		if _, err := open(t, nats).Bind(t.Context(), []string{"a"}); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestEmbeddedServer(t *testing.T) {
	c := config.Defaults().NATS
	c.Listen, c.Token = testserver.FreeAddress(t), config.NewSecret("t")
	b := open(t, c)
	if _, err := Open(c, t.TempDir(), quiet); err == nil || !strings.Contains(err.Error(), "in use") {
		t.Errorf("a second server on the port: %v", err)
	}
	if _, err := Dial(at(b.URL()), quiet); err == nil {
		t.Error("connected without the token")
	}
	refused := open(t, at(b.URL()))
	testserver.Eventually(t, "a refused login is fatal", func() bool { return retry.IsFatal(refused.Err()) })

	client, err := Dial(c, quiet)
	check(t, err)
	defer client.Close()
	readings := slices.Values([]sensor.Reading{{Sensor: "a.b *", Time: time.Unix(1, 5), Value: 1.5}})
	if _, err := client.Publish(t.Context(), "s.>", readings, 0); err == nil || !strings.Contains(err.Error(), "no stream holds") {
		t.Errorf("publishing to no stream: %v", err)
	}
	stream, err := b.Bind(t.Context(), []string{"s.*"})
	check(t, err)
	_, err = client.Publish(t.Context(), "s.>", readings, 0)
	check(t, err)
	m, err := stream.GetMsg(t.Context(), 1)
	check(t, err)
	if got, want := m.Subject+" "+string(m.Data), `s.a//b%20%2A {"sensor":"a.b *","time":"1970-01-01T00:00:01.000000005Z","value":1.5}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
