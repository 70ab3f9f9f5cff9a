package engine_test

import (
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"

	"ekmcd/internal/dev/sim"
	"ekmcd/storage"
)

// reshape replaces each value of a series by a function of its row's values as they were.
func reshape(s sim.Series, value func(row, sensor int, values []float64) float64) sim.Series {
	for t, row := range s.Rows {
		values := make([]float64, len(row.Values))
		for i := range values {
			values[i] = value(t, i, row.Values)
		}
		s.Rows[t].Values = values
	}
	return s
}

// Sensor 0 has a gap, with each length of history that brings another method.
func TestOddNetworksGetSensibleEstimates(t *testing.T) {
	const steps, from, to = 230, 210, 216
	type shape = func(row, sensor int, values []float64) float64
	constant := func(v float64) shape { return func(int, int, []float64) float64 { return v } }
	twins := func(_, i int, v []float64) float64 { return v[max(i, 1)] }
	for name, c := range map[string]struct {
		sensors   int
		shape     shape
		together  int // how many sensors share sensor 0's place
		tolerance float64
		widest    float64 // interval
	}{
		"constant":            {5, constant(21.5), 0, 1e-3, 1.5},
		"all zero":            {5, constant(0), 0, 1e-3, 0.01},
		"co-located twins":    {5, twins, 1, 1.2, 10}, // kriging cannot know that a virtual twin has no offset of its own
		"all in one place":    {5, func(_, _ int, v []float64) float64 { return v[0] }, 4, 0.3, 3},
		"two sensors":         {2, twins, 0, 0.3, 3},
		"one constant sensor": {1, constant(-4), 0, 1e-3, 1},
		"one sensor":          {1, func(t, _ int, _ []float64) float64 { return 10 + math.Sin(float64(t)/20) }, 0, 1, 4},
		"far above the history": {5, func(t, _ int, v []float64) float64 {
			return v[0] + 1000*min(max(float64(t-200), 0), 1)
		}, 0, 100, 1000},
		"far below the history": {5, func(t, _ int, v []float64) float64 {
			return v[0] - 1000*min(max(float64(t-200), 0), 1)
		}, 0, 100, 1000},
	} {
		all := reshape(simulate(c.sensors, steps), c.shape)
		for i := 1; i <= c.together; i++ {
			all.Sensors[i].X, all.Sensors[i].Y = all.Sensors[0].X, all.Sensors[0].Y
		}
		for situation, history := range map[string]sim.Series{
			"no history": rows(all, 0, 0), "short": rows(all, 160, 200), "long": rows(all, 0, 200), "virtual": rows(all, 0, 200).Fail(0, 0, 200),
		} {
			given := all.Fail(0, from, to)
			if situation == "virtual" {
				given = all.Fail(0, 0, steps)
				if c.sensors == 1 {
					continue
				}
			}
			r := newHarness(t, noRetraining(), history)
			r.play(rows(given, 200, steps))
			for row := from; row < to; row++ {
				want := all.Rows[row].Values[0]
				for _, p := range []storage.Point{r.first[at(all, 0, row)], r.points[at(all, 0, row)]} {
					if !(p.Imputed && math.Abs(p.Value-want) <= c.tolerance && p.Lower <= p.Value && p.Value <= p.Upper && width(p) <= c.widest) {
						t.Errorf("%s, %s, row %d: %s gave %g in [%g, %g], want %g", name, situation, row, p.Method, p.Value, p.Lower, p.Upper, want)
					}
				}
			}
		}
	}
}

func TestBoundsHoldForEstimatesAlone(t *testing.T) {
	history, truth := simulate(5, 160).Split(100)
	given := truth.Fail(0, 5, 50)
	free := newHarness(t, noRetraining(), history)
	free.play(given)
	s := noRetraining()
	middle := free.points[at(truth, 0, 20)].Value
	s.Min, s.Max = middle-0.01, middle+0.01
	r := newHarness(t, s, history)
	r.play(given)
	for c, want := range free.points {
		if want.Imputed {
			for _, v := range []*float64{&want.Value, &want.Lower, &want.Upper, &want.Expected} {
				*v = min(max(*v, s.Min), s.Max)
			}
		}
		if got := r.points[c]; !cmp.Equal(got, want) && !want.Suspect {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestIntervalsFollowTheLevelAndTheGapsAge(t *testing.T) {
	history, truth := simulate(8, 700).Split(400)
	given := truth
	for row := 10; row < 290; row += 20 {
		given = given.Fail(0, row, row+10).Fail(1, row+5, row+15)
	}
	for level, tolerance := range map[float64]float64{0.5: 0.08, 0.9: 0.04} {
		s := noRetraining()
		s.Level, s.Lag, s.Rewrite = level, 0, false
		s.Audit = false // these are the models' own intervals
		r := newHarness(t, s, history)
		r.play(given)
		var held, young, old float64
		for sensor, first := range []int{10, 15} {
			for row := first; row < 290; row += 20 {
				young, old = young+width(r.points[at(truth, sensor, row)]), old+width(r.points[at(truth, sensor, row+9)])
				for age := range 10 {
					if p, v := r.points[at(truth, sensor, row+age)], truth.Rows[row+age].Values[sensor]; p.Lower <= v && v <= p.Upper {
						held += 1.0 / 280
					}
				}
			}
		}
		// The errors within a gap go together, so this is a sample of 28.
		if math.Abs(held-level) > tolerance || old < 1.5*young {
			t.Errorf("level %v: %.2f held; widths sum to %.2f in a gap's first step and %.2f in its tenth", level, held, young, old)
		}
	}
}
