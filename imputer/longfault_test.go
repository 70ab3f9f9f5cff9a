package imputer_test

import (
	"math"
	"testing"
)

// The sites count at very different levels, and nothing at night, so the neighbours' median says little about any of them.
func TestTheFaultyHalfIsFoundAmongSitesOfDifferentSizes(t *testing.T) {
	for name, c := range map[string]struct {
		size   float64
		change func(v float64) float64
	}{
		"an offset that brings it nearer to the neighbours": {0.5, func(v float64) float64 { return v + 12 }},
		"a fifth, which is within their spread":             {1.5, func(v float64) float64 { return v / 5 }},
	} {
		for _, from := range []int{0, surveyed / 2} {
			faultyAt := func(step int) bool { return from <= step && step < from+surveyed/2 }
			survey, _ := watchNetwork(t, 9, nil, func(i, step int, v []float64) float64 {
				count := (20 + v[i]) * (1 - math.Cos(2*math.Pi*float64(step)/24)) / 2
				switch {
				case i > 0:
					return count * math.Pow(1.5, float64(i)-4.5)
				case faultyAt(step):
					return c.change(c.size * count)
				}
				return c.size * count
			})
			wrong := 0
			for step := range surveyed {
				if survey.Distrusts(0, int64(step)) != faultyAt(step) {
					wrong++
				}
			}
			if wrong > surveyed/10 {
				t.Errorf("%s, from step %d: %d of %d steps are judged wrongly", name, from, wrong, surveyed)
			}
		}
	}
}

// The site is noisy, so its own model was little better than kriging, and its offset has gone since it last reported.
func TestAModelOfAnEarlierSeasonLeansOnKriging(t *testing.T) {
	const read, now = 300, 600
	s := newSite(8, now+100, func(t int, v []float64) float64 {
		switch {
		case t < read:
			return v[0] + 4 + 8*math.Sin(float64(t*t))
		case t < now:
			return math.NaN()
		}
		return v[0]
	})
	s.Method.Alone = true
	fresh, _, _ := s.score(s.fit(t, read), now, outage, 0.9)
	stale, _, _ := s.score(s.fit(t, now), now, outage, 0.9)
	if stale > 0.8*fresh {
		t.Errorf("error %.3f when fitted long after the readings, and %.3f when fitted at once", stale, fresh)
	}
}
