package main

import (
	"strings"
	"testing"
)

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func TestOneMessageFeedsSeveralNetworks(t *testing.T) {
	var config string
	for name, keys := range map[string]string{
		"temp": "missing = ['-127', 'err']", "co2": "valid = [250, 10000]", "rain": "kind = 'amount'", "wind": "kind = 'direction'",
	} {
		config += strings.Replace(oneNetwork, "'t'", "'"+name+"'", 1) + "value_path = '" + name + "'\n" + keys + "\n"
	}
	inFolder(t, "sensors.csv", threeSensors, "config.toml", config)
	for fields, want := range map[string][]string{
		`"temp":-127.0,"co2":65535,"rain":-0.2,"wind":"NNW"`: {"temp: refused, no_value", "co2: refused, out_of_range", "rain: refused, negative_amount", `"value":337.5`},
		`"temp":"ERR","co2":10000,"rain":0,"wind":"up"`:      {"temp: refused, no_value", `"value":10000`, `"value":0}`, "wind: refused, bad_value"},
		`"temp":"NNW","co2":null,"wind":"south-west"`:        {"temp: refused, bad_value", "co2: nothing in", "rain: nothing in", `"value":225`},
	} {
		_, stdout, stderr := invoke(t, "decode --subject t.a", `{"sensor":"a",`+fields+"}")
		wantAll(t, stdout+stderr, want...)
		if lines := strings.Count(stdout+stderr, "\n"); lines != len(want) {
			t.Errorf("%s gives %d lines", fields, lines)
		}
	}
}

func TestImputeEstimatesInvalidReadingsWithinTheRange(t *testing.T) {
	inFolder(t, "sensors.csv", threeSensors, "in.csv", "time,a,b,c\n2026-01-01,5,5,5\n2026-01-02,9999,7,7\n2026-01-03,-1,7,7\n")
	const impute = "impute --sensors sensors.csv --readings in.csv --out - "
	_, stdout, stderr := invoke(t, impute+"--valid=0,7", "")
	wantAll(t, stderr, "9999 is outside the valid range, 0 to 7; readings refused in this file: 2", "2 estimates")
	if strings.Contains(stdout, "9999") || strings.Contains(stdout, ",-1") {
		t.Errorf("a refused reading remains:\n%s", stdout)
	}
	_, stdout, _ = invoke(t, impute+"--valid=0,7 --format long", "")
	wantAll(t, stdout, ",7,idw\n")
	_, _, stderr = invoke(t, impute+"--kind amount", "")
	wantAll(t, stderr, "-1 is negative", "error codes (9999)", "2 estimates")
	expect(t, impute+"--valid=7,0", exitUsage, "the lesser first")
	expect(t, impute+"--valid=0,7 --min 8", exitUsage, "no value between")
}

func TestImputeReadsCompassPoints(t *testing.T) {
	inFolder(t, "sensors.csv", threeSensors, "in.csv", "time,a,b,c\n2026-01-01,N,nne,10\n2026-01-02,SW,,SW\n")
	const impute = "impute --sensors sensors.csv --readings in.csv --out -"
	expect(t, impute, 1, "if it is a compass point, set --kind to direction")
	expect(t, impute+" --kind direction", 0, "2026-01-01,0,22.5,10\n2026-01-02,225,")
}
