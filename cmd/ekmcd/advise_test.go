package main

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"ekmcd/internal/command/advise"
	"ekmcd/internal/dev/sim"
)

func TestAdvise(t *testing.T) {
	series := sim.New(6, time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC), time.Hour, 1).Take(120)
	short, _ := series.Split(50)
	inFolder(t, "s.csv", string(series.SensorsCSV()), "r.csv", string(series.CSV()), "short.csv", string(short.CSV()))
	const command = "advise --sensors s.csv --readings "

	var advice advise.Advice
	status, stdout, stderr := invoke(t, command+"r.csv --remove 1 --add 2 --json", "")
	if err := json.Unmarshal([]byte(stdout), &advice); status != 0 || err != nil || len(advice.Remove) != 1 || len(advice.Add) != 2 {
		t.Fatalf("status %d, %v:\n%s%s", status, err, stdout, stderr)
	}
	for _, c := range []struct {
		args   string
		status int
		want   string
	}{
		{"r.csv --remove 1 --add 0", 0, "\n  " + advice.Remove[0].Sensor + " "},
		{"r.csv --remove 0", 0, "not a measurement"},
		{"r.csv --remove -1", exitUsage, "from 0 to 100"},
		{"r.csv --method gasm", exitFailure, "s.csv: gasm needs positions along a road"},
		{"short.csv", exitFailure, "the readings have 50 steps, and advice needs 80"},
	} {
		if status, stdout, stderr := invoke(t, command+c.args, ""); status != c.status || !strings.Contains(stdout+stderr, c.want) {
			t.Errorf("%s: status %d, want %d and %q:\n%s%s", c.args, status, c.status, c.want, stdout, stderr)
		}
	}
}
