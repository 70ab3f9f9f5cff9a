package imputer

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"ekmcd/imputer/internal/series"
)

const citySensors, citySteps = 10_000, 4000

// scatteredNetwork returns sensors at random places that read a few slow waves, with noise.
func scatteredNetwork(sensors, steps int) (Network, History) {
	rng := rand.New(rand.NewPCG(1, 2))
	n, h := Network{Step: time.Hour, Lag: 2, Screen: true}, History{}
	for range sensors {
		n.Sites = append(n.Sites, Plane(1e4*rng.Float64(), 1e4*rng.Float64()))
	}
	for step := range steps {
		row, daily, slow := make([]float32, sensors), math.Cos(float64(step)/4), math.Sin(float64(step)/17)
		for i, site := range n.Sites {
			row[i] = float32(20 + 4*daily*(1+site[0]/1e4) + 3*slow*site[1]/1e4 + 0.3*rng.NormFloat64())
		}
		h.Steps, h.Rows = append(h.Steps, int64(step)), append(h.Rows, row)
	}
	return n, h
}

var city = sync.OnceValues(func() (Network, History) { return scatteredNetwork(citySensors, citySteps) })

// surveyCity surveys a history of the city.
func surveyCity(b *testing.B, h History) *Survey {
	b.Helper()
	n, _ := city()
	s, err := NewSurvey(b.Context(), n, h, make([]bool, citySensors))
	if err != nil {
		b.Fatal(err)
	}
	return s
}

// BenchmarkSurvey is the cost of a first survey of 200 sensors.
func BenchmarkSurvey(b *testing.B) {
	n, h := scatteredNetwork(200, citySteps)
	for b.Loop() {
		if _, err := NewSurvey(b.Context(), n, h, nil); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkSurveyed times what uses a survey. A short history makes checks of the same size.
func BenchmarkSurveyed(b *testing.B) {
	n, h := city()
	s := surveyCity(b, between(h, 0, 104))
	for _, dark := range []struct {
		name  string
		every int
	}{{"screen/all", citySensors}, {"screen/tenth-dark", 10}} {
		rows := make([][]float64, 50)
		for t := range rows {
			for i, v := range h.Rows[t] {
				rows[t] = append(rows[t], float64(v))
				if i%dark.every == 0 {
					rows[t][i] = math.NaN()
				}
			}
		}
		b.Run(dark.name, func(b *testing.B) {
			var m Monitor
			for t := 0; b.Loop(); t++ {
				m.Screen(s, rows[t%len(rows)])
			}
		})
	}

	// A tenth of the sensors have gone dark, over the last 20 steps.
	recent := History{Steps: h.Steps[:200], Rows: slices.Clone(h.Rows[:200])}
	for t := 180; t < 200; t++ {
		recent.Rows[t] = slices.Clone(h.Rows[t])
		for i := 0; i < citySensors; i += 10 {
			if i/10%20 <= t-180 {
				series.Erase(recent.Rows[t][i : i+1])
			}
		}
	}
	virtual := reload(b, s, n)
	virtual.survey.Profiles = nil
	for name, survey := range map[string]*Survey{"regression": s, "kriging": virtual} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				f := NewField(n, survey, recent)
				for i := 0; i < citySensors; i += 10 {
					if v, _ := f.Estimate(i, 199, 0.9); v.Method != name {
						b.Fatalf("estimated by %q", v.Method)
					}
				}
			}
		})
	}
}

// BenchmarkRenew renews a survey after a day of hourly steps.
func BenchmarkRenew(b *testing.B) {
	_, h := city()
	s, absent := surveyCity(b, between(h, 0, citySteps-25)), make([]bool, citySensors)
	var saved bytes.Buffer
	if err := s.Save(&saved); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		if _, err := s.Renew(b.Context(), between(h, 24, citySteps), absent); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(saved.Len())/citySensors, "saved-B/sensor")
}
