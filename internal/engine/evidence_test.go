package engine_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"ekmcd/imputer"
	"ekmcd/internal/dev/sim"
	"ekmcd/internal/engine"
	"ekmcd/internal/sensor"
	"ekmcd/window"
)

const (
	evidenceHistory, evidenceSteps = 300, 360
	smokeFrom, smokeTo             = 320, 332 // rows
	smokeHeight                    = 25
)

// twoQuantities returns the network's own quantity and another. A site's local variation is in
// the other multiplied by a gain, or is independent there if the gain is 0.
func twoQuantities(gain float64) (own, other sim.Series) {
	own, other = simulate(10, evidenceSteps), simulate(10, evidenceSteps)
	rng := rand.New(rand.NewPCG(7, 0))
	for row := range own.Rows {
		for i, v := range own.Rows[row].Values {
			local := 0.4 * rng.NormFloat64()
			own.Rows[row].Values[i] = v + local
			other.Rows[row].Values[i] = 50 + gain*(v+local) + 0.4*rng.NormFloat64()
		}
	}
	return own, other
}

// withSmoke adds a height to the first sensor in some rows.
func withSmoke(s sim.Series, from, to int, height float64) sim.Series {
	return withFault(s, 0, from, to, func(_ int, v float64) float64 { return v + height })
}

// bothReadings returns the readings of some rows of the two quantities, the other's last in each step.
func bothReadings(own, other sim.Series, from, to int) (all []sensor.Reading) {
	for row := from; row < to; row++ {
		all = slices.AppendSeq(all, sim.Series{Sensors: own.Sensors, Rows: own.Rows[row : row+1]}.Readings())
		for r := range (sim.Series{Sensors: other.Sensors, Rows: other.Rows[row : row+1]}).Readings() {
			r.Quantity = "other"
			all = append(all, r)
		}
	}
	return all
}

// evidenceHarness has been given the first history of both quantities.
func evidenceHarness(t *testing.T, own, other sim.Series, kind imputer.Kind) *harness {
	s := noRetraining()
	s.Method.Name, s.Uses = "kriging", []engine.Used{{Name: "other", Kind: kind, Aggregate: window.Last}}
	r := newHarness(t, s, sim.Series{Sensors: own.Sensors})
	r.Close()
	r.drive(engine.New(s, own.Sensors, slices.Values(bothReadings(own, other, 0, evidenceHistory))))
	return r
}

