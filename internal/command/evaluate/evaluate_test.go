package evaluate

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"ekmcd/internal/command/batch"
	"ekmcd/internal/command/holdout"
	"ekmcd/internal/dev/sim"
	"ekmcd/internal/engine"
)

func simulated(sensors, steps int) holdout.Data {
	s := sim.New(sensors, time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC), time.Hour, 1).Take(steps)
	return holdout.Load(batch.Job{Settings: engine.Defaults("t", time.Hour), Sensors: s.Sensors, Readings: s.Readings()})
}

func evaluated(t *testing.T, d holdout.Data, plan Plan, candidates ...Candidate) *result {
	t.Helper()
	r := Request{Plan: plan, Candidates: candidates}
	r.Settings = d.Settings
	last := 0.0
	found, err := r.evaluate(t.Context(), d, func(done, total int) {
		share := float64(done) / float64(total)
		if share < last || share > 1 {
			t.Errorf("progress goes from %v to %v", last, share)
		}
		last = share
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func TestHistoryBeatsDistanceAndTheResultSaysWhoEstimated(t *testing.T) {
	d, ekmc, idw := simulated(8, 300), Candidate{Method: "ekmc"}, Candidate{Method: "idw"}
	outage := evaluated(t, d, Plan{Case: Outage}, idw, ekmc, Candidate{Method: "gasm", Optional: true})
	if len(outage.Methods) != 2 || len(outage.Skipped) != 1 || !strings.Contains(outage.Skipped[0].Reason, "along a road") {
		t.Fatalf("scored %+v, skipped %+v", outage.Methods, outage.Skipped)
	}
	for k, name := range []string{"ekmc", "idw"} {
		m := outage.Methods[k]
		if m.Name != name || m.MadeBy[name] != 180 || m.Count != outage.Readings {
			t.Errorf("in place %d is %+v", k, m)
		}
		if a, b := m.Sensors[0], m.Sensors[1]; a.Count != 90 || b.ID != d.Sensors[4].ID || math.Abs(float64(a.MAE+b.MAE-2*m.MAE)) > 1e-9 {
			t.Errorf("%s: %+v do not add up to %v", name, m.Sensors, m.MAE)
		}
	}
	virtual := evaluated(t, d, Plan{Case: Virtual}, ekmc).Methods[0]
	if virtual.MadeBy["ekmc"] > 0 || virtual.Count != 180 || virtual.MAE <= outage.Methods[0].MAE {
		t.Errorf("without history: %+v", virtual)
	}
}

func TestLevelsAreScoredWithAndWithoutTheField(t *testing.T) {
	d := simulated(8, 300)
	middle := 0.0
	for _, row := range d.Rows {
		middle += row[0] / float64(len(d.Rows))
	}
	d.Settings.Method.Levels = []float64{middle - 2, middle + 2}
	found := evaluated(t, d, Plan{Case: Outage}, Candidate{Method: "ekmc"})
	l := found.Methods[0].Levels
	for _, s := range []levelScore{l.Field, l.Prior, l.Binned} {
		if l.Count != found.Readings || !(s.LogLoss < 0.43 && s.Accuracy > 0.86) {
			t.Errorf("the levels are too often wrong: %+v", l)
		}
	}
	d.Settings.Method.PriorOnly = true
	if prior := evaluated(t, d, Plan{Case: Outage}, Candidate{Method: "ekmc"}).Methods[0].Levels; prior.Field != l.Prior {
		t.Errorf("with the field %+v, without it %+v", l, prior)
	}
	if text, page := written(t, found); !strings.Contains(text, binningNote) || !strings.Contains(page, l.Prior.LogLoss.String()) {
		t.Errorf("the levels are missing from the page or from\n%s", text)
	}
}

func written(t *testing.T, r *result) (text, page string) {
	t.Helper()
	var a, b strings.Builder
	if err := r.writeText(&a); err != nil {
		t.Fatal(err)
	}
	if err := r.writeReport(&b, "<script>.csv"); err != nil {
		t.Fatal(err)
	}
	return a.String(), b.String()
}

func TestIDsStayText(t *testing.T) {
	d := simulated(12, 100)
	d.Sensors[0].ID, d.Sensors[4].ID = `</text><script>"&`, "a\tb\x1b[2J"
	text, page := written(t, evaluated(t, d, Plan{Case: Outage}, Candidate{Method: "idw"}))
	if strings.ContainsAny(text, "\t\x1b") || !strings.Contains(text, `"a\tb\x1b[2J"`) {
		t.Errorf("the text is %q", text)
	}
	for _, foreign := range []string{"<script", "http", "src=", "url("} {
		if strings.Contains(page, foreign) {
			t.Errorf("the page has %s", foreign)
		}
	}
	if ids, plots := strings.Count(page, "&lt;/text&gt;&lt;script&gt;"), strings.Count(page, "<svg"); ids < 3 || plots != 7 {
		t.Errorf("the page has the id %d times, and %d plots", ids, plots)
	}
}

func TestReportDrawsAnyValues(t *testing.T) {
	for name, value := range map[string]func(row, sensor int) float64{
		"zero":     func(_, _ int) float64 { return 0 },
		"constant": func(_, _ int) float64 { return 1e30 },
		"tiny":     func(row, sensor int) float64 { return 1e-30 * float64(row%7+sensor) },
		"offset":   func(row, sensor int) float64 { return 1e15 + float64(row%7+sensor) },
	} {
		d := whole(3, 100) // all in one place
		for row := range d.Rows {
			for i := range d.Sensors {
				d.Rows[row][i] = value(row, i)
			}
		}
		for _, c := range []Case{Outage, Gaps} {
			text, page := written(t, evaluated(t, d, Plan{Case: c, Count: 2}, Candidate{Method: "idw"}))
			if both := text + page; strings.Contains(both, "NaN") || strings.Contains(both, "Inf") {
				t.Errorf("%s, %s: a number is not finite\n%s", name, c, text)
			}
		}
	}
}

func TestReportOfALargeNetworkIsSmall(t *testing.T) {
	d := whole(6000, 100)
	r := Request{Plan: Plan{Case: Outage, Count: 3000}}
	trial, err := r.trial(d)
	if err != nil {
		t.Fatal(err)
	}
	var outcomes []holdout.Outcome
	for i := range d.Sensors {
		d.Sensors[i].X, d.Sensors[i].Y = float64(i%77), float64(i/77)
		for row := d.Cut(); row < len(d.Rows) && trial.rounds[0](row, i); row++ {
			o := outcome(1, math.Sin(float64(row*i)), -1, 1)
			o.Row, o.Sensor = row, i
			outcomes = append(outcomes, o)
		}
	}
	found := r.describe(d, trial)
	for k := range 5 {
		found.add(scoreMethod(fmt.Sprint("m", k), outcomes, d, trial.sensors), outcomes)
	}
	if _, page := written(t, found); len(page) > 1<<20 || !strings.Contains(page, "The worst 200 of 3000") {
		t.Errorf("the page has %d bytes, or does not say what it leaves out", len(page))
	}
}

func TestAllSensorsInTurnScoreAsTheirQuartersDo(t *testing.T) {
	d, idw := simulated(10, 100), Candidate{Method: "idw"}
	all := evaluated(t, d, Plan{Case: Outage, All: true}, idw)
	if m := all.Methods[0]; all.Rounds != 4 || len(m.Sensors) != 10 || m.Count != 300 || all.Readings != 300 {
		t.Fatalf("%d rounds of %d readings gave %+v", all.Rounds, all.Readings, m)
	}
	for seed := range uint64(4) {
		for _, s := range evaluated(t, d, Plan{Case: Outage, Seed: seed}, idw).Methods[0].Sensors {
			if got := all.Methods[0].Sensors[s.sensor]; got != s {
				t.Errorf("in turn %+v, in its quarter %+v", got, s)
			}
		}
	}
	if text, page := written(t, all); strings.Contains(text+page, "only among") || !strings.Contains(text, "10 of 10 sensors dark throughout, in turn over 4 rounds") {
		t.Errorf("the text is\n%s", text)
	}
}

func TestTheReportSaysWhatTheMethodsAreAndWhichSensorsWereTested(t *testing.T) {
	for want, plan := range map[string]Plan{
		"only among the 2 of 8 that were tested. --all-sensors":           {Case: Outage},
		"only among the 7 of 8 that were tested. The others have too few": {Case: Outage, All: true},
	} {
		text, page := written(t, evaluated(t, without(simulated(8, 100), 7, 70, 100), plan, Candidate{Method: "idw"}, Candidate{Method: "kriging"}))
		if !strings.Contains(text, want) || !strings.Contains(page, want) {
			t.Errorf("%q is missing from the page or from\n%s", want, text)
		}
		if !strings.Contains(page, "<dt>idw</dt><dd>A baseline, inverse") || !strings.Contains(page, "<dt>kriging</dt><dd>A baseline") || strings.Count(page, "<dt>") != 2 {
			t.Error("the page does not describe just its two methods")
		}
	}
}
