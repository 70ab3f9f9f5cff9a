package broker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ekmcd/internal/daemon/retry"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// ownStream is the description that marks a stream as ekmcd's to change.
const ownStream = "Sensor readings, kept by ekmcd"

// Bind returns the stream that holds the subjects: the user's if there is one, which is never
// changed, and otherwise ekmcd's own, which is created or extended.
func (b *Broker) Bind(ctx context.Context, subjects []string) (jetstream.Stream, error) {
	b.binding.Lock()
	defer b.binding.Unlock()
	if err := b.Err(); err != nil {
		return nil, err
	}
	name, err := b.holder(ctx, subjects)
	if err != nil {
		return nil, err
	}
	stream, err := b.js.Stream(ctx, name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		b.log.Info("creating a stream", "stream", name)
		stream, err = b.js.CreateStream(ctx, jetstream.StreamConfig{
			Name: name, Description: ownStream, Subjects: cover(subjects),
			Storage: jetstream.FileStorage, Retention: jetstream.LimitsPolicy, MaxAge: b.config.MaxAge, MaxBytes: int64(b.config.MaxBytes), Replicas: b.replicas,
		})
		return stream, ExplainLimit(err)
	} else if err != nil {
		return nil, err
	}

	c := stream.CachedInfo().Config
	missing := slices.DeleteFunc(slices.Clone(subjects), func(s string) bool {
		return covered(s, c.Subjects) || storesUnder(c.SubjectTransform, s)
	})
	maxBytes := cmp.Or(int64(b.config.MaxBytes), c.MaxBytes) // without the key, a limit that was set by hand stays
	transform := selectFrom(c, subjects).transform
	switch {
	case c.Retention != jetstream.LimitsPolicy:
		return nil, retry.Fatalf("stream %s has %s retention, which deletes messages that a restart must replay; it needs Limits", name, c.Retention)
	case transform != nil && !transform.reversible():
		return nil, retry.Fatalf("stream %s has a subject transform that stores %s as %s, from which the published subject cannot be restored; set the network's subjects to the stored ones, %s",
			name, transform.source, c.SubjectTransform.Destination, transform.destination)
	case len(missing) == len(subjects) && renamesAll(c, subjects):
		return nil, retry.Fatalf("stream %s copies its messages with subject transforms that store none under %v; set the network's subjects to the stored ones", name, subjects)
	case c.Description == ownStream && (len(missing) > 0 || c.MaxAge != b.config.MaxAge || c.MaxBytes != maxBytes || c.Replicas < b.replicas):
		c.Subjects, c.MaxAge, c.MaxBytes = cover(append(c.Subjects, missing...)), b.config.MaxAge, maxBytes
		c.Duplicates, c.Replicas = min(c.Duplicates, c.MaxAge), max(c.Replicas, b.replicas)
		stream, err = b.js.UpdateStream(ctx, c)
		return stream, ExplainLimit(err)
	case len(missing) > 0 && c.Mirror == nil && len(c.Sources) == 0:
		return nil, retry.Fatalf("stream %s holds %v, which is not all of %v; widen the stream or narrow the network's subjects", name, c.Subjects, missing)
	}
	return stream, nil
}

// NeedsLimit reports whether a stream or a bucket was refused because it has no size limit.
func NeedsLimit(err error) bool { return hasCode(err, server.JSStreamMaxBytesRequired) }

// ExplainLimit names the key to change if an account's limits refuse a stream or a bucket. It returns other errors as they are.
func ExplainLimit(err error) error {
	switch {
	case NeedsLimit(err):
		return retry.Fatalf("the NATS account requires a size limit on every stream; set nats.max_bytes: %w", err)
	case hasCode(err, server.JSStreamMaxStreamBytesExceeded), hasCode(err, server.JSStorageResourcesExceededErr):
		return fmt.Errorf("NATS has no room for the stream; lower nats.max_bytes, or give the account more: %w", err)
	}
	return err
}

func hasCode(err error, code server.ErrorIdentifier) bool {
	return errors.Is(err, &jetstream.APIError{ErrorCode: jetstream.ErrorCode(code)})
}

// Replicate sets how many replicas ekmcd's own stream has, and returns JetStream and that number.
// For 0 it is three if the server is one of a cluster, and otherwise one.
func (b *Broker) Replicate(replicas int) (jetstream.JetStream, int, error) {
	b.binding.Lock()
	defer b.binding.Unlock()
	before := b.Err() // the cluster's name is empty without a connection
	b.replicas = max(replicas, 1)
	if replicas == 0 && b.conn.ConnectedClusterName() != "" {
		b.replicas = 3
	}
	return b.js, b.replicas, cmp.Or(before, b.Err())
}

// holder names the stream that holds any of the subjects, or else the configured one.
func (b *Broker) holder(ctx context.Context, subjects []string) (string, error) {
	var holders []string
	for _, subject := range subjects {
		names := b.js.StreamNames(ctx, jetstream.WithStreamListSubject(subject))
		for name := range names.Name() {
			holders = append(holders, name)
		}
		if err := names.Err(); errors.Is(err, nats.ErrNoResponders) {
			return "", fmt.Errorf("JetStream does not answer; is it enabled on the server, and is nats.domain (%q) right? %w", b.config.Domain, err)
		} else if err != nil {
			return "", err
		}
	}
	if len(holders) == 0 {
		holders = b.transformers(ctx, subjects)
	}
	holders = slices.Compact(holders)
	if len(holders) > 1 {
		return "", retry.Fatalf("subjects %v are in streams %s and %s, and a network reads one stream", subjects, holders[0], holders[1])
	}
	return append(holders, b.config.Stream)[0], nil
}

// transformers names the streams whose subject transform stores messages under any of the subjects.
// It finds none if the user may not list the streams' details, which nothing else requires.
func (b *Broker) transformers(ctx context.Context, subjects []string) (names []string) {
	ctx, cancel := context.WithTimeout(ctx, optionalAnswerWait)
	defer cancel()
	for stream := range b.js.ListStreams(ctx).Info() {
		c := stream.Config
		if slices.ContainsFunc(subjects, func(s string) bool { return storesUnder(c.SubjectTransform, s) }) {
			names = append(names, c.Name)
		}
	}
	if slices.Contains(names, b.config.Stream) {
		return []string{b.config.Stream}
	}
	return names
}

// cover returns filters that match all that the subjects match and do not overlap, as a stream requires.
func cover(subjects []string) []string {
	for i, a := range subjects {
		for j, b := range subjects[:i] {
			if server.SubjectsCollide(a, b) {
				rest := slices.Delete(slices.Clone(subjects), i, i+1)
				rest[j] = widen(a, b)
				return cover(rest)
			}
		}
	}
	return subjects
}

// widen returns the narrowest filter that matches all that two overlapping filters match.
func widen(a, b string) string {
	p, q := strings.Split(a, "."), strings.Split(b, ".")
	for i := range p {
		if p[i] == ">" || q[i] == ">" {
			p = append(p[:i], ">")
			break
		}
		if p[i] != q[i] {
			p[i] = "*"
		}
	}
	return strings.Join(p, ".")
}

// covered reports whether one of the filters matches all that subject matches.
func covered(subject string, filters []string) bool {
	return slices.ContainsFunc(filters, func(f string) bool { return server.SubjectsCollide(f, subject) && widen(f, subject) == f })
}

// distinct drops the subjects that another covers, as a consumer requires.
func distinct(subjects []string) (kept []string) {
	for i, subject := range subjects {
		if !covered(subject, kept) && !covered(subject, subjects[i+1:]) {
			kept = append(kept, subject)
		}
	}
	return kept
}
