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
