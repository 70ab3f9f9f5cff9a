package main

import (
	"os"
	"strings"
	"testing"
)

func inFolderOfParts(t *testing.T) {
	inFolder(t, "sensors.csv", "id,lat,lon\na,48,3\nb,48,3.1\n",
		"doubtful.csv", "id,lat,lon\na,48,3\nb,0,0\n#old,48,3.2\n",
		"m1.csv", "time,a,b\n2026-01-30,1,2\n2026-01-31,1,2\n", "m2.csv", "time;b;a\n2026-02-01;2,5;1\n2026-02-02;2;\n",
		"a.csv", "time,level\n2026-01-30,1\n2026-01-31,2\n", "b_2026.csv", "time,level\n2026-01-30,3\n2026-01-31,4\n")
}

func TestFileFlags(t *testing.T) {
	inFolderOfParts(t)
	const impute = "impute --out - --sensors sensors.csv "
	for _, c := range []struct {
		args   string
		status int
		says   string
	}{
		{impute + "--readings m2.csv --readings m1.csv", 0, "1 estimates; 2 sensors, 4 steps"},
		{impute + "--readings m?.csv", 0, "2026-01-31T00:00:00Z,1,2\n2026-02-01T00:00:00Z,1,2.5\n"},
		{impute + "--readings a.csv --readings b_2026.csv", 0, "time,a,b\n2026-01-30T00:00:00Z,1,3\n"},
		{impute + "--readings m2.csv --train m1.csv --train a.csv", exitFailure, "the files conflict"},
		{impute + "--readings m1.csv m2.csv", exitUsage, "repeat the flag"},
		{impute + "--readings m1.csv --sensors doubtful.csv", 0, `"doubtful.csv" is used, and not "sensors.csv"`},
		{"check -c a.toml -c b.toml", exitConfig, "takes one file"},
		{"impute --sensors sensors.csv --readings m?.csv --out m2.csv", exitFailure, "also an input"},
		{"impute --out - --sensors doubtful.csv --readings m1.csv", 0, "0°, 0°"},
		{"impute --out - --sensors doubtful.csv --readings m1.csv", 0, "time,a,b\n"},
	} {
		if status, out, errs := invoke(t, c.args, ""); status != c.status || !strings.Contains(out+errs, c.says) {
			t.Errorf("%s: status %d, %s%s", c.args, status, out, errs)
		}
	}
}

func TestImputeCompressesByTheOutputsName(t *testing.T) {
	inFolderOfParts(t)
	invoke(t, "impute --sensors sensors.csv --readings m1.csv --out o.csv.gz", "")
	packed, _ := os.ReadFile("o.csv.gz")
	plain, _ := os.ReadFile("m1.csv")
	_, out, errs := invoke(t, "impute --sensors sensors.csv --readings o.csv.gz --out -", "")
	if !strings.HasPrefix(string(packed), "\x1f\x8b") || out != string(plain) {
		t.Errorf("wrote %q, and read it as %s%s", packed, out, errs)
	}
}

func TestInitMakesOneHistoryOfParts(t *testing.T) {
	for files, want := range map[string]string{
		"m?.csv":                      `history = ["m1.csv", "m2.csv"]`,
		"a.csv --readings b_2026.csv": `history = ["a.csv", "b_2026.csv"]`,
	} {
		inFolderOfParts(t)
		_, _, errs := invoke(t, "init --sensors doubtful.csv --readings "+files, "")
		if text, _ := os.ReadFile("config.toml"); !strings.Contains(string(text), want) {
			t.Errorf("%s: %s%s", files, errs, text)
		}
		if status, _, errs := invoke(t, "check", ""); status != 0 || !strings.Contains(errs, "0°, 0°") {
			t.Errorf("%s: check: status %d, %s", files, status, errs)
		}
		if os.Remove("m2.csv") != nil || os.Remove("b_2026.csv") != nil {
			t.Fatal("cannot remove the second files")
		}
		if status, _, errs := invoke(t, "check", ""); status != exitConfig {
			t.Errorf("%s: check without the second file: status %d, %s", files, status, errs)
		}
	}
}
