package main

import (
	"strings"
	"testing"
)

func TestImputeEstimatesExcludedReadings(t *testing.T) {
	const table = "time,a,b\n2026-01-01 23:00,1,2\n2026-01-02 00:00,7,2\n2026-01-02 01:00,7,2\n"
	inFolder(t, "sensors.csv", "id,x,y\na,0,0\nb,100,0\n", "r.csv", table,
		"x.csv", "sensor,from,to,reason\na,2026-01-02,2026-01-02,wasps\n", "bad.csv", "sensor,from,to\na,2026-01-02,\nc,2026-01-02,\n")
	status, out, errs := invoke(t, imputeFiles+"--method idw --timezone Asia/Tokyo --exclusions x.csv --out -", "")
	if status != 0 || out != strings.ReplaceAll(table, ",7,", ",2,") || !strings.Contains(errs, "r.csv: readings excluded: 2\n") {
		t.Errorf("status %d\n%s%s", status, errs, out)
	}
	for flags, want := range map[string]string{"--exclusions bad.csv --out -": `bad.csv:3: sensor "c"`, "--exclusions x.csv --out x.csv": "x.csv"} {
		status, out, errs := invoke(t, imputeFiles+flags, "")
		if status == 0 || out != "" || !strings.Contains(errs, want) {
			t.Errorf("%s: status %d\n%s%s", flags, status, errs, out)
		}
	}
}
