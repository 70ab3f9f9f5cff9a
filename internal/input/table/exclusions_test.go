package table_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ekmcd/internal/input/table"
	"ekmcd/internal/sensor"
)

// readExclusionsOf reads a file for the sensors a and 007 in Berlin, and returns a line for each exclusion and warning.
func readExclusionsOf(t *testing.T, text string, o table.Options) (string, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "x.csv")
	err := os.WriteFile(path, []byte(text), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	o.Zone, _ = time.LoadLocation("Europe/Berlin")
	o.Sensors = []sensor.Sensor{{ID: "a"}, {ID: "007"}}
	all, warnings, err := table.ReadExclusions(path, o)
	if (err != nil) != (all == nil) {
		t.Errorf("the exclusions are %v, and the error %v", all, err)
	}
	var lines []string
	for _, s := range o.Sensors {
		for _, x := range all[s.ID] {
			lines = append(lines, fmt.Sprintf("%s %s %s %s", s.ID, x.From.Format(time.RFC3339), x.To.Format(time.RFC3339Nano), x.Reason))
		}
	}
	for _, warning := range warnings {
		lines = append(lines, strings.TrimPrefix(warning.Error(), path))
	}
	return strings.Join(lines, "\n"), err
}

const exclusionsHeader = "sensor,from,to,reason\n"

func TestExclusionsFollowTheZone(t *testing.T) {
	for row, want := range map[string]string{
		"":                          "",
		"# a,2026-01-05,2026-01-05": "",
		"a,2026-01-05,2026-01-05,x": "a 2026-01-04T23:00:00Z 2026-01-05T23:00:00Z x",
		"a,2026-03-29,2026-03-29,x": "a 2026-03-28T23:00:00Z 2026-03-29T22:00:00Z x",
		"A,2026-07-01 10:00,,x":     "a 2026-07-01T08:00:00Z 0001-01-01T00:00:00Z x",
		"7,31.01.2026,1 Feb 2026":   "007 2026-01-30T23:00:00Z 2026-02-01T23:00:00Z ",

		"a,2026-01-05 00:00,2026-01-06 00:00,\"wet,\n cold\"": "a 2026-01-04T23:00:00Z 2026-01-05T23:00:00Z wet, cold",
		"a,2026-01-05T10:00:00Z,2026-01-05 10:00 EST,x":       "a 2026-01-05T10:00:00Z 2026-01-05T15:00:00Z x",
		"a,2026-01-05 10:00,2026-01-05 10:00,one":             "a 2026-01-05T09:00:00Z 2026-01-05T09:00:00.000000001Z one",
		"a,2026-10-25 02:10,2026-10-25 02:20,twice":           "a 2026-10-25T00:10:00Z 2026-10-25T01:20:00Z twice",
		"a,2026-03-29 02:30,2026-03-29 04:00,skipped":         "a 2026-03-29T01:00:00Z 2026-03-29T02:00:00Z skipped",
	} {
		got, err := readExclusionsOf(t, exclusionsHeader+row, table.Options{})
		if got != want || err != nil {
			t.Errorf("%q gives %q and %v, not %q", row, got, err, want)
		}
	}
}

func TestExclusionsAreReadAsASpreadsheetSavesThem(t *testing.T) {
	const text = "\ufeffRepairs;;;\r\nReason;Station;Start;End\r\nnew inlet;a;02/03/2026;02/03/2026\r\n;;;\r\nsold;b;02/03/2026;\r\n"
	const want = "a 2026-03-01T23:00:00Z 2026-03-02T23:00:00Z new inlet\n:5: sensor \"b\" is not in the sensor list, so the row is passed over"
	got, err := readExclusionsOf(t, text, table.Options{TimeFormat: "dmy", IgnoreUnlisted: true, Delimiter: ","})
	if got != want || err != nil {
		t.Errorf("got %q and %v", got, err)
	}
}

func TestAMalformedExclusionIsNamedByItsLine(t *testing.T) {
	const good = exclusionsHeader + "a,2026-01-01,2026-01-02,fine\n"
	for text, want := range map[string]string{
		good + "b,2026-01-05,,x":                           `x.csv:3: sensor "b" is not in the sensor list`,
		good + ",2026-01-05,,x":                            "x.csv:3: the row names no sensor",
		good + "a,,2026-01-05,x":                           "x.csv:3: from is empty",
		good + "a,2026-02-30,,x":                           `x.csv:3: from: "2026-02-30" is not a time`,
		good + "a,2026-01-05,soon,x":                       `x.csv:3: to: "soon" is not a time`,
		good + "a,2026-01-05,2026-01-04,x":                 "x.csv:3: to (\"2026-01-04\") is before from",
		good + "a,02/03/2026,,x":                           "x.csv:3: from: \"02/03/2026\" may be 2 March 2026 or 3 February 2026",
		good + "a,2026-01-05":                              "x.csv:3: only 2 of the header's 4 cells",
		good + "a,2026-01-05,,wet, cold":                   "x.csv:3: 5 cells",
		good + "a,2026-01-05,,\"wet\na,2026-01-06,,x\n":    "x.csv:3: a quotation mark is not closed",
		good + "a,2026-01-05,," + strings.Repeat("x", 501): "x.csv:3: the reason has more than 500",
		good + "a,never,,x\na,never,,y":                    "x.csv:4: from",
		"a,2026-01-05,,x\n" + good:                         "x.csv:1: the row is above the header",
		"a,2026-01-05,,x\n":                                "there is no header",
		"":                                                 "the file is empty",
		good + strings.Repeat("a,2026-01-05T00:00:00Z,,\n", table.MaxExclusions): "more than 100000 exclusions",
	} {
		_, err := readExclusionsOf(t, text, table.Options{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.100q gives %v, not %q", text, err, want)
		}
	}
}
