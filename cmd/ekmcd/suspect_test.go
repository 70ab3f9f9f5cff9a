package main

import (
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"ekmcd/internal/dev/sim"
)

func TestImputeReplacesASuspectReadingOnRequest(t *testing.T) {
	const row = 250
	series := sim.New(8, time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), time.Hour, 1).Take(300)
	truth := series.Rows[row].Values[0]
	series.Rows[row].Values[0] += 20
	inFolder(t, "sensors.csv", string(series.SensorsCSV()), "r.csv", string(series.CSV()))
	for flags, want := range map[string]float64{"": truth + 20, "--replace-suspect": truth, "--replace-suspect --all-steps": truth} {
		status, out, errs := invoke(t, imputeFiles+"--out - "+flags, "")
		if status != 0 || strings.Contains(errs, "stay empty") {
			t.Fatalf("%q: status %d, %s", flags, status, errs)
		}
		if got, _ := strconv.ParseFloat(strings.Split(strings.Split(out, "\n")[1+row], ",")[1], 64); math.Abs(got-want) > 1.5 {
			t.Errorf("%q: %v, want about %v", flags, got, want)
		}
	}
	for flags, want := range map[string]string{"--kind counter": "does not apply to a counter", "--detect-faults=false": "does nothing"} {
		if status, _, errs := invoke(t, imputeFiles+"--out - --replace-suspect "+flags, ""); status == 0 || !strings.Contains(errs, want) {
			t.Errorf("%q: status %d, %s", flags, status, errs)
		}
	}
}
