package main

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"ekmcd/internal/daemon/status"
	"ekmcd/internal/engine"
)

// The daemons here are mocks that give a prepared report. A real one is checked in pipeline, and by the manual's test.
func TestStatusCheck(t *testing.T) {
	step := time.Date(2026, 1, 30, 21, 0, 0, 0, time.UTC)
	serve := func(notReady string, problems []status.Problem, sensors ...engine.SensorStatus) string {
		report := status.Report{NotReady: notReady, Networks: []status.Network{{Name: "air", Step: step, Problems: problems, Sensors: sensors}}}
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(report) }))
		t.Cleanup(server.Close)
		return "--url " + server.URL
	}
	well := serve("", nil, engine.SensorStatus{ID: "a", State: engine.Reporting}, engine.SensorStatus{ID: "v", State: engine.Virtual}, engine.SensorStatus{ID: "h", State: engine.Hidden})
	ill := serve("", []status.Problem{{Kind: status.WriteFailing, Since: step, Cause: "no route"}},
		engine.SensorStatus{ID: "a", State: engine.Dark, DarkSince: step.Add(-2 * time.Hour)}, engine.SensorStatus{ID: "b", State: engine.Suspect})
	var many []engine.SensorStatus
	for i := range 13 {
		many = append(many, engine.SensorStatus{ID: strconv.Itoa(i), State: engine.Suspect})
	}
	gone := httptest.NewServer(http.NotFoundHandler())
	gone.Close()
	for _, c := range []struct {
		flags  string
		status int
		says   string
	}{
		{"--check " + well, 0, "ok\n"},
		{ill, 0, "NETWORK"},
		{"--check " + ill, exitFailure, `air: write_failing: storage is failing since 2026-01-30 21:00:00 UTC: no route
air: dark: "a" since 2026-01-30 19:00:00 UTC
air: suspect: "b"
ekmcd: the check found trouble`},
		{"--check --ignore write_failing,suspect --dark-for 2h " + ill, exitFailure, `air: dark: "a"`},
		{"--check --ignore write_failing,suspect --dark-for 3h " + ill, 0, "ok\n"},
		{"--check " + serve("", nil, many...), exitFailure, "air: suspect: \"9\"\nair: suspect: and 3 more\n"},
		{"--check " + serve("no connection to NATS", nil), exitFailure, "not ready: no connection to NATS"},
		{"--check --url " + gone.URL, exitFailure, "is the daemon running?"},
		{"--check --ignore drak " + well, exitUsage, `"drak", not one of dark, suspect, `},
		{"--ignore dark " + well, exitUsage, "add --check"},
	} {
		if exit, out, errs := invoke(t, "status "+c.flags, ""); exit != c.status || !strings.Contains(out+errs, c.says) {
			t.Errorf("ekmcd status %s: status %d and %q, want %d and %q", c.flags, exit, out+errs, c.status, c.says)
		}
	}
}
