package broker

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"
)

// copiesWildcard matches a token of a transform's destination that repeats a wildcard of its source.
var copiesWildcard = regexp.MustCompile(`^(?:\$(\d+)|\{\{\s*[wW]ildcard\s*\((\s*\d+\s*)\)\s*\}\})$`)

// oneToken matches the functions of a destination that give exactly one token. The others split a token into several.
var oneToken = regexp.MustCompile(`^\{\{\s*(?i:partition|left|right|random)\s*\(`)

// A transform is a stream's subject transform: a message that is published on a subject that matches
// source is stored under one that matches destination.
type transform struct {
	source, destination string // filters
	// origins has, for each wildcard of source, the token of the stored subject that repeats it, or -1.
	origins []int
}

// transformOf returns nil if the stream stores every message under the subject that it was published on.
func transformOf(c *jetstream.SubjectTransformConfig) *transform {
	if c == nil || c.Destination == "" {
		return nil
	}
	t := &transform{source: c.Source}
	if t.source == "" {
		t.source = ">"
	}
	for token := range strings.SplitSeq(t.source, ".") {
		if token == "*" || token == ">" {
			t.origins = append(t.origins, -1)
		}
	}
	tokens := strings.Split(c.Destination, ".")
	for i := 0; i < len(tokens); i++ {
		switch copied := copiesWildcard.FindStringSubmatch(tokens[i]); {
		case copied != nil:
			tokens[i] = "*"
			if n, _ := strconv.Atoi(strings.TrimSpace(copied[1] + copied[2])); 1 <= n && n <= len(t.origins) {
				t.origins[n-1] = i
			}
		case tokens[i] == ">" && len(t.origins) > 0:
			t.origins[len(t.origins)-1] = i
		case oneToken.MatchString(tokens[i]):
			tokens[i] = "*"
		case strings.HasPrefix(tokens[i], "{{"):
			tokens = append(tokens[:i], ">") // the places of later tokens are unknown
		}
	}
	t.destination = strings.Join(tokens, ".")
	return t
}

// reversible reports whether a stored subject tells which one the message was published on.
func (t *transform) reversible() bool { return !slices.Contains(t.origins, -1) }

// reverse returns the subject on which a message was published, if the transform can have given it the stored one.
func (t *transform) reverse(stored string) (published string, ok bool) {
	if !t.reversible() || !server.SubjectMatchesFilter(stored, t.destination) {
		return "", false
	}
	from, tokens, origins := strings.Split(stored, "."), strings.Split(t.source, "."), t.origins
	for i, token := range tokens {
		switch token {
		case "*":
			tokens[i], origins = from[origins[0]], origins[1:]
		case ">":
			tokens[i] = strings.Join(from[origins[0]:], ".")
		}
	}
	return strings.Join(tokens, "."), true
}

// A selection picks a network's messages from a stream. Its subjects may be those on which messages
// are published, or those under which the stream stores them.
type selection struct {
	subjects  []string
	published []string   // those of them on which messages are published, and then transformed
	transform *transform // nil if published is empty
}

func selectFrom(stream jetstream.StreamConfig, subjects []string) selection {
	s := selection{subjects: subjects}
	t := transformOf(stream.SubjectTransform)
	if t == nil {
		return s
	}
	for _, subject := range subjects {
		if !covered(subject, stream.Subjects) || !server.SubjectsCollide(subject, t.source) {
			continue
		}
		// A subject can be both one that is published on and one that is stored under. The first is preferred, if it can be restored.
		if t.reversible() || !server.SubjectsCollide(subject, t.destination) {
			s.published, s.transform = append(s.published, subject), t
		}
	}
	return s
}

// filters returns the stored subjects that a consumer must be sent.
func (s selection) filters() []string {
	if s.transform == nil {
		return s.subjects
	}
	return cover(append(slices.Clone(s.subjects), s.transform.destination))
}

// subject returns a stored message's subject as the network knows it, and whether the message is the network's.
func (s selection) subject(stored string) (string, bool) {
	if s.transform != nil {
		if published, ok := s.transform.reverse(stored); ok && matches(published, s.published) {
			return published, true
		} else if ok && matches(stored, s.published) && server.SubjectMatchesFilter(stored, s.transform.source) {
			return "", false // a message that was published on this subject would be stored under another
		}
	}
	return stored, matches(stored, s.subjects)
}

func matches(subject string, filters []string) bool {
	return slices.ContainsFunc(filters, func(f string) bool { return server.SubjectMatchesFilter(subject, f) })
}

// storesUnder reports whether a transform can store messages under a subject.
func storesUnder(c *jetstream.SubjectTransformConfig, subject string) bool {
	t := transformOf(c)
	return t != nil && server.SubjectsCollide(t.destination, subject)
}

// renamesAll reports whether a mirror's or a sourced stream's transforms leave no message under any of the subjects.
func renamesAll(c jetstream.StreamConfig, subjects []string) bool {
	sources := c.Sources
	if c.Mirror != nil {
		sources = []*jetstream.StreamSource{c.Mirror}
	}
	for _, source := range sources {
		if len(source.SubjectTransforms) == 0 {
			return false
		}
		for _, t := range source.SubjectTransforms {
			if t.Destination == "" || slices.ContainsFunc(subjects, func(s string) bool { return storesUnder(&t, s) }) {
				return false
			}
		}
	}
	return len(sources) > 0
}
