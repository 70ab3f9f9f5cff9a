package stats

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/spatial/r2"
)

// ramp returns n values that count up from start, and begin again every period.
func ramp(n, period int, start float64) (x []float64) {
	for i := range n {
		x = append(x, start+float64(i%period))
	}
	return x
}

// The values are scipy.stats.mannwhitneyu's, but for the exact ones with ties, which it cannot count:
// those come from listing every way to split the values.
func TestMannWhitney(t *testing.T) {
	for _, c := range []struct {
		x, y []float64
		want RankTest
	}{
		{[]float64{19, 22, 16, 29, 24}, []float64{20, 11, 17, 12}, RankTest{17, 0.1111111111111111, true}},
		{[]float64{1, 2, 3}, []float64{4, 5, 6, 7}, RankTest{0, 0.05714285714285714, true}},
		{ramp(25, 25, 0), ramp(25, 25, 4.5), RankTest{210, 0.047161706806839204, true}},
		{[]float64{1, 2, 2, 3, 5, 5}, []float64{2, 3, 5, 6, 6, 7, 8}, RankTest{7.5, 101.0 / 1716, true}},
		{[]float64{1, 1, 1, 2}, []float64{1, 2, 2, 2, 2, 3}, RankTest{4.5, 31.0 / 210, true}},
		{ramp(30, 30, 0), ramp(30, 30, 4.5), RankTest{325, 0.06567125768912659, false}},
		{ramp(30, 7, 0), ramp(40, 9, 1), RankTest{354.5, 0.003425786516806213, false}},
		{ramp(2, 1, 0), ramp(3, 1, 0), RankTest{3, 1, true}},
		{ramp(30, 1, 0), ramp(30, 1, 0), RankTest{450, 1, false}},
	} {
		got, swapped := MannWhitney(c.x, c.y), MannWhitney(c.y, c.x)
		if got.U != c.want.U || got.Exact != c.want.Exact || !(math.Abs(got.P-c.want.P) < 1e-12) {
			t.Errorf("%v against %v: %+v, want %+v", c.x, c.y, got, c.want)
		}
		if got.U+swapped.U != float64(len(c.x)*len(c.y)) || !(math.Abs(got.P-swapped.P) < 1e-12) {
			t.Errorf("%v against %v: %+v, but %+v the other way round", c.x, c.y, got, swapped)
		}
	}
}

func TestFrechetByHand(t *testing.T) {
	line := []r2.Vec{{X: 0}, {X: 4}, {X: 8}}
	for name, c := range map[string]struct {
		other []r2.Vec
		want  float64
	}{
		"itself":               {line, 0},
		"with a pause":         {[]r2.Vec{{X: 0}, {X: 0}, {X: 4}, {X: 8}}, 0},
		"backwards":            {[]r2.Vec{{X: 8}, {X: 4}, {X: 0}}, 8},
		"beside, without half": {[]r2.Vec{{X: 0, Y: 3}, {X: 8, Y: 3}}, 5},
		"a point":              {[]r2.Vec{{X: 1}}, 7},
	} {
		if got := Frechet(line, c.other); got != c.want {
			t.Errorf("%s: %v, want %v", name, got, c.want)
		}
	}
}

// shortestLead tries every walk.
func shortestLead(p, q []r2.Vec) float64 {
	if len(p) == 0 || len(q) == 0 {
		return math.Inf(1)
	}
	here := math.Hypot(p[0].X-q[0].X, p[0].Y-q[0].Y)
	if len(p)+len(q) == 2 {
		return here
	}
	return max(here, min(shortestLead(p[1:], q), shortestLead(p, q[1:]), shortestLead(p[1:], q[1:])))
}

func TestFrechetIsTheBestOfAllWalks(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		var curves [2][]r2.Vec
		for i := range curves {
			for range 1 + rng.IntN(6) {
				curves[i] = append(curves[i], r2.Vec{X: rng.NormFloat64(), Y: rng.NormFloat64()})
			}
		}
		if got, want := Frechet(curves[0], curves[1]), shortestLead(curves[0], curves[1]); math.Abs(got-want) > 1e-12 {
			t.Fatalf("%v: %v, want %v", curves, got, want)
		}
	}
}
