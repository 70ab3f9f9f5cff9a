package main

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

const (
	threeSensors = "id,lat,lon\na,52.50,13.40\nb,52.51,13.42\nc,52.49,13.43\n"
	oneNetwork   = "[[network]]\nname = 't'\nsubjects = ['t.*']\nsensors = 'sensors.csv'\nstep = '1h'\n"
)

// inFolder moves the test to a new folder that holds some files, given as names and contents in turn.
func inFolder(t *testing.T, files ...string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for i := 0; i < len(files); i += 2 {
		if err := os.WriteFile(files[i], []byte(files[i+1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func invoke(t *testing.T, args, stdin string) (status int, stdout, stderr string) {
	var out, errs strings.Builder
	status = execute(t.Context(), strings.Fields(args), strings.NewReader(stdin), &out, &errs)
	return status, out.String(), errs.String()
}

func TestExitStatus(t *testing.T) {
	inFolder(t, "sensors.csv", threeSensors, "config.toml", oneNetwork, "bad.toml", oneNetwork+"lagg = 2\n")
	for _, c := range []struct {
		args, stdin string
		status      int
		says        string
	}{
		{"version", "", 0, "ekmcd "},
		{"check", "", 0, "t: 3 sensors, steps of 1h"},
		{"check", "", 0, "memory: about 80 MiB, with 1 MiB of history (history_steps) and 1 MiB of models (max_models)"},
		{"check --config bad.toml", "", exitConfig, "bad.toml: network[t].lagg: unknown key; did you mean lag?"},
		{"check --config absent.toml", "", exitConfig, "absent.toml: no such file"},
		{"chek", "", exitUsage, "check"},
		{"check --conf x", "", exitUsage, "Try 'ekmcd check --help'"},
		{"decode", "", exitUsage, `"subject" not set`},
		{"decode --subject u.a", "", exitFailure, "no network in config.toml has the subject"},
		{"decode --subject t.a", `{"sensor":"z","value":1}`, exitFailure, `t: refused, unknown_sensor: sensor "z" read 1`},
		{"decode --subject t.a", `{"sensor":"a","time":5,"value":1}`, exitFailure, "unset_clock"},
		{"decode --subject t.a --stored 2026-01-01T00:00:00Z", `{"sensor":"a","time":"2061-01-01T00:00:00Z","value":1}`, exitFailure, "future"},
		{"decode --subject t.a", `[{"sensor":"a","value":null},{"sensor":"b","value":1}]`, 0, "no_value"},
	} {
		if status, out, errs := invoke(t, c.args, c.stdin); status != c.status || !strings.Contains(out+errs, c.says) {
			t.Errorf("ekmcd %s: status %d and %q, want %d and %q", c.args, status, out+errs, c.status, c.says)
		}
	}
}

func TestExamplesOfFeeds(t *testing.T) {
	page, err := os.ReadFile("../../docs/how-to/connect-a-feed.md")
	if err != nil {
		t.Fatal(err)
	}
	example := regexp.MustCompile("(?s)### (.*?)\n.*?```toml\n(.*?)```\n\n```console\n\\$ echo '(.*?)' \\| ekmcd (.*?)\n(.*?)```")
	examples := example.FindAllStringSubmatch(string(page), -1)
	if n := strings.Count(string(page), "```toml"); n == 0 || len(examples) != n {
		t.Fatalf("found %d of %d examples", len(examples), n)
	}
	for _, e := range examples {
		title, config, message, args, want := e[1], e[2], e[3], e[4], e[5]
		t.Run(title, func(t *testing.T) {
			inFolder(t, "sensors.csv", threeSensors, "config.toml", config)
			if status, out, errs := invoke(t, args, message+"\n"); status != 0 || out != want || errs != "" {
				t.Errorf("status %d:\n%s%swant:\n%s", status, out, errs, want)
			}
		})
	}
}
