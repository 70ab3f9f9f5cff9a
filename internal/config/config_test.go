package config

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"ekmcd/internal/engine"
	"ekmcd/window"
)

const network = `
[[network]]
name = "temperature"
subjects = ["sensors.temperature.>"]
sensors = "sensors.csv"
step = "1h"
`

// folder returns a function that writes a configuration beside some files, and returns its path.
func folder(t *testing.T) (write func(config string) string) {
	dir := t.TempDir()
	put := func(name, text string) string {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	put("sensors.csv", "id,lat,lon\na,52.5,13.4\n")
	put("history.csv", "time,a\n01/02/2026,1\n02/02/2026,mq\n")
	put("token", "hunter2\n")
	return func(config string) string { return put("config.toml", config) }
}

func mustLoad(t *testing.T, path string) *Config {
	t.Helper()
	c, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func reference(t *testing.T) string {
	data, err := os.ReadFile("../../config.toml")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

var commentedKey = regexp.MustCompile(`(?m)^# \w+ = .*`)

var clusterSection = regexp.MustCompile(`\n# \[cluster\]\n(#.*\n)*`)

func TestReferenceShowsTheDefaults(t *testing.T) {
	write := folder(t)
	want := mustLoad(t, write(network))
	if got := want.Networks[0].Settings; !cmp.Equal(got, engine.Defaults("temperature", time.Hour)) {
		t.Errorf("the defaults are not the engine's: %+v", got)
	}
	if got := mustLoad(t, write(reference(t))); !reflect.DeepEqual(got, want) {
		t.Errorf("as it stands:\n got %+v\nwant %+v", got, want)
	}
	got := mustLoad(t, write(commentedKey.ReplaceAllStringFunc(clusterSection.ReplaceAllString(reference(t), "\n"), func(line string) string {
		if strings.Contains(line, "# example") {
			return line
		}
		return line[2:]
	})))
	want.Networks[0].Table.Zone = time.UTC // which nil stands for
	if !reflect.DeepEqual(got, want) {
		t.Errorf("with its defaults uncommented:\n got %+v\nwant %+v", got, want)
	}
}

func TestReferenceHasExactlyTheKeys(t *testing.T) {
	l := loader{file: folder(t)(commentedKey.ReplaceAllStringFunc(strings.Replace(reference(t), "# [cluster]", "[cluster]", 1), func(line string) string { return line[2:] }))}
	if _, err := l.load(); len(l.sections) == 0 { // the examples exclude each other, so there are problems
		t.Fatal(err)
	}
	for _, s := range l.sections {
		for _, key := range s.known {
			if !s.has(key) {
				t.Errorf("config.toml lacks %s%s", s.prefix, key)
			}
		}
	}
	for _, p := range l.problems {
		if strings.HasPrefix(p.Cause, "unknown key") {
			t.Error(p)
		}
	}
}

func TestValues(t *testing.T) {
	t.Setenv("LAG", "3")
	t.Setenv("ODD", `a"b\c${LAG}`)
	path := folder(t)("\ufeff" + `
state_dir = "${UNSET_FOR_TEST:-here}"
[influxdb]
organization = "${ODD} $${LAG} $5"
token_file = "token"
` + strings.Replace(network, "1h", "1d", 1) + `
lag = "${LAG}"
offset = "-1h"
aggregate = "Sum"
retrain_every = "never"
interval_level = 0.8
history = "history.csv"
time_format = "dmy"
missing = "mq"
where.tags.floor = 2
`)
	c, err := Check(path)
	if err != nil {
		t.Fatal(err)
	}
	if c.StateDir != filepath.Join(filepath.Dir(path), "here") || c.InfluxDB.Organization != `a"b\c${LAG} ${LAG} $5` || c.InfluxDB.Token.Reveal() != "hunter2" {
		t.Errorf("got %+v", c)
	}
	n, want := c.Networks[0], engine.Defaults("temperature", day)
	want.Lag, want.Grid.Offset, want.Aggregate, want.RetrainEvery, want.Level = 3, 23*time.Hour, window.Sum, 0, 0.8
	if !cmp.Equal(n.Settings, want) {
		t.Errorf("got %+v, want %+v", n.Settings, want)
	}
	message := `[{"sensor":"a","value":1,"tags":{"floor":1}},{"sensor":"a","value":2,"tags":{"floor":2}}]`
	if got, _ := n.Try("x", []byte(message), time.Now()); len(got) != 1 || got[0].Value != 2 {
		t.Errorf("where let through %v", got)
	}
}

func TestEveryProblemAtOnce(t *testing.T) {
	path := folder(t)(`
log_level = "loud"
[http]
listen = 9470
[nats]
tls_cert = "token"
token = "x"
username = "y"
[influx]
[influxdb]
token = "${UNSET_FOR_TEST}"
[[network]]
name = "a/b"
subjects = ["a.>.b"]
step = 60
lag = 25
format = "value"
time_path = "t"
` + network + `
latenes = "1m"
history = "history.csv"
missing = ["mq"]
` + network + `
timezone = "Mars"
`)
	want := `log_level: "loud" is not debug, info, warn or error
http.listen: must be a host and a port, such as 127.0.0.1:9470
nats.username: cannot be set together with token
nats.tls_cert: needs tls_key too
influxdb.token: the environment variable UNSET_FOR_TEST is not set
network[1].sensors: is required
network[1].step: "60" is not a duration such as 30s, 5m, 1h or 1d
network[1].name: "a/b" must be up to 64 letters, digits and _ . -, begin with a letter or a digit, and not end in _aside
network[1].lag: "25" is not a whole number from 0 to 24
network[1].subjects: "a.>.b" is not a subject: words joined by dots, with * for any one and a last > for the rest
network[1].time_path: does not apply to format "value"
network[temperature].history: history.csv:2: "01/02/2026" may be 1 February 2026 or 2 January 2026; set time_format to dmy or mdy
network[temperature].latenes: unknown key; did you mean lateness?
network[temperature].timezone: "Mars" is not a time zone such as UTC, Europe/Berlin or +01:00
network[temperature].name: another network has this name
influx: unknown key; did you mean influxdb?`
	_, err := Check(path)
	if got := strings.NewReplacer(path+": ", "", filepath.Dir(path)+"/", "").Replace(fmt.Sprint(err)); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestSecretsNeverPrint(t *testing.T) {
	write := folder(t)
	c := mustLoad(t, write("[nats]\nservers = ['nats://u:hunter2@host', 'hunter2@host']\ntoken = 'hunter2'\n[influxdb]\ntoken = 'hunter2'"+network))
	var out strings.Builder
	fmt.Fprintf(&out, "%v %+v %#v %s %q %+v", c, c, c, c.NATS.Token, c.NATS.Servers, struct{ unexported Config }{*c})
	slog.New(slog.NewTextHandler(&out, nil)).Info("", "config", c, "token", c.NATS.Token)
	if err := json.NewEncoder(&out).Encode([]any{c.NATS, c.InfluxDB}); err != nil {
		t.Fatal(err)
	}
	for _, bad := range []string{
		"[influxdb]\ntoken = hunter2",
		"[influxdb]\ntoken = ['hunter2']",
		"[influxdb]\ntokn = 'hunter2'",
		"[influxdb]\nurl = 'http://u:hunter2@host'",
		"[influxdb]\nurl = 'http://hunter2/x@host'",
		"[influxdb]\nurl = 'http://host?p=hunter2'",
		"[influxdb]\ntoken_file = 'hunter2'",
		"[influxdb]\ntoken =\nhunter2",
		"[nats]\nnkey_seed = 'hunter2'",
		"[nats]\nservers = [\nhunter2@host,\n]",
		"[nats]\nservers = ['nats://u:hunter2@host:port']",
		"[nats]\nservers = ['nats://u:hunter2,x@host']",
		"[nats]\nservers = ['hunter2/x@host']",
	} {
		_, err := Load(write(bad + network))
		if err == nil {
			t.Errorf("%q was accepted", bad)
		}
		fmt.Fprintln(&out, err)
	}
	if strings.Contains(out.String(), "hunter") {
		t.Error(out.String())
	}
}

func TestReceives(t *testing.T) {
	for pair, want := range map[string]bool{
		"a.b a.b": true, "a.* a.b": true, "a.> a.b.c": true, "> a": true, "*.b a.b": true,
		"a.> a": false, "a.* a.b.c": false, "a.b a": false, "a a.b": false, "a.b a.c": false,
	} {
		if pattern, subject, _ := strings.Cut(pair, " "); (&Network{Subjects: []string{pattern}}).Receives(subject) != want {
			t.Errorf("%s: want %v", pair, want)
		}
	}
}

func TestDeadLettersAndMQTTAreChecked(t *testing.T) {
	write := folder(t)
	for keys, want := range map[string]string{
		"dead_letter = 'sensors.refused'":             "<nil>",
		"dead_letter = 'sensors.temperature.refused'": "network temperature would read it",
		"dead_letter = 'refused.*'":                   "without * or >",
		"dead_letter = '$JS.API.INFO'":                "not begin with $",
		"mqtt = true\nservers = 'host'":               "is for the embedded server",
		"mqtt_listen = '127.0.0.1:1883'":              "needs mqtt too",
	} {
		if _, err := Load(write("[nats]\n" + keys + network)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", keys, err, want)
		}
	}
}

func TestListenersDefaultToLoopback(t *testing.T) {
	c := mustLoad(t, folder(t)("[nats]\nmqtt = true"+network))
	for _, address := range []string{c.HTTP.Listen, c.NATS.Listen, c.NATS.MQTTListen} {
		if !strings.HasPrefix(address, "127.0.0.1:") {
			t.Errorf("a listener is on %q", address)
		}
	}
}
