package main

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

// localTable returns rows that are so many hours apart on a zone's clocks, and the time of each. The sensor b lacks every third.
func localTable(t *testing.T, zone, first string, hours, rows int, layout string) (text string, times []string) {
	t.Helper()
	z, err := time.LoadLocation(zone)
	if err != nil {
		t.Fatal(err)
	}
	start, _ := time.Parse("2006-01-02 15", first)
	text = "time,a,b,c\n"
	for i := range rows {
		clock := start.Add(time.Duration(i*hours) * time.Hour)
		at := time.Date(clock.Year(), clock.Month(), clock.Day(), clock.Hour(), 0, 0, 0, z)
		if at.Hour() != clock.Hour() { // the clocks skipped it
			_, at = at.Add(-2 * time.Hour).ZoneBounds()
		}
		stamp, b := clock.Format(layout), fmt.Sprint(5+i%4)
		if layout == time.RFC3339 {
			stamp = at.Format(layout)
		}
		if i%3 == 1 {
			b = ""
		}
		text += fmt.Sprintf("%s,%d,%s,%d\n", stamp, 4+i%4, b, 6+i%4)
		times = append(times, at.UTC().Format(time.RFC3339))
	}
	return text, times
}

func mustRun(t *testing.T, args string) (stdout, stderr string) {
	t.Helper()
	status, stdout, stderr := invoke(t, args, "")
	if status != 0 {
		t.Fatalf("%s: status %d: %s", args, status, stderr)
	}
	return stdout, stderr
}

const imputeLocal = "impute --sensors sensors.csv --readings readings.csv --out - "

func TestRowsOnLocalStepsKeepTheirTimes(t *testing.T) {
	for _, c := range []struct {
		zone, first string
		hours, rows int
		layout      string
	}{
		{"Europe/Berlin", "2025-03-27 00", 24, 8, time.DateTime},
		{"Europe/Berlin", "2025-03-30 00", 24, 2, time.DateOnly},
		{"Europe/Berlin", "2025-01-10 00", 24, 8, time.DateOnly},
		{"Europe/Berlin", "2025-10-25 00", 6, 12, time.DateTime},
		{"Europe/London", "2025-10-23 09", 24, 8, time.RFC3339},
		{"America/Denver", "2025-02-17 07", 168, 8, time.DateTime},
		{"Australia/Adelaide", "2025-04-03 09", 24, 8, time.RFC3339},
		{"Australia/Lord_Howe", "2025-10-02 00", 24, 8, time.DateOnly},
		{"America/Santiago", "2025-09-03 00", 24, 8, time.DateOnly},
		{"America/Santiago", "2025-09-07 00", 24, 8, time.DateTime},
		{"America/Havana", "2025-03-08 00", 12, 8, time.DateTime},
		{"America/Havana", "2025-10-29 00", 24, 8, time.DateOnly},
	} {
		readings, times := localTable(t, c.zone, c.first, c.hours, c.rows, c.layout)
		inFolder(t, "sensors.csv", threeSensors, "readings.csv", readings)
		for _, step := range []string{"", fmt.Sprintf(" --step %dh", c.hours)} {
			out, _ := mustRun(t, imputeLocal+"--all-steps --timezone "+c.zone+step)
			rows := strings.Split(strings.TrimSpace(out), "\n")[1:]
			if len(rows) != len(times) || strings.Contains(out, ",,") {
				t.Fatalf("%+v%s:\n%s", c, step, out)
			}
			for i, row := range rows {
				if want := fmt.Sprintf("%s,%d,", times[i], 4+i%4); !strings.HasPrefix(row, want) {
					t.Errorf("%+v%s: got %s, want %s", c, step, row, want)
				}
			}
		}
	}
}

func TestOffsetsThatChangeAskForTheZone(t *testing.T) {
	readings, _ := localTable(t, "Europe/London", "2025-03-27 00", 24, 8, time.RFC3339)
	inFolder(t, "sensors.csv", threeSensors, "readings.csv", readings)
	for _, step := range []string{"", "--step 1d"} {
		status, _, stderr := invoke(t, imputeLocal+step, "")
		if status == 0 || !strings.Contains(stderr, "set --timezone") {
			t.Errorf("%q: status %d: %s", step, status, stderr)
		}
	}
}

func TestHoursAreSummedIntoLocalDays(t *testing.T) {
	for first, want := range map[string]string{
		"2025-03-28T23:00:00Z": "2025-03-28T23:00:00Z,24,24,24\n2025-03-29T23:00:00Z,23,23,23\n2025-03-30T22:00:00Z,13,13,13\n",
		"2025-10-24T22:00:00Z": "2025-10-24T22:00:00Z,24,24,24\n2025-10-25T22:00:00Z,25,25,25\n2025-10-26T23:00:00Z,11,11,11\n",
	} {
		start, _ := time.Parse(time.RFC3339, first)
		readings := "time,a,b,c\n"
		for hour := range 60 {
			readings += start.Add(time.Duration(hour)*time.Hour).Format(time.RFC3339) + ",1,1,1\n"
		}
		inFolder(t, "sensors.csv", threeSensors, "readings.csv", readings)
		const args = imputeLocal + "--all-steps --kind amount --step 1d --timezone Europe/Berlin"
		out, _ := mustRun(t, args+" --local-steps")
		wantAll(t, out, want)
		out, warnings := mustRun(t, args)
		wantAll(t, out+warnings, "T00:00:00Z,24,24,24\n", "days of UTC", "--local-steps")
	}
}

func TestTrainingOnTheOtherSideOfAClockChange(t *testing.T) {
	train, _ := localTable(t, "Europe/Berlin", "2025-09-01 00", 24, 50, time.DateOnly)
	readings, times := localTable(t, "Europe/Berlin", "2025-11-01 00", 24, 5, time.DateOnly)
	inFolder(t, "sensors.csv", threeSensors, "readings.csv", readings, "train.csv", train)
	const args = imputeLocal + "--all-steps --train train.csv --timezone Europe/Berlin"
	got, _ := mustRun(t, args)
	if want, _ := mustRun(t, args+" --local-steps"); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	wantAll(t, got, times...)
}

func TestInitAndCheckKnowLocalDays(t *testing.T) {
	readings, _ := localTable(t, "Europe/Berlin", "2025-01-10 07", 24, 8, time.DateTime)
	inFolder(t, "sensors.csv", threeSensors, "readings.csv", readings)
	mustRun(t, "init --sensors sensors.csv --readings readings.csv --timezone Europe/Berlin")
	config, err := os.ReadFile("config.toml")
	if err != nil {
		t.Fatal(err)
	}
	wantAll(t, string(config), `local_steps = "true"`, `offset = "7h"`)
	if out, warnings := mustRun(t, "check"); strings.Contains(out+warnings, "local_steps") {
		t.Error(out, warnings)
	}

	writeFile(t, "config.toml", strings.Replace(string(config), `local_steps = "true"`, "", 1))
	out, warnings := mustRun(t, "check")
	wantAll(t, out+warnings, "the steps are days of UTC", `set local_steps = true and offset = "7h"`)

	writeFile(t, "config.toml", strings.Replace(string(config), `timezone = "Europe/Berlin"`, "", 1))
	expect(t, "check", 78, "needs timezone")
}
