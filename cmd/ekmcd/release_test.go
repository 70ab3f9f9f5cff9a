package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"ekmcd/internal/dev/testserver"
)

// released returns the words of each line of a list in testdata/release. The lists were made from the
// release's --help, config.toml and /metrics. Users rely on all that is in them, so remove no entry.
func released(t *testing.T, list string) (lines [][]string) {
	t.Helper()
	text, err := os.ReadFile("testdata/release/" + list)
	if err != nil || len(text) == 0 {
		t.Fatalf("%s has %d bytes; %v", list, len(text), err)
	}
	for line := range strings.Lines(string(text)) {
		lines = append(lines, strings.Fields(line))
	}
	return lines
}

func TestReleasedCommandsAndFlagsRemain(t *testing.T) {
	for _, words := range released(t, "commands.txt") {
		command, flags := words[0], words[1:]
		status, help, errs := invoke(t, command+" --help", "")
		if status != 0 || !strings.Contains(help, "ekmcd "+command) {
			t.Errorf("ekmcd %s --help: status %d and %q", command, status, help+errs)
		}
		for _, flag := range flags {
			if !regexp.MustCompile(`(?m)^ +(-\w, )?` + flag + `[ ,]`).MatchString(help) {
				t.Errorf("ekmcd %s has lost %s", command, flag)
			}
		}
	}
}

func TestReleasedConfigurationKeysRemain(t *testing.T) {
	keys := released(t, "keys.txt")
	inFolder(t)
	unknown := func(line string) bool {
		if err := os.WriteFile("config.toml", []byte(line+" = 'x'\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		_, _, errs := invoke(t, "check", "")
		return strings.Contains(errs, "unknown key")
	}
	for _, words := range keys {
		key := strings.Join(words, "\n") // under its section, if it has one
		if unknown(key) {
			t.Errorf("%s is no longer a key", words)
		}
		if !unknown(key + "_misspelt") {
			t.Errorf("check accepts a misspelling of %s, so this test cannot tell whether the key remains", words)
		}
	}
}

func TestReleasedRoutesAndMetricsRemain(t *testing.T) {
	metrics, web, nats := released(t, "metrics.txt"), testserver.FreeAddress(t), testserver.FreeAddress(t)
	inFolder(t, "sensors.csv", threeSensors, "unlisted.csv", "time,z\n2026-01-01T00:00:00Z,1\n",
		"config.toml", fmt.Sprintf("[http]\nlisten = %q\n[nats]\nlisten = %q\n%s", web, nats, oneNetwork))
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan int)
	go func() { ended <- execute(ctx, []string{"run"}, nil, io.Discard, t.Output()) }()
	defer func() {
		stop()
		if status := <-ended; status != 0 {
			t.Errorf("the daemon ended with status %d", status)
		}
	}()
	get := func(route string) (int, string) { return testserver.Get(t, "http://"+web+route) }
	testserver.Eventually(t, "/readyz says that the daemon is ready", func() bool {
		status, _ := get("/readyz")
		return status == http.StatusOK
	})
	for _, route := range []string{"/", "/status", "/healthz", "/metrics"} {
		if status, _ := get(route); status != http.StatusOK {
			t.Errorf("GET %s: status %d", route, status)
		}
	}

	// Some metrics appear only once a reading has been refused.
	if status, _, errs := invoke(t, "publish --readings unlisted.csv --subject t.* --server nats://"+nats, ""); status != 0 {
		t.Fatal(errs)
	}
	var page string
	testserver.Eventually(t, "the metrics name the unlisted sensor", func() bool {
		_, page = get("/metrics")
		return strings.Contains(page, `"z"`)
	})
	_, page = get("/metrics")
	for _, words := range metrics {
		name, kind, labels := words[0], words[1], words[2:]
		sample := regexp.MustCompile(`(?m)^# TYPE ` + name + ` ` + kind + `\n.*`).FindString(page)
		for _, label := range labels {
			if !strings.Contains(sample, label+`="`) {
				t.Errorf("there is no %s %s with the label %s", kind, name, label)
			}
		}
	}
}
