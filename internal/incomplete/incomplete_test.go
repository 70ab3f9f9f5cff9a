package incomplete_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"ekmcd/imputer"
	"ekmcd/internal/angle"
	"ekmcd/internal/incomplete"
	"ekmcd/window"
)

const cadence = 10 * time.Minute

var start = time.Date(2026, 1, 1, 10, 0, 0, 0, time.UTC)

func minute(m float64) time.Time { return start.Add(time.Duration(m * float64(time.Minute))) }

func TestMissing(t *testing.T) {
	none := math.NaN()
	for name, c := range map[string]struct {
		minutes       []float64
		before, after float64
		want          int
	}{
		"whole":                       {[]float64{0, 10, 20, 30, 40, 50}, none, none, 0},
		"whole, in a burst":           {[]float64{0, 1, 2, 3, 4, 5}, -10, 60, 0},
		"one in the middle":           {[]float64{0, 10, 30, 40, 50}, -10, 60, 1},
		"the first":                   {[]float64{10, 20, 30, 40, 50}, -10, 60, 1},
		"the last":                    {[]float64{9.9, 19.9, 29.9, 39.9, 49.9}, -0.1, 69.9, 1},
		"all but one":                 {[]float64{0}, -10, none, 5},
		"the first came a bit early":  {[]float64{10, 20, 30, 40, 50}, -0.1, 60, 0},
		"the last came a bit late":    {[]float64{9.9, 19.9, 29.9, 39.9, 49.9}, -0.1, 60.1, 0},
		"one came early, one is lost": {[]float64{10, 20, 40, 50}, -0.1, 60, 1},
	} {
		s := incomplete.Step{Start: start, End: minute(60)}
		for _, m := range c.minutes {
			s.Times = append(s.Times, minute(m))
		}
		at := func(m float64) (t time.Time) {
			if !math.IsNaN(m) {
				t = minute(m)
			}
			return t
		}
		if got := s.Missing(cadence, at(c.before), at(c.after)); got != c.want {
			t.Errorf("%s: %d missing, want %d", name, got, c.want)
		}
	}
}

func TestIntervalsHoldTheirShare(t *testing.T) {
	walk := func(rng *rand.Rand, last float64) float64 { return last + rng.NormFloat64() }
	for name, c := range map[string]struct {
		aggregate window.Aggregate
		amount    bool
		next      func(rng *rand.Rand, last float64) float64
	}{
		"a mean":      {window.Mean, false, walk},
		"a maximum":   {window.Max, false, walk},
		"a minimum":   {window.Min, false, walk},
		"a direction": {window.CircularMean, false, func(rng *rand.Rand, last float64) float64 { return angle.Normal(last + 15*rng.NormFloat64()) }},
		"a sum":       {window.Sum, true, func(rng *rand.Rand, last float64) float64 { return 0.9*last + rng.ExpFloat64() }},
	} {
		const steps, warmUp = 700, 100
		rng, v := rand.New(rand.NewPCG(1, 0)), 1.0
		var earlier []incomplete.Step
		var alone, helped float64
		for h := range steps {
			whole := incomplete.Step{Start: minute(float64(60 * h)), End: minute(float64(60*h + 60))}
			for n := range 6 {
				v = c.next(rng, v)
				whole.Times, whole.Values = append(whole.Times, minute(float64(60*h+10*n))), append(whole.Values, v)
			}
			kept, truth := 1+rng.IntN(5), c.aggregate.Of(whole.Values)
			p := incomplete.Part{Step: whole, Missing: 6 - kept, Cadence: cadence, Aggregate: c.aggregate, Amount: c.amount, Level: 0.9, Earlier: slices.Values(earlier)}
			p.Times, p.Values = p.Times[:kept], p.Values[:kept]
			holds := func(e imputer.Estimate) float64 {
				if c.aggregate == window.CircularMean && angle.Within(truth, e.Lower, e.Upper) || e.Lower <= truth && truth <= e.Upper {
					return 1.0 / (steps - warmUp)
				}
				return 0
			}
			if other := truth + 2*rng.NormFloat64(); h >= warmUp {
				alone += holds(p.Alone())
				helped += holds(p.With(imputer.Estimate{Value: other, Lower: other - 2*1.645, Upper: other + 2*1.645}))
			}
			earlier = slices.Insert(earlier, 0, whole)
		}
		if min(alone, helped) < 0.86 || alone > 0.95 || helped > 0.97 {
			t.Errorf("%s: the intervals hold %.3f alone, and %.3f with an estimate", name, alone, helped)
		}
	}
}