func TestAnotherQuantityIsEvidence(t *testing.T) {
	own, related := twoQuantities(2)
	_, opposed := twoQuantities(-2)
	_, unrelated := twoQuantities(0)
	raised := func(s sim.Series, height float64) sim.Series { return withSmoke(s, smokeFrom, smokeTo, height) }
	reading := func(s sim.Series, value float64) sim.Series { return withValue(s, smokeFrom, value, 0) }
	stuck := func(s sim.Series, value float64) sim.Series {
		return withFault(s, 0, smokeFrom, smokeTo, func(int, float64) float64 { return value })
	}
	smoke := raised(own, smokeHeight)
	const none, all = 0, smokeTo - smokeFrom
	for name, c := range map[string]struct {
		own, other sim.Series
		kind       imputer.Kind
		suspect    int // readings during the smoke
	}{
		"both rise":                  {smoke, raised(related, 2*smokeHeight), imputer.Continuous, none},
		"the other is a step ahead":  {smoke, withSmoke(related, smokeFrom-1, smokeTo-1, 2*smokeHeight), imputer.Continuous, none},
		"an opposed quantity falls":  {smoke, raised(opposed, -2*smokeHeight), imputer.Continuous, none},
		"an opposed quantity rises":  {smoke, raised(opposed, 2*smokeHeight), imputer.Continuous, all},
		"only one rises":             {smoke, related, imputer.Continuous, all},
		"the other is dark":          {smoke, related.Fail(0, smokeFrom-1, smokeTo), imputer.Continuous, all},
		"the other falls":            {smoke, raised(related, -2*smokeHeight), imputer.Continuous, all},
		"the other rises far less":   {smoke, raised(related, smokeHeight/5), imputer.Continuous, all},
		"an unrelated one rises":     {smoke, raised(unrelated, smokeHeight/2), imputer.Continuous, all},
		"the other is a direction":   {smoke, raised(related, 2*smokeHeight), imputer.Direction, all},
		"an error code in both":      {reading(own, 999), reading(related, 999.9), imputer.Continuous, 1},
		"an error code in the other": {reading(own, -30), reading(related, -99), imputer.Continuous, 1},
		"the same value in both":     {reading(own, 0), reading(related, 0), imputer.Continuous, 1},
		"absurd values in both":      {reading(own, 2000), reading(related, 4000), imputer.Continuous, 1},
		"stuck during smoke":         {stuck(own, 40), raised(related, 2*smokeHeight), imputer.Continuous, all - 1},
		"the other is stuck":         {smoke, withFault(related, 0, smokeFrom-2, smokeTo, func(int, float64) float64 { return 140 }), imputer.Continuous, all},
	} {
		t.Run(name, func(t *testing.T) {
			r := evidenceHarness(t, c.own, c.other, c.kind)
			r.send(bothReadings(c.own, c.other, evidenceHistory, smokeFrom+3)...)
			r.restart()
			r.send(bothReadings(c.own, c.other, smokeFrom+3, evidenceSteps)...)
			rows := r.suspectRows(c.own, 0)
			during := slices.DeleteFunc(slices.Clone(rows), func(row int) bool { return row < smokeFrom || row >= smokeTo })
			if len(during) != c.suspect || c.suspect == none && len(rows) > 0 {
				t.Errorf("rows %v are suspect; want %d from row %d", rows, c.suspect, smokeFrom)
			}
			for i := 1; i < len(own.Sensors); i++ {
				if rows := r.suspectRows(c.own, i); len(rows) > 0 {
					t.Errorf("sensor %d is suspect in rows %v", i, rows)
				}
			}
		})
	}

	t.Run("without uses", func(t *testing.T) {
		history, sent := smoke.Split(evidenceHistory)
		r := newHarness(t, noRetraining(), history)
		r.play(sent)
		if rows := r.suspectRows(smoke, 0); len(rows) < all {
			t.Errorf("only rows %v are suspect", rows)
		}
	})
}

func TestAnotherQuantityIsEvidenceForALateReading(t *testing.T) {
	own, related := twoQuantities(2)
	own = withSmoke(own, smokeFrom, smokeFrom+1, smokeHeight)
	for _, height := range []float64{0, 2 * smokeHeight} {
		other := withSmoke(related, smokeFrom, smokeFrom+1, height)
		r := evidenceHarness(t, own, other, imputer.Continuous)
		r.send(bothReadings(withValue(own, smokeFrom, math.NaN(), 0), other, evidenceHistory, smokeFrom+5)...)
		r.send(bothReadings(own, other, smokeFrom, smokeFrom+1)[0])
		r.send(bothReadings(own, other, smokeFrom+5, evidenceSteps)...)
		if p := r.points[at(own, 0, smokeFrom)]; p.Imputed || p.Suspect != (height == 0) {
			t.Errorf("with the other raised by %v, the reading was stored as %+v", height, p)
		}
	}
}

func TestAnotherQuantityIsEvidenceInAHistory(t *testing.T) {
	const smoke, spike = 40, 250 // rows
	own, other := twoQuantities(2)
	own = withSmoke(withSmoke(own, smoke, smoke+3, smokeHeight), spike, spike+1, smokeHeight)
	table := func(s sim.Series) (all imputer.Table) {
		for step, row := range s.Rows {
			values := make([]float32, len(row.Values))
			for i, v := range row.Values {
				values[i] = float32(v)
			}
			all.Steps, all.Rows = append(all.Steps, int64(step)), append(all.Rows, values)
		}
		return all
	}
	h := imputer.History{Steps: table(own).Steps, Rows: table(own).Rows, Others: []imputer.Table{table(withSmoke(other, smoke, smoke+3, 2*smokeHeight))}}
	for _, others := range [][]imputer.Kind{nil, {imputer.Continuous}} {
		network := settings().Network(own.Sensors)
		network.Others = others
		survey, err := imputer.NewSurvey(t.Context(), network, h, nil)
		if err != nil {
			t.Fatal(err)
		}
		if survey.Distrusts(0, smoke+1) != (others == nil) || !survey.Distrusts(0, spike) {
			t.Errorf("with others %v, smoke is distrusted: %v, and the spike: %v", others, survey.Distrusts(0, smoke+1), survey.Distrusts(0, spike))
		}
	}
}
