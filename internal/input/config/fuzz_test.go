package config

import (
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
)

// FuzzValues tries the parsers of single values, since a whole configuration would name files to open.
func FuzzValues(f *testing.F) {
	f.Add("a.*.>", "a.b.c")
	f.Add("nats://u:", "@host:4222")
	f.Add("$${A} ${B:-c}", "")
	f.Fuzz(func(t *testing.T, a, b string) {
		if _, err := literalSubject(b); err == nil && b != "" && validSubject(a) {
			if got := matches(a, b); got != server.SubjectMatchesFilter(b, a) {
				t.Errorf("whether %q matches %q is %v, and NATS disagrees", a, b, got)
			}
		}
		if got, err := expand(strings.ReplaceAll(a, "${", "$${")); err != nil || got != a {
			t.Errorf("%q, escaped, became %q, %v", a, got, err)
		}
		const secret = "hunter2"
		if u, _ := ParseServer(a + secret + b + "@host"); strings.Contains(u.String(), secret) {
			t.Errorf("%q prints as %v", u.Reveal(), u)
		}
	})
}
