package evaluate

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"ekmcd/internal/command/holdout"
	"ekmcd/internal/engine"
	"ekmcd/internal/sensor"
)

// whole returns hourly data in which the sensors s0, s1… always read 1.
func whole(sensors, rows int) holdout.Data {
	d := holdout.Data{Settings: engine.Defaults("t", time.Hour)}
	for i := range sensors {
		d.Sensors = append(d.Sensors, sensor.Sensor{ID: fmt.Sprint("s", i)})
	}
	for row := range rows {
		d.Steps, d.Rows = append(d.Steps, int64(row)), append(d.Rows, slices.Repeat([]float64{1}, sensors))
	}
	return d
}

func without(d holdout.Data, sensor, from, to int) holdout.Data {
	for _, row := range d.Rows[from:to] {
		row[sensor] = math.NaN()
	}
	return d
}

func TestWhichSensorsAreHidden(t *testing.T) {
	for _, c := range []struct {
		data holdout.Data
		plan Plan
		want string
	}{
		{whole(10, 100), Plan{}, "[0 4 8]"},
		{whole(10, 100), Plan{Seed: 7}, "[3 7]"},
		{whole(2, 100), Plan{Seed: 3}, "[1]"},
		{whole(96, 100), Plan{}, "[0 8 16 24 32 40 48 56 64 72 80 88]"},
		{whole(16, 100), Plan{Count: 2, Seed: 1}, "[1 9]"},
		{whole(10, 100), Plan{Count: 5, Seed: 1}, "[1 3 5 7 9]"},
		{whole(3, 100), Plan{Count: 3, Case: Gaps}, "[0 1 2]"},
		{whole(10, 100), Plan{IDs: []string{"s7", "s2", "s7"}}, "[2 7]"},
		{without(without(whole(10, 100), 0, 0, 36), 5, 70, 86), Plan{}, "[1 6]"},
		{without(without(whole(10, 100), 0, 0, 35), 4, 70, 85), Plan{}, "[0 4 8]"},
		{without(whole(6, 100), 2, 0, 70), Plan{All: true}, "[0 1 3 4 5]"},
		{whole(2, 100), Plan{All: true}, "[0 1]"},

		{whole(1, 100), Plan{All: true}, "no reading would be left"},
		{whole(10, 34), Plan{}, "only 34 steps have readings; it takes 35"},
		{whole(1, 100), Plan{}, "no reading would be left"},
		{whole(3, 100), Plan{Count: 3}, "no reading would be left"},
		{whole(3, 100), Plan{Count: 4}, "--hide is 4, but only 3 sensors"},
		{whole(3, 100), Plan{IDs: []string{"x"}}, `"x", which is not in the list`},
		{without(whole(3, 100), 1, 70, 100), Plan{IDs: []string{"s1"}}, `"s1", which has no reading`},
		{without(without(whole(2, 100), 0, 0, 70), 1, 70, 100), Plan{}, "no sensor has enough readings"},
	} {
		if trial, err := c.plan.trial(c.data); !strings.Contains(fmt.Sprint(trial.sensors, err), c.want) || (err == nil) != (c.want[0] == '[') {
			t.Errorf("%+v: got %v, %v; want %s", c.plan, trial.sensors, err, c.want)
		}
	}
}

// darkOf draws the rows in which a sensor is hidden.
func darkOf(t *testing.T, p Plan, d holdout.Data, sensor int) string {
	t.Helper()
	trial, err := p.trial(d)
	if err != nil {
		t.Fatal(err)
	}
	rows := []byte(strings.Repeat(".", len(d.Rows)))
	for row := range rows {
		if trial.rounds[0](row, sensor) {
			rows[row] = '#'
		}
	}
	return string(rows)
}

func TestWhichRowsAreHidden(t *testing.T) {
	d := whole(2, 40)
	for want, plan := range map[string]Plan{
		"............................############": {Case: Outage},
		"#######################.....############": {Case: Outage, History: 5 * time.Hour},
		"########################################": {Case: Virtual},
	} {
		if got, other := darkOf(t, plan, d, 0), darkOf(t, plan, d, 1); got != want || strings.Contains(other, "#") {
			t.Errorf("%+v hides\n%s\n%s", plan, got, other)
		}
	}
}

func TestGapsFollowTheirSeedAndTheirRates(t *testing.T) {
	d := whole(2, 200_000)
	dark := darkOf(t, Plan{Case: Gaps}, d, 0)
	if dark != darkOf(t, Plan{Case: Gaps}, d, 0) || dark == darkOf(t, Plan{Case: Gaps, Seed: 4}, d, 0) {
		t.Error("the seed does not decide the gaps")
	}
	if strings.Contains(dark[:d.Cut()], "#") {
		t.Error("a gap is in the training rows")
	}
	// Of 60,000 steps, runs cover 1−exp(−0.0015·30) = 4.4%, and single gaps 5% of the rest.
	long := slices.DeleteFunc(strings.Split(dark, "."), func(run string) bool { return len(run) < 12 })
	if share := float64(strings.Count(dark, "#")) / 60_000; math.Abs(share-0.092) > 0.015 || len(long) < 60 || len(long) > 115 {
		t.Errorf("%.3f is hidden, with %d long runs", share, len(long))
	}
}

func TestCandidates(t *testing.T) {
	for args, want := range map[string]string{
		"idw,kmc:cosine,idw":           "[idw kmc:cosine] <nil>",
		"kmc,idw,ekmc:rbf cosine,rbf":  "[kmc:cosine kmc:rbf idw ekmc:rbf] <nil>",
		"kmc:all":                      "[kmc:rbf kmc:periodic kmc:laplacian",
		"kmc all":                      "kmc:additive-chi2 kmc:exp-chi2] <nil>",
		"all:cosine":                   "adaboost-rt:cosine transfer-gram transfer-map kriging idw gasm] <nil>",
		"idw,":                         "a method's name is empty",
		"kmc:":                         "a kernel's name is empty",
		"magic":                        `the method "magic" is not all, or one of ekmc, kmc`,
		"kmc magic":                    `the kernel "magic" is not`,
		"idw:rbf":                      "idw takes no kernel",
		"idw,kriging rbf,cosine,sigma": `"sigma"`,
		"idw,kriging rbf":              "none of these methods takes a kernel",
	} {
		methods, kernels, _ := strings.Cut(args, " ")
		found, err := Candidates(strings.Split(methods, ","), strings.Fields(strings.ReplaceAll(kernels, ",", " ")))
		if got := fmt.Sprint(found, err); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", args, got, want)
		}
	}
	found, _ := Candidates([]string{"all", "gasm"}, nil)
	for _, c := range found {
		if c.Optional != (c.Method != "gasm") {
			t.Errorf("%s is optional: %v", c, c.Optional)
		}
	}
}
