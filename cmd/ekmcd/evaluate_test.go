package main

import (
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"ekmcd/internal/dev/sim"
)

const evaluateFiles = "evaluate --sensors sensors.csv --readings r.csv "

func inFolderToEvaluate(t *testing.T) {
	t.Helper()
	s := sim.New(8, time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC), time.Hour, 1).Take(100)
	inFolder(t, "sensors.csv", string(s.SensorsCSV()), "r.csv", string(s.CSV()), "short.csv", gappy, "three.csv", threeSensors, "old.html", "earlier")
}

func TestEvaluatePrintsOnlyTheJSONOfItsManual(t *testing.T) {
	manual, err := os.ReadFile("../../docs/reference/evaluate.md")
	if err != nil {
		t.Fatal(err)
	}
	inFolderToEvaluate(t)
	status, out, errs := invoke(t, evaluateFiles+"--json --report old.html --levels 5 --history 60h", "")
	var got struct {
		Methods []struct {
			Name    string
			MAE     float64
			Sensors []struct{ Count int }
		}
	}
	if err := json.Unmarshal([]byte(out), &got); status != 0 || errs != "" || err != nil || len(got.Methods) != 3 {
		t.Fatalf("status %d, %v, %s%s", status, err, errs, out)
	}
	for k, m := range got.Methods {
		if m.MAE <= 0 || m.MAE < got.Methods[max(k-1, 0)].MAE || len(m.Sensors) != 2 || m.Sensors[0].Count != 30 {
			t.Errorf("in place %d is %+v", k, m)
		}
	}
	withoutMakers := regexp.MustCompile(`(?s)("made_by": )\{.*?\}`).ReplaceAllString(out, "$1")
	for _, key := range regexp.MustCompile(`"(\w+)":`).FindAllStringSubmatch(withoutMakers, -1) {
		if !strings.Contains(string(manual), "`"+key[1]+"`") {
			t.Fatalf("docs/reference/evaluate.md lacks the key %s", key[1])
		}
	}
	if page, _ := os.ReadFile("old.html"); !strings.Contains(string(page), got.Methods[0].Name+" against the truth") {
		t.Errorf("the report is %.200s", page)
	}
}

func TestEvaluateSaysWhatIsWrong(t *testing.T) {
	inFolderToEvaluate(t)
	for _, c := range []struct {
		flags  string
		status int
		says   string
	}{
		{"--methods idw --case gaps --hide 8 --settled", 0, "8 of 8 sensors dark in random gaps"},
		{"--methods kmc --kernel cosine --hide 1", 0, "\nkmc:cosine "},
		{"--methods magic", exitUsage, `the method "magic"`},
		{"--methods=", exitUsage, "name is empty"},
		{"--kernels=", exitUsage, "name is empty"},
		{"--kernels all --kernel rbf", exitUsage, "kernel kernels"},
		{"--case storm", exitUsage, `--case is "storm"`},
		{"--hide 0", exitUsage, "--hide is 0"},
		{"--hide 1 --hide-sensors a", exitUsage, "hide hide-sensors"},
		{"--hide-sensors=", exitUsage, "names no sensor"},
		{"--history 0s", exitUsage, "--history"},
		{"--history 1d --case virtual", exitUsage, "no history"},
		{"--levels 2,1", exitUsage, "--levels must"},
		{"--methods idw,linear --rank 3", exitUsage, "takes a rank"},
		{"--settled --horizon 1", exitUsage, "only to live estimates"},
		{"--report -", exitUsage, "--report needs"},
		{"--methods idw,gasm", exitFailure, "gasm needs positions along a road"},
		{"--report absent/r.html --hide 99", exitFailure, "cannot write absent/r.html"},
		{"--report r.csv", exitFailure, "also an input"},
	} {
		status, out, errs := invoke(t, evaluateFiles+c.flags, "")
		if status != c.status || !strings.Contains(out+errs, c.says) || status != 0 && out != "" {
			t.Errorf("%s: status %d and %q, want %d and %q", c.flags, status, out+errs, c.status, c.says)
		}
	}
	expect(t, "evaluate --sensors three.csv --readings short.csv --report old.html", exitFailure, "short.csv: only 3 steps")
	if page, _ := os.ReadFile("old.html"); string(page) != "earlier" {
		t.Errorf("a failure left the report as %.200q", page)
	}
}
