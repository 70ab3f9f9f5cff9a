package pipeline

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"ekmcd/internal/daemon/status"
	"ekmcd/internal/dev/sim"
	"ekmcd/internal/dev/testserver"
	"ekmcd/internal/sensor"
)

var (
	ruleSelector = regexp.MustCompile(`(ekmcd_\w+)(?:\{(\w+)(?:=|=~|!~)"([^"]*)"\})?`)
	ruleLabel    = regexp.MustCompile(`\$labels\.(\w+)`)
)

// unservedSeries returns what the rules select or put in their text, and a page of metrics lacks.
func unservedSeries(rules, metrics string) (lacking []string) {
	require := func(name, label string) {
		if !regexp.MustCompile(`(?m)^` + name + `\{(.*,)?` + label).MatchString(metrics) {
			lacking = append(lacking, name+"{"+label+"}")
		}
	}
	for rule := range strings.SplitSeq(regexp.MustCompile(`(?m)^ *#.*$`).ReplaceAllString(rules, ""), "- alert:") {
		selectors := ruleSelector.FindAllStringSubmatch(rule, -1)
		for _, s := range selectors {
			require(s[1], "network=")
			for value := range strings.FieldsFuncSeq(s[3], func(r rune) bool { return r == '|' }) {
				require(s[1], s[2]+`="`+value+`"`)
			}
		}
		for _, label := range ruleLabel.FindAllStringSubmatch(rule, -1) {
			if len(selectors) > 0 { // an alert has the labels of its first selector
				require(selectors[0][1], label[1]+"=")
			}
		}
	}
	return lacking
}

// promtool tests the rules on invented series. This tests that a daemon serves those series.
func TestADaemonServesWhatTheAlertRulesUse(t *testing.T) {
	const steps, stuckFrom, darkFrom = 260, 230, 250
	s := sim.New(8, time.Date(2014, 5, 1, 0, 0, 0, 0, time.UTC), time.Hour, 1).Take(steps).Fail(0, darkFrom, steps)
	for _, row := range s.Rows[stuckFrom:] {
		row.Values[1] = s.Rows[stuckFrom].Values[1]
	}
	h := newHarness(t, s.Sensors)
	h.start()
	h.publish(sim.Series{Sensors: []sensor.Sensor{{ID: "unlisted"}}, Rows: []sim.Row{{Time: s.Rows[0].Time, Values: []float64{1}}}})
	h.publish(s)
	h.awaitPage("/metrics", `ekmcd_sensor_dark_steps{network="air",sensor="s00"} 8`) // the last two steps stay open
	h.awaitPage("/metrics", `ekmcd_sensor_suspect{network="air",sensor="s01"} 1`)

	rules, err := os.ReadFile("../prometheus/alerts.yml")
	check(t, err)
	_, metrics := testserver.Get(t, "http://"+h.config.HTTP.Listen+"/metrics")
	if lacking := unservedSeries(string(rules), metrics); len(lacking) > 0 {
		t.Errorf("the daemon does not serve %q", lacking)
	}
	misspelt := strings.NewReplacer("dark_steps", "dark_step", "no_broker", "no_nats", "labels.reason", "labels.cause").Replace(string(rules))
	for _, want := range []string{"ekmcd_sensor_dark_step{network=}", `ekmcd_problem_since_timestamp_seconds{kind="no_nats"}`, "ekmcd_refused_total{cause=}"} {
		if !slices.Contains(unservedSeries(misspelt, metrics), want) {
			t.Errorf("a rule that uses %s would pass this test", want)
		}
	}

	troubles := status.Check{}.Troubles(h.fetchReport())
	for _, want := range []string{`air: dark: "s00" since 2014-05-11 10:00:00 UTC`, `air: suspect: "s01"`} {
		if !slices.Contains(troubles, want) {
			t.Errorf("a check finds %q, and not %s", troubles, want)
		}
	}
}

func TestAFailingCheckpointIsAProblemUntilOneIsSaved(t *testing.T) {
	first, second := hourly(20).Split(10)
	h := newHarness(t, first.Sensors)
	h.config.CheckpointEvery = time.Millisecond
	h.start()
	h.awaitPage("/grid", "network air has not yet closed a step with a reading") // the loop has made a pass
	folder := filepath.Join(h.config.StateDir, "air.checkpoint")
	testserver.Eventually(t, "a file stands where the checkpoint's folder should", func() bool {
		return os.RemoveAll(folder) == nil && os.WriteFile(folder, nil, 0o600) == nil
	})
	h.publish(first)
	h.awaitProblem(status.NoCheckpoint, "air.checkpoint")
	check(t, os.Remove(folder))
	h.publish(second)
	h.awaitPage("/metrics", `ekmcd_problem_since_timestamp_seconds{kind="checkpoint_failing",network="air"} 0`)
}
