package main

import (
	"strings"
	"testing"
	"time"

	"ekmcd/internal/dev/sim"
)

func TestWithHelpsAndObeysLive(t *testing.T) {
	const past, steps, changed = 500, 560, 540
	all := sim.New(6, time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), time.Hour, 1).Take(steps)
	train, readings := all.Fail(0, past, steps).Split(past)
	humidity, altered := all.Humidity(1), all.Humidity(1)
	for _, row := range altered.Rows[changed:] {
		row.Values[0] -= 5
	}
	inFolder(t, "sensors.csv", string(all.SensorsCSV()), "train.csv", string(train.CSV()), "r.csv", string(readings.CSV()),
		"humidity.csv", strings.Replace(string(humidity.CSV()), "s05", "elsewhere", 1),
		"altered.csv", strings.Replace(string(altered.CSV()), "s05", "elsewhere", 1))
	estimates := func(with string) []string {
		status, out, errs := invoke(t, imputeFiles+"--train train.csv --live --lag 2 --format long --out - --with "+with, "")
		lines := strings.Split(strings.TrimSpace(out), "\n")[1:]
		if status != 0 || len(lines) != steps-past {
			t.Fatalf("status %d, %d estimates: %s", status, len(lines), errs)
		}
		return lines
	}
	a, b := estimates("humidity.csv"), estimates("altered.csv")
	for n := range a {
		if step := past + n; step < changed-2 && a[n] != b[n] || step >= changed && a[n] == b[n] {
			t.Errorf("humidity changes from step %d on, and step %d has\n%s\n%s", changed, step, a[n], b[n])
		}
	}
}

func TestAWrongWithIsExplained(t *testing.T) {
	inFolder(t, "sensors.csv", "id,x,y\na,0,0\nb,100,0\n", "r.csv", gappy, "other.csv", gappy,
		"old.csv", strings.ReplaceAll(gappy, "2026", "2020"), "foreign.csv", strings.Replace(gappy, "a,b", "c,d", 1),
		"wind.csv", "time,a,b\n2026-01-01T00:00Z,350,NNW\n")
	for flags, want := range map[string]string{
		"--out - --with r.csv":                        "is the quantity that is estimated",
		"--out - --with other.csv --with ./other.csv": "is given twice",
		"--out - --with old.csv":                      "has no reading of a listed sensor at the steps of r.csv",
		"--out - --with foreign.csv":                  "not in the sensor list",
		"--out - --with wind.csv":                     "give the file as --with direction=FILE",
		"--out - --with counter=none.csv":             " none.csv",
		"--out other.csv --with amount=other.csv":     "is also an input",
	} {
		if status, _, errs := invoke(t, imputeFiles+flags, ""); status == 0 || !strings.Contains(errs, want) {
			t.Errorf("%s: status %d, %s", flags, status, errs)
		}
	}
}
