package main

import (
	"strings"
	"testing"

	"ekmcd/internal/dev/testserver"
	"ekmcd/internal/input/payload"
)

func TestWhatIsPastALimitIsRefusedAtOnce(t *testing.T) {
	const twoMonthsOn = "time,a\n1767225600,1\n1767225601,1\n1767225602,1\n1772409600,1\n"
	inFolder(t, "sensors.csv", threeSensors, "config.toml", oneNetwork,
		"stray.csv", gappy+"2126-01-01T00:00:00Z,1,2\n", "two.csv", "time,a\n2026-01-01,1\n2126-01-01,1\n", "holes.csv", twoMonthsOn, "r.csv", gappy)
	const impute, stray = "impute --sensors sensors.csv --out - --readings ", "stray.csv:5: 2126-01-01 is far"
	publish := "publish --subject t.* --speed 1 --server " + testserver.StartNATS(t).URL
	for args, want := range map[string]string{
		impute + "stray.csv":                              stray,
		impute + "r.csv --train stray.csv":                stray,
		publish + " --readings stray.csv":                 stray,
		"demo --sensors sensors.csv --readings stray.csv": stray,
		impute + "two.csv --step 1h":                      "two.csv:3: only 2 of 876577 steps",
		impute + "holes.csv":                              "holes.csv:5: only 4 of 5184001 steps",
		impute + "r.csv --lag 25":                         "not from 0 to 24",
		impute + "r.csv --step 367d":                      "not from 1ms to 366d",
		"decode --subject t.a":                            "too_large",
	} {
		if status, _, errs := invoke(t, args, strings.Repeat(" ", payload.MaxSize+1)); status == 0 || !strings.Contains(errs, want) {
			t.Errorf("%s: status %d and %q, want %q", args, status, errs, want)
		}
	}
}

func TestPublishRefusesBeforeItConnects(t *testing.T) {
	nats := "[nats]\nlisten = '" + testserver.FreeAddress(t) + "'\n"
	inFolder(t, "sensors.csv", "id,x,y\na.1:2,0,0\nb c,0,1\n", "config.toml", nats+oneNetwork+"sensor_token = 2\n", "r.csv", gappy)
	for flags, want := range map[string]string{
		"": `would not read sensor "b c"`,
		"--subject t.* --server nats://u:hunter2/x@127.0.0.1": "percent-encoded",
	} {
		if status, _, errs := invoke(t, "publish --readings r.csv "+flags, ""); status == 0 || !strings.Contains(errs, want) || strings.Contains(errs, "hunter2") {
			t.Errorf("%q: status %d and %q, want %q", flags, status, errs, want)
		}
	}
}
