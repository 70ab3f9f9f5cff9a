package imputer_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"ekmcd/imputer"
)

// newSmokySite has a concentration, a second that is a little higher, and some unrelated quantities.
// Local smoke, which no neighbour sees, raises the first two together.
func newSmokySite(sensors, steps, unrelated int) site {
	s, random := newSite(sensors, steps, asItIs), rand.New(rand.NewPCG(3, 4))
	s.Network.Others, s.History.Others = make([]imputer.Kind, 1+unrelated), make([]imputer.Table, 1+unrelated)
	for _, row := range s.Rows {
		for i, v := range row {
			row[i] = (20 + v) * float32(math.Exp(0.3*random.NormFloat64()))
		}
		for q := range s.History.Others {
			other := make([]float32, sensors)
			for i, v := range row {
				other[i] = float32(random.NormFloat64())
				if q == 0 {
					other[i] = v * float32(1+0.1*random.ExpFloat64())
				}
			}
			s.History.Others[q] = imputer.Table{Steps: s.Steps, Rows: append(s.History.Others[q].Rows, other)}
		}
	}
	return s
}

// withFirst returns rows in which sensor 0 has one value from a step on.
func withFirst(rows [][]float32, from int, value float64) [][]float32 {
	rows = slices.Clone(rows)
	for t := from; t < len(rows); t++ {
		rows[t] = append([]float32{float32(value)}, rows[t][1:]...)
	}
	return rows
}

func TestOtherQuantitiesHelpWhileTheyReport(t *testing.T) {
	const cut, steps = 1000, 1300
	s := newSmokySite(8, steps, 1)
	past := imputer.History{Steps: s.Steps[:cut], Rows: s.Rows[:cut], Others: s.History.Others}
	m, coarse := s.survey(t, cut).Fit(past, s.brief(nil)), s.History.Others[0].Rows
	estimate := func(m *imputer.Model, coarse [][]float32) []imputer.Estimate {
		others := []imputer.Table{{Steps: s.Steps, Rows: coarse}, s.History.Others[1]}
		return m.Estimate(imputer.History{Steps: s.Steps, Rows: withFirst(s.Rows, cut, math.NaN()), Others: others}, cut, steps-1, 0.9)
	}
	score := func(estimates []imputer.Estimate) (mae, coverage float64) {
		for i, e := range estimates {
			truth := float64(s.Rows[cut+i][0])
			mae += math.Abs(e.Value-truth) / (steps - cut)
			if e.Lower <= truth && truth <= e.Upper {
				coverage += 1.0 / (steps - cut)
			}
		}
		return mae, coverage
	}

	channel, station := estimate(m, coarse), estimate(m, withFirst(coarse, cut, math.NaN()))
	channelError, channelCoverage := score(channel)
	stationError, stationCoverage := score(station)
	if channelError > stationError/2 || min(channelCoverage, stationCoverage) < 0.8 {
		t.Errorf("error and coverage are %.2f and %.2f with the other channel, and %.2f and %.2f without", channelError, channelCoverage, stationError, stationCoverage)
	}
	for i, e := range channel {
		if bound := float64(coarse[cut+i][0]); e.Upper > bound {
			t.Fatalf("%+v exceeds the other quantity, %v, as the target never did", e, bound)
		}
	}
	for _, code := range []float64{-999, 9999, 1e9} {
		if !cmp.Equal(estimate(m, withFirst(coarse, cut, code)), station) {
			t.Errorf("the code %v in the other channel does not count as a gap", code)
		}
	}

	faults := map[string]func(v float32) float32{
		"stuck":        func(float32) float32 { return 25 },
		"another unit": func(v float32) float32 { return 1.8*v + 32 },
	}
	for name, fault := range faults {
		faulty := withFirst(coarse, cut, 0)
		for step := cut; step < steps; step++ {
			faulty[step][0] = fault(coarse[step][0])
		}
		if faultyError, _ := score(estimate(m, faulty)); faultyError > 1.2*stationError {
			t.Errorf("%s: the error is %.2f, and %.2f without the other channel", name, faultyError, stationError)
		}
		h := imputer.History{Steps: s.Steps, Rows: s.Rows, Others: []imputer.Table{{Steps: s.Steps, Rows: faulty}}}
		if before, during := m.FaultyOthers(h, cut-1), m.FaultyOthers(h, cut+50); len(before) > 0 || !slices.Equal(during, []int{0}) {
			t.Errorf("%s: the faulty quantities are %v before the fault, and %v during it", name, before, during)
		}
	}

	var saved bytes.Buffer
	if err := m.Save(&saved); err != nil {
		t.Fatal(err)
	}
	loaded, err := imputer.LoadModel(&saved)
	if err != nil || !cmp.Equal(estimate(loaded, coarse), channel) {
		t.Errorf("the saved model differs, or: %v", err)
	}
}

