package page

import (
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ekmcd/imputer"
	"ekmcd/internal/audit"
	"ekmcd/internal/config"
	"ekmcd/internal/daemon/status"
	"ekmcd/internal/engine"
	"ekmcd/internal/sensor"
	"ekmcd/internal/stored"
	"ekmcd/storage"
	"ekmcd/window"
)

var noon = time.Date(2026, 1, 30, 12, 0, 0, 0, time.UTC)

func TestTheHeadlineClaimsOnlyWhatIsKnown(t *testing.T) {
	well := status.Network{Name: "air", Step: noon, Sensors: []engine.SensorStatus{{State: engine.Dark, DarkSince: noon}, {State: engine.Reporting}}}
	silent, behind, refusing := well, well, well
	silent.Sensors = []engine.SensorStatus{{State: engine.Dark, DarkSince: noon}, {State: engine.Virtual}}
	behind.Pending = 50_000
	refusing.LastRefused = map[string]status.Refusal{"bad_value": {Time: time.Now(), Detail: "warm"}, "late": {Time: time.Now().Add(-day)}}
	history := status.Problem{Kind: status.AwaitingHistory, Since: noon}
	only := func(n ...status.Network) status.Report { return status.Report{Networks: n} }
	cluster := func(other string, n ...status.Network) status.Report {
		return status.Report{Networks: n, Member: "a", Shards: []status.ShardOwner{{Member: "a"}, {Member: other}}}
	}
	const attention = "Readings are being stored, but something needs attention"
	for want, report := range map[string]status.Report{
		"Everything is being read and stored":                                                    cluster("a", well, well),
		"Everything in this daemon's shards is being read and stored":                            cluster("b", well),
		"Not everything is being read and stored | air: every sensor that should report is dark": only(silent),
		"No step has closed yet | air, damp: waiting for the first step to close":                only(status.Network{Name: "air"}, status.Network{Name: "damp"}),
		attention + " | damp: waiting for the first step to close":                               only(well, status.Network{Name: "damp"}),
		attention + " | air: 50,000 messages wait in the stream":                                 only(behind),
		attention + " | air: messages or readings were refused in the last hour bad_value: warm": only(refusing),
		"Not everything is being read and stored | air: waiting for its first history": {
			NotReady: "network air is " + history.String(), Networks: []status.Network{{Name: "air", Step: noon, Problems: []status.Problem{history}}},
		},
	} {
		h := newHealth(report)
		got := h.Headline
		for _, p := range h.Troubles {
			got = strings.TrimSpace(fmt.Sprintf("%s | %s: %s %s", got, p.Network, p.What, p.Cause))
		}
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// render returns a view of a network whose one sensor has been dark for ten hours. Its last point is an estimate of 77.7.
func render(t *testing.T, settings engine.Settings, target string) string {
	t.Helper()
	settings.Name, settings.Grid = "air", window.Grid{Step: time.Hour}
	c := &config.Network{Settings: settings, Sensors: []sensor.Sensor{{ID: "s1"}}}
	tracker, darkSince := status.NewTracker("air", "", settings.Grid), noon.Add(-9*time.Hour)
	tracker.Update(noon, []engine.SensorStatus{{ID: "s1", State: engine.Dark, DarkSince: darkSince}}, c.Sensors[0])
	tracker.SetAudit([]audit.Figures{{Age: "1", Error: 1}}, 0.9)
	tracker.Remember([]storage.Point{{Measurement: "air", Sensor: "s1", Time: darkSince, Value: 77.7, Lower: 76, Upper: 79, Imputed: true}})
	d := Daemon{
		Report:   func() status.Report { return status.Report{} },
		Networks: func() []*config.Network { return []*config.Network{c} },
		Shards: func(string) []Shard {
			return []Shard{{tracker, func(string) []engine.Neighbour { return []engine.Neighbour{} }}}
		},
		Storage: NewStorage(stored.Files{filepath.Join(t.TempDir(), "points.lp")}),
	}
	answer := httptest.NewRecorder()
	d.Handler().ServeHTTP(answer, httptest.NewRequestWithContext(t.Context(), http.MethodGet, target, nil))
	if answer.Code != http.StatusOK {
		t.Fatalf("%s: %d %s", target, answer.Code, answer.Body)
	}
	return html.UnescapeString(answer.Body.String())
}

func TestViewsFollowTheNetworksSettings(t *testing.T) {
	within, past := engine.Settings{MaxGap: 10 * time.Hour}, engine.Settings{MaxGap: 9 * time.Hour}
	var counter engine.Settings
	counter.Kind = imputer.Counter
	for _, c := range []struct {
		settings     engine.Settings
		target, text string
		shown        bool
	}{
		{within, "/", "≈ 77.7", true},
		{within, "/page/map", "≈ 77.7", true},
		{within, "/?sensor=s1", "so its values are estimated", true},
		{past, "/", "77.7", false},
		{past, "/page/map", "77.7", false},
		{past, "/?sensor=s1", "which is 9h, so its values are no longer estimated", true},
		{within, "/?sensor=s1", "The audit is turned off", true},
		{within, "/?sensor=s1", "use no other sensor", true},
		{within, "/", "gains in one step", false},
		{counter, "/", "gains in one step", true},
		{within, "/", "Stored", false},
	} {
		if strings.Contains(render(t, c.settings, c.target), c.text) != c.shown {
			t.Errorf("%s has %q: want %t", c.target, c.text, c.shown)
		}
	}
}
