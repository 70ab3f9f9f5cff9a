package imputer_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"ekmcd/imputer"
)

// unrelated returns a dozen sensors that are independent noise around a mean, and a target, sensor 0,
// that is a formula of their values now and a step before, with a little noise of its own.
func unrelated(mean float64, formula func(now, before []float64) float64) site {
	s, rng := site{Network: imputer.Network{Step: time.Hour, Lag: 1}}, rand.New(rand.NewPCG(3, 3))
	now := slices.Repeat([]float64{mean}, 13)
	for range now {
		s.Sites = append(s.Sites, imputer.Plane(1000*rng.Float64(), 1000*rng.Float64()))
	}
	for t := range 1200 {
		before, row := slices.Clone(now), make([]float32, len(now))
		for i := range now {
			now[i] = mean + 3.4*(rng.Float64()-0.5)
			row[i] = float32(now[i])
		}
		row[0] = float32(formula(now, before) + 0.1*rng.Float64())
		s.Steps, s.Rows = append(s.Steps, int64(t)), append(s.Rows, row)
	}
	return s
}

func (s site) explain(t *testing.T) *imputer.Explanation {
	t.Helper()
	e, err := imputer.Explain(t.Context(), s.Network, s.History, 7*len(s.Steps)/10, s.brief(nil))
	if err != nil {
		t.Fatal(err)
	}
	return e
}

// strongestPair returns the sensors with the largest interaction, and that over their main effects.
func strongestPair(e *imputer.Explanation) (sensors [2]int, share float64) {
	largest := 0.0
	for i, row := range e.Interaction {
		for j, size := range row {
			if a, b := e.Inputs[i], e.Inputs[j]; size > largest {
				largest, sensors, share = size, [2]int{min(a, b), max(a, b)}, size/(e.Main[i]+e.Main[j])
			}
		}
	}
	return sensors, share
}

func TestExplainFindsTheTrueNeighboursLagsAndPair(t *testing.T) {
	e := unrelated(1, func(now, before []float64) float64 { return before[3] + now[7]*now[11] }).explain(t)
	if top := slices.Sorted(slices.Values(e.Inputs[:3])); !slices.Equal(top, []int{3, 7, 11}) || e.ByInput[3] > 0.1*e.ByInput[2] {
		t.Fatalf("the inputs are %v, with rises of %.2f", e.Inputs, e.ByInput)
	}
	for i, sensor := range e.Inputs[:3] {
		if lag, want := floats.MaxIdx(e.ByCell[i])-1, map[int]int{3: -1}[sensor]; lag != want {
			t.Errorf("sensor %d matters most at lag %d, want %d", sensor, lag, want)
		}
	}
	if idle := max(e.ByLag[2], e.ByClock); idle > 0.1*min(e.ByLag[0], e.ByLag[1]) {
		t.Errorf("the rises are %.2f by lag and %.2f by the clock", e.ByLag, e.ByClock)
	}
	if pair, share := strongestPair(e); pair != [2]int{7, 11} || share < 0.2 {
		t.Errorf("the strongest pair is %v, at %.2f of its main effects", pair, share)
	}
}

func TestExplainFindsNoInteractionWhereEffectsAddUp(t *testing.T) {
	for name, s := range map[string]site{
		"a sum":          unrelated(0, func(now, before []float64) float64 { return before[3] + now[7] - now[11] }),
		"a sum of roots": unrelated(1.7, func(now, _ []float64) float64 { return math.Pow(math.Pow(now[7], 0.25)+math.Pow(now[11], 0.25), 4) }),
		"a curved sum":   unrelated(1.7, func(now, _ []float64) float64 { return math.Sqrt(now[7]) + now[11]*now[11] }),
	} {
		e := s.explain(t)
		pair, share := strongestPair(e)
		if share > 0.1 {
			t.Errorf("%s: %v interact at %.2f of their main effects", name, pair, share)
		}
	}
}

func TestLatentFactorsAreTheSignalsThatSensorsShare(t *testing.T) {
	s := unrelated(0, func(now, _ []float64) float64 { return now[0] })
	signals := []func(step float64) float64{
		func(step float64) float64 { return 4 * math.Sin(step/8) },
		func(step float64) float64 { return 2 * math.Sin(step/3.1) },
	}
	for step, row := range s.Rows {
		for i := range row {
			row[i] = 0.1*row[i] + float32(signals[0](float64(step))+float64(1-i%2*2)*signals[1](float64(step)))
		}
	}
	e := s.explain(t)
	for k, signal := range signals {
		var series []float64
		for _, step := range e.FactorSteps {
			series = append(series, signal(float64(step)))
		}
		if r := stat.Correlation(e.Factors[k], series, nil); r < 0.9 {
			t.Errorf("factor %d has a correlation of %.2f with its signal", k+1, r)
		}
	}
	if e.Shares[0] < 2*e.Shares[1] || floats.Sum(e.Shares) > 1 {
		t.Errorf("the shares are %.2f", e.Shares)
	}
}

func TestExplainStopsWhenAsked(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	stop()
	s := newSite(3, 100, asItIs)
	if _, err := imputer.Explain(ctx, s.Network, s.History, 70, s.brief(nil)); !errors.Is(err, context.Canceled) {
		t.Errorf("the error is %v", err)
	}
}