func TestAQuantityInAnotherUnitIsNoBound(t *testing.T) {
	const cut = 600
	s := newSmokySite(8, cut+50, 0)
	var humidity [][]float32 // falls as the target rises, and is above it until a heat wave at the cut
	for step, row := range s.Rows {
		humidity = append(humidity, slices.Clone(row))
		for i := range row {
			if step >= cut {
				row[i] = 95
			}
			humidity[step][i] = 180 - min(row[i], 85) - 15*float32(step/cut)
		}
	}
	s.History.Others[0].Rows = humidity
	m := s.survey(t, cut).Fit(imputer.History{Steps: s.Steps[:cut], Rows: s.Rows[:cut], Others: s.History.Others}, s.brief(nil))
	s.Rows = withFirst(s.Rows, cut, math.NaN())
	if e := m.Estimate(s.History, cut+20, cut+20, 0.9)[0]; e.Upper <= 80 {
		t.Errorf("%+v is held below the humidity of 80", e)
	}
}

func TestALoneSensorOfAnyKindGetsAModelWithOrWithoutOtherQuantities(t *testing.T) {
	for _, kind := range []imputer.Kind{imputer.Continuous, imputer.Amount} {
		for _, others := range []int{0, 2} {
			s := newSmokySite(1, 400, 1)
			s.Kind, s.Network.Others, s.History.Others = kind, s.Network.Others[:others], s.History.Others[:others]
			m := s.survey(t, 300).Fit(imputer.History{Steps: s.Steps[:300], Rows: s.Rows[:300], Others: s.History.Others}, s.brief(nil))
			truth := float64(s.Rows[350][0])
			s.Rows = withFirst(s.Rows, 300, math.NaN())
			if e := m.Estimate(s.History, 350, 350, 0.99)[0]; !(e.Lower < truth && truth < e.Upper && e.Lower >= 0) {
				t.Errorf("%v with %d others: %+v for %v", kind, others, e, truth)
			}
		}
	}
}

func TestExplainNamesTheQuantityThatHelps(t *testing.T) {
	s := newSmokySite(8, 900, 1)
	e, err := imputer.Explain(t.Context(), s.Network, s.History, 600, s.brief(nil))
	if err != nil {
		t.Fatal(err)
	}
	if e.ErrorWithOthers > e.Error/2 || e.ByQuantity[0] < e.Error/2 || math.Abs(e.ByQuantity[1]) > e.ByQuantity[0]/20 {
		t.Errorf("the error is %.2f, and %.2f with other quantities, whose rises are %.2f", e.Error, e.ErrorWithOthers, e.ByQuantity)
	}
}

// BenchmarkFitWithOthers reports the time of a fit with five other quantities over that of one without.
func BenchmarkFitWithOthers(b *testing.B) {
	for name, sensors := range map[string]int{"12 sites": 12, "40 sites": 40} {
		b.Run(name, func(b *testing.B) {
			with := newSmokySite(sensors, 8000, 4)
			without := with
			without.Network.Others, without.History.Others = nil, nil
			var surveys [2]*imputer.Survey
			for i, s := range []site{with, without} {
				survey, err := imputer.NewSurvey(b.Context(), s.Network, s.History, s.brief(nil).Absent)
				if err != nil {
					b.Fatal(err)
				}
				surveys[i] = survey
			}
			var seconds [2]float64
			for b.Loop() {
				for i, s := range []site{with, without} {
					start := b.Elapsed()
					surveys[i].Fit(s.History, s.brief(nil))
					seconds[i] += (b.Elapsed() - start).Seconds()
				}
			}
			b.ReportMetric(seconds[0]/seconds[1], "with/without")
		})
	}
}
