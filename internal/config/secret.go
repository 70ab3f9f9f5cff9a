package config

import (
	"fmt"
	"io"
	"log/slog"
	"net/url"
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

// Reveal returns the address with its credentials.
func (u URL) Reveal() string { return u.whole.Reveal() }

func (u URL) String() string {
	parsed, err := url.Parse(u.Reveal())
	if err != nil || parsed.Host == "" {
		return redacted
	}
	return parsed.Scheme + "://" + parsed.Host
}
