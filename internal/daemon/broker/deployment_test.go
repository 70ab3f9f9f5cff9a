package broker

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"ekmcd/internal/daemon/retry"
	"ekmcd/internal/dev/testserver"
)

// readAll returns the subjects of the messages that a reader yields until it has caught up.
func readAll(t *testing.T, r *Reader) (subjects []string) {
	t.Helper()
	began := time.Now()
	testserver.Eventually(t, "the reader has caught up", func() bool {
		if r.Err != nil && r.Subscribe(t.Context()) != nil {
			return false
		}
		for m := range r.For(t.Context(), 50*time.Millisecond) {
			subjects = append(subjects, m.Subject)
		}
		r.heard = time.Time{} // so that it polls now
		complete := r.CompleteBefore(t.Context())
		return r.Err == nil && r.Pending == 0 && complete.After(began.Add(-clockMargin))
	})
	return subjects
}

func publish(t *testing.T, b *Broker, subjects string) {
	t.Helper()
	for subject := range strings.FieldsSeq(subjects) {
		_, err := b.js.Publish(t.Context(), subject, nil)
		check(t, err)
	}
}

func wantRead(t *testing.T, r *Reader, want string) {
	t.Helper()
	if got := readAll(t, r); !slices.Equal(got, strings.Fields(want)) {
		t.Errorf("%v: read %v, want %s", r.subjects, got, want)
	}
}

func TestASubjectTransformIsUndone(t *testing.T) {
	b := open(t, at(testserver.StartNATS(t).URL))
	for _, c := range []struct{ source, destination, subjects, want string }{
		{"in.>", "kept.>", "in.>", "in.a.x in.b.a in.c"},
		{"", "kept.>", "in.a.* in.c", "in.a.x in.c"},
		{"in.*.*", "kept.{{wildcard(2)}}.$1", "in.>", "in.a.x in.b.a in.c"},
		{"in.*.*", "in.{{wildcard(2)}}.{{wildcard(1)}}", "in.a.*", "in.a.x"},
		{"in.*.>", "kept.{{partition(3,1)}}.{{wildcard(1)}}.>", "in.b.>", "in.b.a"},
		{"in.c", "kept", "in.c", "in.c"},
		{"in.*.*", "kept.{{wildcard(1)}}", "kept.*", "kept.a kept.b"}, // the network names the stored subjects
		{"in.*.*", "kept.{{wildcard(1)}}", "in.*.*", "refused"},
		{"in.*.*", "kept.{{split(1,-)}}.{{wildcard(2)}}", "in.>", "refused"},
	} {
		_, err := b.js.CreateStream(t.Context(), jetstream.StreamConfig{
			Name: "T", Subjects: []string{"in.>", "other"}, SubjectTransform: &jetstream.SubjectTransformConfig{Source: c.source, Destination: c.destination},
		})
		check(t, err)
		publish(t, b, "in.a.x other in.b.a in.c")
		r := b.NewReader(strings.Fields(c.subjects), Position{}, quiet)
		if err := r.Subscribe(t.Context()); c.want != "refused" {
			check(t, err)
			wantRead(t, r, c.want)
		} else if !retry.IsFatal(err) || !strings.Contains(err.Error(), "subject transform") {
			t.Errorf("%+v: %v", c, err)
		}
		r.Close(t.Context())
		check(t, b.js.DeleteStream(t.Context(), "T"))
	}
}

func TestASubjectTransformThatIsAddedLaterIsNoticed(t *testing.T) {
	b := open(t, at(testserver.StartNATS(t).URL))
	c := jetstream.StreamConfig{Name: "T", Subjects: []string{"in.*"}}
	_, err := b.js.CreateStream(t.Context(), c)
	check(t, err)
	r := b.NewReader(c.Subjects, Position{}, quiet)
	publish(t, b, "in.a")
	wantRead(t, r, "in.a")
	c.SubjectTransform = &jetstream.SubjectTransformConfig{Source: "in.*", Destination: "kept.$1"}
	_, err = b.js.UpdateStream(t.Context(), c)
	check(t, err)
	publish(t, b, "in.b")
	wantRead(t, r, "in.b")
}

func TestAMirrorThatRenamesEveryMessageIsRefused(t *testing.T) {
	c := at(testserver.StartNATS(t).URL)
	c.Stream = "M"
	b := open(t, c)
	_, err := b.js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "M", Mirror: &jetstream.StreamSource{
		Name: "ELSEWHERE", SubjectTransforms: []jetstream.SubjectTransformConfig{{Source: "in.>", Destination: "kept.>"}},
	}})
	check(t, err)
	if _, err := b.Bind(t.Context(), []string{"in.>"}); !retry.IsFatal(err) || !strings.Contains(err.Error(), "subject transforms") {
		t.Errorf("the published subjects: %v", err)
	}
	_, err = b.Bind(t.Context(), []string{"kept.>"})
	check(t, err)
}

func TestADomainIsReachedThroughALeafNode(t *testing.T) {
	leaves := testserver.FreeAddress(t)
	host, port, err := hostPort(leaves)
	check(t, err)
	hub := testserver.StartNATS(t, func(o *server.Options) { o.JetStreamDomain, o.LeafNode.Host, o.LeafNode.Port = "hub", host, port })
	leaf := testserver.StartNATS(t, func(o *server.Options) {
		o.JetStreamDomain, o.LeafNode.Remotes = "leaf", []*server.RemoteLeafOpts{{URLs: []*url.URL{{Scheme: "nats", Host: leaves}}}}
	})
	c := at(leaf.URL)
	c.Domain = "hub"
	b := open(t, c)
	r := b.NewReader([]string{"in.*"}, Position{}, quiet)
	wantRead(t, r, "")
	publish(t, b, "in.a in.b")
	wantRead(t, r, "in.a in.b")
	wantRead(t, merging(b, quiet, "in.b", "in.a"), "in.a in.b")
	if _, err := testserver.JetStream(t, hub.URL).Stream(t.Context(), c.Stream); err != nil {
		t.Errorf("the stream is not in the hub: %v", err)
	}

	c.Domain = "misspelt"
	if _, err := open(t, c).Bind(t.Context(), r.subjects); err == nil || !strings.Contains(err.Error(), "nats.domain") {
		t.Errorf("a wrong domain: %v", err)
	}
}

func TestAnAccountThatRequiresMaxBytes(t *testing.T) {
	c := at(testserver.StartLimitedNATS(t).URL)
	if _, err := open(t, c).Bind(t.Context(), []string{"in"}); !retry.IsFatal(err) || !strings.Contains(err.Error(), "nats.max_bytes") {
		t.Errorf("without the key: %v", err)
	}
	for _, step := range []struct{ set, want int }{{1 << 24, 1 << 24}, {1 << 25, 1 << 25}, {0, 1 << 25}} {
		c.MaxBytes = step.set
		stream, err := open(t, c).Bind(t.Context(), []string{"in", fmt.Sprint(step.set)})
		check(t, err)
		if got := stream.CachedInfo().Config.MaxBytes; got != int64(step.want) {
			t.Errorf("max_bytes = %d gives %d", step.set, got)
		}
	}
}
