package main

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
	"time"

	"ekmcd/internal/dev/sim"
)

const explainFiles = "explain --sensors s.csv --readings r.csv "

func simulated(sensors, steps int) sim.Series {
	return sim.New(sensors, time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), time.Hour, 1).Take(steps)
}

func TestExplainReportsOnAnyNetworkWithAModel(t *testing.T) {
	constant := simulated(3, 120)
	for _, row := range constant.Rows {
		clear(row.Values)
	}
	for _, c := range []struct {
		series      sim.Series
		flags, says string
	}{
		{simulated(6, 120).Fail(2, 5, 9), "--draws 4", `^Taking \S+, the sensor with the most gaps.*relies most on.*factor +share.*clustered +4 +2 `},
		{simulated(2, 120), "--lag 0", `has one neighbour.*it takes 6 sensors with enough readings, and there are 2`},
		{simulated(3, 200).Fail(0, 70, 200), "--draws 0", `fitted on 49 steps.* on 21 later ones.*Skipped, as --draws is 0`},
		{constant, "--detect-faults=false", `No one neighbour matters.*Nothing varies`},
	} {
		inFolder(t, "s.csv", string(c.series.SensorsCSV()), "r.csv", string(c.series.CSV()))
		status, out, errs := invoke(t, explainFiles+c.flags, "")
		if status != 0 || !regexp.MustCompile("(?s)"+c.says).MatchString(out) || strings.Contains(out, "NaN") {
			t.Errorf("status %d, %s%swant %s", status, errs, out, c.says)
		}
		var report struct{ Sensor string }
		_, encoded, errs := invoke(t, explainFiles+c.flags+" --json", "")
		if err := json.Unmarshal([]byte(encoded), &report); err != nil || !strings.Contains(out, "Sensor "+report.Sensor+" by ekmc") {
			t.Errorf("%v, %s%s", err, errs, encoded)
		}
	}
}

func TestExplainSaysWhyItCannot(t *testing.T) {
	three := simulated(3, 120).Fail(1, 30, 120)
	for _, c := range []struct {
		series      sim.Series
		flags, says string
	}{
		{three, "--method kriging", "kriging fits no model"},
		{three, "--sensor nobody", `"nobody" is not in the list`},
		{three, "--sensor " + three.Sensors[1].ID, "too little history: 30 readings"},
		{three, "--draws 2", "Try 'ekmcd explain --help'"},
		{simulated(3, 40), "", "no sensor has the 70 readings"},
		{simulated(1, 120), "", "its model has no neighbours"},
		{simulated(1, 120), "--method kmc", "its model has no neighbours"},
	} {
		inFolder(t, "s.csv", string(c.series.SensorsCSV()), "r.csv", string(c.series.CSV()))
		if status, out, errs := invoke(t, explainFiles+c.flags, ""); status == 0 || out != "" || !strings.Contains(errs, c.says) {
			t.Errorf("%q: status %d, %s%swant %s", c.flags, status, errs, out, c.says)
		}
	}
}
