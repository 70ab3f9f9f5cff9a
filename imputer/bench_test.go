package imputer_test

import (
	"bytes"
	"math"
	"slices"
	"testing"

	"ekmcd/imputer"
)

func longHistory(b *testing.B) (site, *imputer.Survey) {
	b.Helper()
	s := newSite(40, 8000, asItIs)
	survey, err := imputer.NewSurvey(b.Context(), s.Network, s.History, s.brief(nil).Absent)
	if err != nil {
		b.Fatal(err)
	}
	return s, survey
}

func BenchmarkFit(b *testing.B) {
	s, survey := longHistory(b)
	for b.Loop() {
		survey.Fit(s.History, s.brief(nil))
	}
}

// BenchmarkEstimate goes round many copies of a model, so that each is out of the cache as in a large network.
func BenchmarkEstimate(b *testing.B) {
	s, survey := longHistory(b)
	var saved bytes.Buffer
	if err := survey.Fit(s.History, s.brief(nil)).Save(&saved); err != nil {
		b.Fatal(err)
	}
	models := make([]*imputer.Model, 300)
	for i := range models {
		models[i], _ = imputer.LoadModel(bytes.NewReader(saved.Bytes()))
	}
	for _, gap := range []struct {
		name     string
		from, to int
	}{{"outage", 0, 203}, {"young", 150, 203}, {"dropped", 200, 201}} {
		recent := imputer.History{Steps: s.Steps[:203], Rows: slices.Clone(s.Rows[:203])}
		for t := gap.from; t < gap.to; t++ {
			recent.Rows[t] = append([]float32{float32(math.NaN())}, s.Rows[t][1:]...)
		}
		b.Run(gap.name, func(b *testing.B) {
			for n := 0; b.Loop(); n++ {
				models[n%len(models)].Estimate(recent, 200, 200, 0.9)
			}
		})
	}
}
