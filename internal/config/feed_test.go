package config

import (
	"strings"
	"testing"
	"time"
)

func TestKeysOfValuesAndTimesReachTheFeed(t *testing.T) {
	n := mustLoad(t, folder(t)(network+`require_time = true
early = "2s"
ignore_keys = "qc"
below_limit = "half"
unit = "mg/l"
`)).Networks[0]
	noon := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	readings, refusals := n.Try("sensors.temperature.a", []byte(`[{"sensor":"a","time":"2026-01-01T11:59:58Z","value":"<1","qc":"bad"},
		{"sensor":"a","value":1}, {"sensor":"a","value":"1 ppm"}]`), noon)
	if len(readings) != 1 || readings[0].Value != 0.5 || !readings[0].Time.Equal(noon) {
		t.Errorf("the readings are %v", readings)
	}
	if len(refusals) != 2 || refusals[0].Reason != "no_time" || refusals[1].Reason != "other_unit" {
		t.Errorf("the refusals are %v", refusals)
	}
	for keys, want := range map[string]string{`early = "31m"`: "to 30m", "format = \"value\"\nrequire_time = true": "does not apply"} {
		if _, err := Load(folder(t)(network + keys)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", keys, err)
		}
	}
}
