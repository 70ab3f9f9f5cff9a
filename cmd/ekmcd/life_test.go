package main

import (
	"regexp"
	"strings"
	"testing"
)

func TestImputeKeepsToEachSensorsLife(t *testing.T) {
	inFolder(t, "sensors.csv", "id,x,y,installed,retired,frequency\na,0,0,2026-01-01 01:00,2026-01-01 03:00,\nb,100,0,,,868 MHz\n",
		"r.csv", strings.ReplaceAll("time,a,b\n@0:00,,2\n@1:00,,2\n@2:00,1,2\n@3:00,,2\n@4:00,7,2\n", "@", "2026-01-01 0"))
	status, out, errs := invoke(t, imputeFiles+"--out -", "")
	if want := `^time,a,b\n.*00,,2\n.*00,[\d.]+,2\n.*00,1,2\n.*00,,2\n.*00,7,2\n$`; status != 0 || !regexp.MustCompile(want).MatchString(out) {
		t.Errorf("status %d\n%s%s", status, errs, out)
	}
	for _, said := range []string{`sensor "b": frequency is "868 MHz"`, "\n2 cells stay empty: their sensor is not installed yet, or is retired\n"} {
		if !strings.Contains(errs, said) || strings.Count(errs, "stay empty") != 1 {
			t.Errorf("want %q in\n%s", said, errs)
		}
	}
}

func TestImputeCompletesAStepOnlyIfTheRowsAreFiner(t *testing.T) {
	inFolder(t, "sensors.csv", "id,x,y,cadence\na,0,0,15m\nb,100,0,15m\n", "r.csv", strings.ReplaceAll(
		"time,a,b\n@0:00,1,1\n@0:15,1,1\n@0:30,1,1\n@0:45,1,1\n@1:00,2,2\n@1:15,2,2\n@1:30,,2\n@1:45,2,2\n", "@", "2026-01-01 0"),
		"hourly.csv", "time,a,b\n2026-01-01 00:00,4,4\n2026-01-01 01:00,8,8\n")
	for flags, want := range map[string]string{
		"--readings r.csv --format long":      `method\n2026-01-01T01:00:00Z,a,8,6,[\d.]+,completed\n$`,
		"--readings r.csv --all-steps":        `,4,4\n2026-01-01T01:00:00Z,8,8\n$`,
		"--readings hourly.csv --format long": `method\n$`,
	} {
		status, out, errs := invoke(t, "impute --sensors sensors.csv --kind amount --step 1h --out - "+flags, "")
		if status != 0 || !regexp.MustCompile(want).MatchString(out) || strings.Contains(errs, "stay empty") {
			t.Errorf("%s: status %d\n%s%s", flags, status, errs, out)
		}
	}
}
