package config

import (
	"strings"
	"testing"
)

// FuzzValues tries the parsers of single values, since a whole configuration would name files to open.
func FuzzValues(f *testing.F) {
	f.Add("nats://u:", "@host:4222")
	f.Add("$${A} ${B:-c}", "")
	f.Fuzz(func(t *testing.T, a, b string) {
		if got, err := new(loader).expand(strings.ReplaceAll(a, "${", "$${")); err != nil || got != a {
			t.Errorf("%q, escaped, became %q, %v", a, got, err)
		}
		const secret = "hunter2"
		if u, _ := ParseServer(a + secret + b + "@host"); strings.Contains(u.String(), secret) {
			t.Errorf("%q prints as %v", u.Reveal(), u)
		}
	})
}
