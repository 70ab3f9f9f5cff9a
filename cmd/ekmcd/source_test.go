package main

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"ekmcd/internal/dev/sim"
)

func simulatedHours(steps int) sim.Series {
	return sim.New(6, time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC), time.Hour, 1).Take(steps)
}

var runTime = regexp.MustCompile(`"seconds": [^,\n]*`)

// result returns what a command that succeeds prints, less the time that it took.
func result(t *testing.T, args ...string) string {
	t.Helper()
	status, out, errs := invokeWords(t, args...)
	if status != 0 {
		t.Fatalf("ekmcd %q: status %d: %s", args, status, errs)
	}
	return runTime.ReplaceAllString(out, "")
}

// invokeWords is like invoke, but splits only its first argument into words.
func invokeWords(t *testing.T, args ...string) (status int, stdout, stderr string) {
	var out, errs strings.Builder
	status = execute(t.Context(), append(strings.Fields(args[0]), args[1:]...), strings.NewReader(""), &out, &errs)
	return status, out.String(), errs.String()
}

const configuredNetworks = `
[defaults]
sensors = "sensors.csv"
subjects = ["s.>"]
step = "2h"

[[network]]
name = "air"
value_path = "air"
history = "air.csv"
method = "kmc"
kernel = "linear"
lag = 1
interval_level = 0.8
min = 9
missing = ["-5"]

[[network]]
name = "wet"
value_path = "wet"
history = "wet.csv"
uses = ["air"]

[[network]]
name = "new"
value_path = "new"
offset = "1h"
hold = "6h"
`

func inConfiguredFolder(t *testing.T) {
	air := simulatedHours(240)
	air.Rows[3].Values[1] = -5
	inFolder(t, "sensors.csv", string(air.SensorsCSV()), "air.csv", string(air.CSV()), "wet.csv", string(simulatedHours(240).Humidity(2).CSV()),
		"config.toml", configuredNetworks)
}

func TestAConfigurationGivesWhatItsFlagsWouldAndFlagsOverrideIt(t *testing.T) {
	inConfiguredFolder(t)
	const (
		air    = " -c config.toml --network air "
		files  = " --sensors sensors.csv --readings air.csv --step 2h "
		asAir  = files + "--lag 1 --level 0.8 --min 9 --missing -5 "
		linear = "--method kmc --kernel linear"
	)
	for configured, flags := range map[string]string{
		"evaluate --json" + air:                        "evaluate --json" + asAir + "--methods ekmc,kriging,idw,kmc:linear",
		"evaluate --json" + air + "--methods idw":      "evaluate --json" + asAir + "--methods idw",
		"explain --json --draws 0" + air:               "explain --json --draws 0" + asAir + linear,
		"advise --json --add 1 --remove 1" + air:       "advise --json --add 1 --remove 1" + asAir + linear,
		"advise --json --add 0 --method idw" + air:     "advise --json --add 0 --method idw" + asAir,
		"explain --json --draws 0 --method ekmc" + air: "explain --json --draws 0" + asAir,

		"evaluate --json --methods kmc --kernel rbf --level 0.9 --min -Inf --step 1h --missing -6" + air: "evaluate --json --methods kmc --kernel rbf --lag 1" + files + "--step 1h",
		"evaluate --json --methods idw --readings wet.csv" + air:                                         "evaluate --json --methods idw --sensors sensors.csv --readings wet.csv --step 2h --lag 1 --level 0.8 --min 9",
	} {
		if got, want := result(t, configured), result(t, flags); got != want {
			t.Errorf("ekmcd %s:\n%s\nbut ekmcd %s:\n%s", configured, got, flags, want)
		}
	}
}

func TestAConfigurationGivesTheUsedNetworksAndTheGrid(t *testing.T) {
	inConfiguredFolder(t)
	const evaluate = "evaluate --json --methods ekmc --hide 1 "
	used := result(t, evaluate+"-c config.toml --network wet")
	if alone := result(t, evaluate+"--sensors sensors.csv --readings wet.csv --step 2h"); used == alone {
		t.Error("the used network changes nothing")
	}
	const shifted = `"test_from": "2024-03-07T23:00:00Z"`
	if out := result(t, "evaluate --json --methods idw -c config.toml --network new --readings air.csv"); !strings.Contains(out, shifted) {
		t.Errorf("the offset is lost: %s", out)
	}

	later := sim.New(6, time.Date(2025, 3, 1, 0, 0, 0, 0, time.UTC), time.Hour, 1).Take(100)
	if err := os.WriteFile("later.csv", later.CSV(), 0o600); err != nil {
		t.Fatal(err)
	}
	if status, _, errs := invoke(t, "evaluate --methods idw -c config.toml --network wet --readings later.csv", ""); status != 0 || !strings.Contains(errs, "network air is not used") {
		t.Errorf("a used network of another time: status %d and %q", status, errs)
	}
}

func TestMistakesInTheSourceOfAnInput(t *testing.T) {
	inConfiguredFolder(t)
	for _, c := range []struct {
		args   string
		status int
		says   string
	}{
		{"evaluate", exitUsage, "give --sensors and --readings, or --config, or --influxdb"},
		{"advise --readings air.csv", exitUsage, `"sensors" not set`},
		{"explain -c config.toml", exitUsage, `--network must be one of ["air" "wet" "new"]`},
		{"explain --network air", exitUsage, "--network needs --config"},
		{"explain -c absent.toml", exitConfig, "absent.toml: no such file"},
		{"evaluate -c config.toml --network new", exitFailure, "network new has no history file, and no readings in InfluxDB"},
		{"evaluate -c config.toml --network new --kind amount", exitUsage, "--hold does not apply to an amount or a sum, which would be counted again at every step; the flags that are not given have the values of config.toml"},
		{"evaluate -c config.toml --network air --report config.toml", exitFailure, "config.toml is also an input"},
		{"evaluate -c config.toml --network wet --report air.csv", exitFailure, "air.csv is also an input"},
		{"evaluate -c config.toml --network air --from 2024-01-01", exitUsage, "--from needs --measurement"},
		{"evaluate -c config.toml --network air --measurement raw", exitUsage, "give the server with --influxdb"},
		{"evaluate --measurement raw --readings air.csv", exitUsage, "--readings is for a file of readings"},
		{"init --measurement raw --attributes height", exitUsage, "--attributes needs a sensor list"},
		{"init --step 1h", exitUsage, `"sensors" not set`},
	} {
		if status, _, errs := invoke(t, c.args, ""); status != c.status || !strings.Contains(errs, c.says) {
			t.Errorf("ekmcd %s: status %d and %q, want %d and %q", c.args, status, errs, c.status, c.says)
		}
	}
}
