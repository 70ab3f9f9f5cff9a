package main

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"
)

const fourSites = "id,x,y\na,0,0\nb,100,0\nc,0,100\nd,100,100\n"

// hourlyTable returns a wide table of fourSites.
func hourlyTable(rows int, cell func(row, sensor int) string) string {
	text := "time,a,b,c,d\n"
	for row := range rows {
		at := time.Date(2026, 1, 1, row, 0, 0, 0, time.UTC).Format(time.RFC3339)
		text += fmt.Sprintf("%s,%s,%s,%s,%s\n", at, cell(row, 0), cell(row, 1), cell(row, 2), cell(row, 3))
	}
	return text
}

func TestReportsMeasureAnglesAndGains(t *testing.T) {
	random, totals := rand.New(rand.NewPCG(1, 1)), []float64{1e3, 1e5, 1e7, 0}
	for kind, cell := range map[string]func(row, sensor int) string{
		"direction": func(row, _ int) string {
			return fmt.Sprint(math.Mod(360+40*math.Sin(float64(row)/5)+2*random.Float64(), 360))
		},
		"counter": func(row, sensor int) string {
			totals[sensor] += 20 + 10*math.Sin(float64(row)/5) + float64(row*(sensor+3)%5)/2
			return fmt.Sprint(totals[sensor])
		},
	} {
		inFolder(t, "sensors.csv", fourSites, "r.csv", hourlyTable(300, cell))
		for _, command := range []string{"evaluate --methods ekmc", "explain --draws 0", "advise --remove 1 --add 1"} {
			status, out, errs := invoke(t, command+" --json --sensors sensors.csv --readings r.csv --kind "+kind, "")
			var report struct {
				MAE             float64
				Methods, Remove []struct{ MAE float64 }
				Add             []struct {
					MAE float64 `json:"expected_mae"`
				}
			}
			if err := json.Unmarshal([]byte(out), &report); status != 0 || err != nil {
				t.Fatalf("%s of a %s: status %d, %v: %s", command, kind, status, err, errs)
			}
			worst := report.MAE
			for _, m := range append(report.Methods, report.Remove...) {
				worst = max(worst, m.MAE)
			}
			for _, site := range report.Add {
				worst = max(worst, site.MAE)
			}
			if !(0 < worst && worst < 3) {
				t.Errorf("%s of a %s reports an error of %v", command, kind, worst)
			}
		}
	}
}

func TestImputeSettlesALongGapOfACounterWhole(t *testing.T) {
	inFolder(t, "sensors.csv", fourSites, "r.csv", hourlyTable(260, func(row, sensor int) string {
		switch {
		case sensor > 0 || row <= 10:
			return fmt.Sprint(10 * row)
		case row < 250:
			return ""
		}
		return fmt.Sprint(90 + row) // it gained 1 in each step, and the others 10
	}))
	_, out, errs := invoke(t, imputeFiles+"--kind counter --out -", "")
	rows, err := csv.NewReader(strings.NewReader(out)).ReadAll()
	if err != nil || len(rows) != 261 {
		t.Fatalf("%d rows, %v: %s", len(rows), err, errs)
	}
	before := 100.0
	for _, row := range rows[12:252] {
		total, _ := strconv.ParseFloat(row[1], 64)
		if gain := total - before; gain < 0 || gain > 3 {
			t.Fatalf("%v follows %v", row, before)
		}
		before = total
	}
}

func TestSettingsThatMeanNothingForAKindAreRefused(t *testing.T) {
	inFolder(t, "sensors.csv", "id,x,y\na,0,0\nb,100,0\n", "r.csv", gappy)
	for _, flags := range []string{"direction --min 10", "direction --max 180", "direction --levels 90", "counter --max 5", "counter --levels 90"} {
		if status, _, errs := invoke(t, imputeFiles+"--format long --out - --kind "+flags, ""); status == 0 || !strings.Contains(errs, "does not apply to a") {
			t.Errorf("%s: status %d, %s", flags, status, errs)
		}
	}
}

func TestImputeCombinesAStepsReadingsByTheKind(t *testing.T) {
	inFolder(t, "sensors.csv", "id,x,y\na,0,0\n", "r.csv", "time,a\n2026-01-01T00:00:00Z,350\n2026-01-01T00:30:00Z,10\n2026-01-01T01:00:00Z,360\n")
	for kind, first := range map[string]string{"continuous": "180", "amount": "360", "counter": "10", "direction": "0"} {
		_, out, errs := invoke(t, imputeFiles+"--step 1h --all-steps --out - --kind "+kind, "")
		if want := "time,a\n2026-01-01T00:00:00Z," + first + "\n2026-01-01T01:00:00Z,360\n"; out != want {
			t.Errorf("%s: %s%swant\n%s", kind, errs, out, want)
		}
	}
}
