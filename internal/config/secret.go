package config

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/url"
	"slices"
	"strings"
)

const redacted = "[redacted]"

// A Secret is text that is never printed, logged or marshalled. The zero value is empty.
type Secret struct {
	text *string // fmt shows only its address, even in an unexported field
}

// NewSecret hides text.
func NewSecret(text string) Secret {
	if text == "" {
		return Secret{}
	}
	return Secret{&text}
}

// Reveal returns the text, for the one call that needs it.
func (s Secret) Reveal() string {
	if s.text == nil {
		return ""
	}
	return *s.text
}

// Format implements [fmt.Formatter].
func (Secret) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, redacted) }

// LogValue implements [slog.LogValuer].
func (Secret) LogValue() slog.Value { return slog.StringValue(redacted) }

// A URL is a server's address, which may hold a password or a token. It prints without them.
type URL struct{ whole Secret }

// NewURL hides the credentials in an address.
func NewURL(address string) URL { return URL{NewSecret(address)} }

// ParseServer reads the address of a NATS server. It refuses one whose credentials would be taken
// for a host or for a second address, and so appear in errors.
func ParseServer(text string) (URL, error) {
	if !strings.Contains(text, "://") {
		text = "nats://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || !slices.Contains([]string{"nats", "tls", "ws", "wss"}, u.Scheme) ||
		strings.Contains(text, ",") || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
		return URL{}, errors.New("each must be an address such as nats://host:4222 or tls://host:4222, with any , / ? # % in a password percent-encoded")
	}
	return NewURL(text), nil
}

// Reveal returns the address with its credentials.
func (u URL) Reveal() string { return u.whole.Reveal() }

func (u URL) String() string {
	parsed, err := url.Parse(u.Reveal())
	if err != nil || parsed.Host == "" {
		return redacted
	}
	return parsed.Scheme + "://" + parsed.Host
}
