package main

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const (
	imputeFiles = "impute --sensors sensors.csv --readings r.csv "
	gappy       = "time,a,b\n2026-01-01T00:00:00Z,1.0,2\n2026-01-01T01:00:00Z,,3\n2026-01-01T03:00:00Z,3,4\n"
)

func TestImputeWritesWhatWasAskedFor(t *testing.T) {
	inFolder(t, "sensors.csv", "id,x,y,hidden\na,0,0,\nb,100,0,\nc,50,50,true\n", "r.csv", gappy)
	const header = "time,sensor,value,lower,upper,method\n"
	for flags, want := range map[string]string{
		"":                          "time,a,b,c\n0,1.0,2,#\n1,#,3,#\n3,3,4,#\n",
		"--all-steps":               "time,a,b,c\n0,1,2,#\n1,#,3,#\n2,#,#,#\n3,3,4,#\n",
		"--format long":             header + "0,c,#,#,#,*\n1,a,#,#,#,*\n1,c,#,#,#,*\n2,c,#,#,#,*\n3,c,#,#,#,*\n",
		"--format long --step 2h":   header + "0,c,#,#,#,*\n2,c,#,#,#,*\n",
		"--format long --all-steps": header + "0,c,#,#,#,*\n1,a,#,#,#,*\n1,c,#,#,#,*\n2,a,#,#,#,*\n2,b,#,#,#,*\n2,c,#,#,#,*\n3,c,#,#,#,*\n",
	} {
		status, _, errs := invoke(t, imputeFiles+"--out o.csv "+flags, "")
		out, _ := os.ReadFile("o.csv")
		hours := strings.NewReplacer("2026-01-01T0", "", ":00:00Z", "").Replace(string(out))
		pattern := regexp.MustCompile("^" + strings.NewReplacer("#", `-?[\d.]+`, "*", `\w+`).Replace(want) + "$")
		if status != 0 || !pattern.MatchString(hours) {
			t.Errorf("%q: status %d, %s%swant\n%s", flags, status, errs, hours, want)
		}
		if told := strings.Contains(errs, "no row for 1 of its steps"); told != (flags == "" || flags == "--format long") {
			t.Errorf("%q: said %q", flags, errs)
		}
	}
}

func TestImputeSaysWhatStaysEmpty(t *testing.T) {
	inFolder(t, "sensors.csv", "id,x,y\na,0,0\nb,100,0\nvirtual,50,50\n", "r.csv", strings.ReplaceAll(
		"time,a,b\n@0:00,,\n@1:00,1,2\n@2:00,,2\n@3:00,,2\n@4:00,,2\n@5:00,1,2\n", "@", "2026-01-01 0"))
	for flags, want := range map[string]struct {
		empty int
		said  string
	}{
		"":               {0, ""},
		"--live --lag 0": {3, "3 cells stay empty: no sensor has reported yet\n"},
		"--max-gap 1h":   {2, "2 cells stay empty: their sensor has been dark for longer than --max-gap 1h\n"},
	} {
		status, out, errs := invoke(t, imputeFiles+"--timezone UTC --out - "+flags, "")
		empty := len(slices.DeleteFunc(strings.Split(strings.ReplaceAll(strings.TrimSpace(out), "\n", ","), ","), func(cell string) bool { return cell != "" }))
		if _, said, _ := strings.Cut(errs, "\n"); status != 0 || empty != want.empty || said != want.said {
			t.Errorf("%q: status %d\n%s%s", flags, status, errs, out)
		}
	}
}

func TestImputeLosesNothingWhenItRefuses(t *testing.T) {
	inFolder(t, "sensors.csv", threeSensors, "r.csv", gappy, "o.csv", "earlier", "daily.csv", "time,a\n2025-01-01,1\n2025-01-02,2\n")
	for flags, want := range map[string]string{
		"--out r.csv":                   "also an input",
		"--out absent/o.csv":            "cannot write absent/o.csv",
		"--out o.csv --train daily.csv": "r.csv has steps of 1h, but daily.csv of 1d",
		"--out o.csv --train absent":    "absent: no such file",
		"--out o.csv --level 90":        "Try 'ekmcd impute --help'",
		"--out o.csv --timezone Mars":   "Try 'ekmcd impute --help'",
	} {
		if status, _, errs := invoke(t, imputeFiles+flags, ""); status == 0 || !strings.Contains(errs, want) {
			t.Errorf("%s: status %d and %q, want %q", flags, status, errs, want)
		}
	}
	for name, want := range map[string]string{"r.csv": gappy, "o.csv": "earlier"} {
		if got, _ := os.ReadFile(name); string(got) != want {
			t.Errorf("%s became %q", name, got)
		}
	}
}

func TestImputeRefusesOptionsThatWouldDoNothing(t *testing.T) {
	inFolder(t, "sensors.csv", threeSensors, "r.csv", gappy)
	for flags, want := range map[string]string{
		"--method multi-kernel --kernel rbf":  "--kernel does not apply to the method multi-kernel",
		"--method linear --rank 2":            "--rank does not apply to the method linear",
		"--method transfer-map --no-transfer": "--no-transfer does not apply",
		"--horizon 1":                         "add --live",
		"--levels 1,2":                        "add --format long",
	} {
		if status, _, errs := invoke(t, imputeFiles+"--out - "+flags, ""); status != exitUsage || !strings.Contains(errs, want) {
			t.Errorf("%s: status %d and %q, want %q", flags, status, errs, want)
		}
	}
}
