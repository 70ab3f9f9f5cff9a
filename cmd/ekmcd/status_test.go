package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// The daemons here are mocks that give only a network's name. The real report is tested in pipeline.
func TestStatusFindsTheDaemon(t *testing.T) {
	serve := func(network string) string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = fmt.Fprintf(w, `{"networks":[{"name":%q}]}`, network)
		}))
		t.Cleanup(server.Close)
		return server.Listener.Addr().String()
	}
	listening := func(address string) string { return fmt.Sprintf("[http]\nlisten = %q\n", address) + oneNetwork }
	other := serve("other")
	inFolder(t, "sensors.csv", threeSensors, "config.toml", listening(serve("local")), "other.toml", listening(other), "off.toml", listening(""))
	for _, c := range []struct {
		flags  string
		status int
		says   string
	}{
		{"", 0, "local"},
		{"-c other.toml --json", 0, `"name":"other"`},
		{"--url http://" + other, 0, "other"},
		{"-c off.toml", exitFailure, "http.listen is off"},
		{"-c absent.toml", exitConfig, "absent.toml: no such file"},
	} {
		if status, out, errs := invoke(t, "status "+c.flags, ""); status != c.status || !strings.Contains(out+errs, c.says) {
			t.Errorf("ekmcd status %s: status %d and %q, want %d and %q", c.flags, status, out+errs, c.status, c.says)
		}
	}
}
