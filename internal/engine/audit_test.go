package engine_test

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"ekmcd/internal/audit"
	"ekmcd/internal/dev/sim"
	"ekmcd/internal/engine"
)

// auditSettings have a method that is quick to fit.
func auditSettings() engine.Settings {
	s := noRetraining()
	s.Method.Name, s.Rewrite, s.DetectFaults = "linear", false, false
	return s
}

// playAtItsPace sends each reading at its own time, as a live feed does, which gives the audit time for trials.
func (r *harness) playAtItsPace(s sim.Series) {
	r.t.Helper()
	for reading := range s.Readings() {
		r.check(r.Add(r.t.Context(), reading, reading.Time.Add(time.Second)))
	}
}

func (r *harness) figures(source audit.Source, age string) audit.Figures {
	r.t.Helper()
	all := r.Status().Audit
	n := slices.IndexFunc(all, func(f audit.Figures) bool { return f.Source == source && f.Age == age })
	if n < 0 {
		r.t.Fatalf("no figures from %s for age %s in %+v", source, age, all)
	}
	return all[n]
}

func TestTheAuditScoresAHiddenSensorAgainstWhatItSent(t *testing.T) {
	all := simulate(8, 360)
	all.Sensors[0].Hidden = true
	history, live := all.Split(300)
	r := newHarness(t, auditSettings(), history)
	r.play(live)

	var outcomes uint64
	var sum float64
	for _, f := range r.Sensors()[0].Audit {
		outcomes, sum = outcomes+f.Outcomes, sum+f.Error*float64(f.Outcomes)
		if f.Source != audit.Hidden || f.IDWError <= 0 {
			t.Errorf("%+v", f)
		}
	}
	if got, want := sum/float64(outcomes), mae(t, r.first, live, 0, 0, int(outcomes)); outcomes < 50 || math.Abs(got/want-1) > 0.02 {
		t.Errorf("%d outcomes with an error of %v, and the stored estimates have %v", outcomes, got, want)
	}
}

// noisier adds noise to every reading, as when the season turns.
func noisier(s sim.Series, spread float64) sim.Series {
	rng := rand.New(rand.NewPCG(1, 6))
	for _, row := range s.Rows {
		for i := range row.Values {
			row.Values[i] += spread * rng.NormFloat64()
		}
	}
	return s
}

func TestTheAuditWidensIntervalsThatNoLongerHoldAndChangesNoEstimate(t *testing.T) {
	const steps, dark = 500, 3
	history, truth := simulate(12, 400+steps).Split(400)
	truth = noisier(truth, 0.5)
	live := truth.Fail(0, 0, steps).Fail(1, 0, steps).Fail(2, 0, steps)
	off := auditSettings()
	off.Audit = false
	with, without := newHarness(t, auditSettings(), history), newHarness(t, off, history)
	with.playAtItsPace(live)
	without.playAtItsPace(live)

	const from, to = 110, steps - 10
	coverage := func(r *harness) (held float64) {
		for i := range dark {
			for row := from; row < to; row++ {
				if p, v := r.points[at(truth, i, row)], truth.Rows[row].Values[i]; p.Lower <= v && v <= p.Upper {
					held++
				}
			}
		}
		return held / (dark * (to - from))
	}
	if got, uncorrected := coverage(with), coverage(without); got < 0.86 || got > 0.95 || uncorrected > 0.84 {
		t.Errorf("the intervals hold %.3f with the audit, and %.3f without", got, uncorrected)
	}
	var withheld float64
	for i := range dark {
		withheld += mae(t, with.points, truth, i, from, to) / dark
	}
	if f := with.figures(audit.Trials, "101+"); math.Abs(f.Error/withheld-1) > 0.15 || f.CorrectedLevel <= 0.9 {
		t.Errorf("the withheld sensors err by %v, and the audit says %+v", withheld, f)
	}
	for c, p := range without.points {
		if with.points[c].Value != p.Value {
			t.Fatalf("%+v with the audit, and %+v without", with.points[c], p)
		}
	}
	if figures := without.Status().Audit; figures != nil {
		t.Errorf("an audit that is off has %+v", figures)
	}
}

func TestTheAuditAllowsForDarkSensorsThatAreHarderThanThoseTried(t *testing.T) {
	const steps, dark, from, to = 500, 3, 110, 490
	all, rng := simulate(12, 600+steps), rand.New(rand.NewPCG(1, 8))
	for _, row := range all.Rows {
		for i := range dark {
			row.Values[i] += 1.5 * rng.NormFloat64()
		}
	}
	history, truth := all.Split(600)
	r := newHarness(t, auditSettings(), history)
	r.playAtItsPace(truth.Fail(0, 0, steps).Fail(1, 0, steps).Fail(2, 0, steps))
	var withheld float64
	for i := range dark {
		withheld += mae(t, r.points, truth, i, from, to) / dark
	}
	if f := r.figures(audit.Trials, "101+"); f.Error > withheld/2 || math.Abs(f.StoredError/withheld-1) > 0.15 {
		t.Errorf("the withheld sensors err by %v, and the audit says %+v", withheld, f)
	}
}

func TestTheAuditGoesOnThroughRestartsUntilItIsTurnedOff(t *testing.T) {
	history, truth := simulate(6, 360).Split(300)
	live := truth.Fail(0, 5, 40)
	whole, r := newHarness(t, auditSettings(), history), newHarness(t, auditSettings(), history)
	whole.playAtItsPace(live)
	for rest := live; len(rest.Rows) > 0; r.restart() {
		var some sim.Series
		some, rest = rest.Split(5)
		r.playAtItsPace(some)
	}
	if whole.figures(audit.Trials, "11-100").Outcomes == 0 || !reflect.DeepEqual(r.Status().Audit, whole.Status().Audit) || !reflect.DeepEqual(r.points, whole.points) {
		t.Errorf("restarted: %+v\nuninterrupted: %+v", r.Status().Audit, whole.Status().Audit)
	}
	r.settings.Audit = false
	r.check(r.Reconfigure(t.Context(), r.settings, r.sensors))
	if figures := r.Status().Audit; figures != nil {
		t.Errorf("an audit that was turned off has %+v", figures)
	}
}
