package audit_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"ekmcd/internal/audit"
	"ekmcd/window"
)

func TestGapsCoverEveryAge(t *testing.T) {
	seen := map[string]map[int64]bool{}
	for n := range uint64(2000) {
		gap := audit.Gap(n)
		age := audit.AgeOf(gap).String()
		if seen[age] == nil {
			seen[age] = map[int64]bool{}
		}
		seen[age][gap] = true
	}
	for age, want := range map[string]int{"1": 1, "2-10": 9, "11-100": 90, "101+": 1} {
		if len(seen[age]) != want {
			t.Errorf("age %s has %d lengths of gap, want %d", age, len(seen[age]), want)
		}
	}
}

func TestAScoreForgetsOldOutcomes(t *testing.T) {
	var scores audit.Scores
	scores[0].Add(0, audit.Outcome{Error: -4, IDWError: -8})
	scores[0].Add(720, audit.Outcome{Error: 1, IDWError: 2, Covered: true})
	old := 1 / math.E
	f := scores.Figures(audit.Trials, window.Grid{Step: time.Hour})[0]
	for name, pair := range map[string][2]float64{
		"error": {f.Error, 4*old + 1}, "bias": {f.Bias, 1 - 4*old}, "IDW's error": {f.IDWError, 8*old + 2}, "coverage": {f.Coverage, 1},
	} {
		if want := pair[1] / (1 + old); math.Abs(pair[0]-want) > 1e-12 {
			t.Errorf("%s is %v, want %v", name, pair[0], want)
		}
	}
}

// The intervals assume standard normal errors, and the real ones have another spread.
func TestCorrectionsHoldTheLevel(t *testing.T) {
	const level, steps = 0.9, 5000
	for _, spread := range []float64{0.9, 1, 1.3} {
		var c audit.Corrections
		rng, held := rand.New(rand.NewPCG(1, 2)), 0.0
		for range steps {
			missed := 0.0
			if math.Abs(spread*rng.NormFloat64()) > math.Sqrt2*math.Erfinv(c.Level(0, level)) {
				missed = 1
			}
			c.Learn(0, level, missed)
			held += (1 - missed) / steps
		}
		if math.Abs(held-level) > 0.02 {
			t.Errorf("with a spread of %v the intervals hold %.3f", spread, held)
		}
	}
}

func TestCorrectedLevelsStayLevels(t *testing.T) {
	for _, level := range []float64{0.01, 0.5, 0.999} {
		for missed := range 2 {
			var c audit.Corrections
			for age := range audit.Age(audit.Ages) {
				for range 100_000 {
					c.Learn(age, level, float64(missed))
				}
				if got := c.Level(age, level); got <= 0 || got >= 1 || age.String() == "101+" && got < level {
					t.Errorf("level %v, age %s, missed %d: corrected to %v", level, age, missed, got)
				}
			}
		}
	}
}

func TestAShortfallNeedsManyOutcomes(t *testing.T) {
	var scores audit.Scores
	for step := range int64(200) {
		scores[1].Add(step, audit.Outcome{Covered: step%2 == 0})
		got := audit.Shortfall(scores.Figures(audit.Hidden, window.Grid{Step: time.Hour}), 0.9)
		if step < 100 && got != "" || step > 120 && !strings.Contains(got, "gaps of 2-10 steps (hidden)") {
			t.Fatalf("after %d outcomes: %q", step+1, got)
		}
	}
}

func TestTheAuditSpendsUnderATenthOfTheWork(t *testing.T) {
	const steps, work = 10_000, 50
	var b audit.Budget
	fits, trials := 0, 0
	for range steps {
		b.Earn(work)
		trials += b.SpendTrials(1000)
		if b.HasFit(uint64(fits)) {
			b.SpendFit()
			fits++
		}
	}
	if spent := fits*audit.FitCost + trials*audit.EstimateCost; fits == 0 || trials == 0 || spent > steps*work/10 {
		t.Errorf("%d fits and %d trials, for work of %d", fits, trials, steps*work)
	}
}

func TestOnlyALargeNetworksRenewalCostsLessThanItsSurvey(t *testing.T) {
	if first, renewal := audit.SurveyCost(40, false), audit.SurveyCost(40, true); renewal != first {
		t.Errorf("with 40 sensors, the first survey costs %v and a renewal %v", first, renewal)
	}
	if first, renewal := audit.SurveyCost(10_000, false), audit.SurveyCost(10_000, true); renewal > first/10 || renewal < audit.SurveyCost(1000, true) {
		t.Errorf("with 10,000 sensors, the first survey costs %v and a renewal %v", first, renewal)
	}
}
