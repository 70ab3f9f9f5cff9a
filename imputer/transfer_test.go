package imputer_test

import (
	"math"
	"testing"

	"ekmcd/imputer"
)

const installed = 900 // the step at which the new sensor's history ends

// newSensor returns a site whose target has only so many steps of history.
func newSensor(method string, steps int, read func(t int, v []float64) float64) site {
	s := newSite(8, installed+150, func(t int, v []float64) float64 {
		if t < installed-steps {
			return math.NaN()
		}
		return read(t, v)
	})
	s.Method.Name = method
	return s
}

func TestADayOfHistoryShowsASitesOffsetAndItsIntervalsHold(t *testing.T) {
	for _, method := range []string{"transfer-gram", "transfer-map"} {
		s := newSensor(method, 24, func(_ int, v []float64) float64 { return v[0] + 4 })
		mae, coverage, width := s.score(s.fit(t, installed), installed, outage, 0.9)
		if mae > s.idw(installed)/3 || coverage < 0.8 || width > 10*mae {
			t.Errorf("%s: error %.3f, coverage %.2f and width %.2f; IDW's error is %.3f", method, mae, coverage, width, s.idw(installed))
		}
	}
}

func TestOnlyTheGramFormFollowsADailyPatternThatIsNoSine(t *testing.T) {
	errorOf := func(method string) float64 {
		s := newSensor(method, 168, func(t int, v []float64) float64 { return v[0] + 3*math.Cos(4*math.Pi*float64(t)/24) })
		mae, _, _ := s.score(s.fit(t, installed), installed, outage, 0.9)
		return mae
	}
	if gram, linear := errorOf("transfer-gram"), errorOf("transfer-map"); gram > 0.7*linear {
		t.Errorf("errors %.3f by gram and %.3f by map", gram, linear)
	}
}

func TestTransferKeepsOnlyAsManyFactorsAsTheRank(t *testing.T) {
	s := newSensor("transfer-map", 168, func(_ int, v []float64) float64 { return v[1] + 0.5*(v[2]-v[3]) + 2 })
	all, _, _ := s.score(s.fit(t, installed), installed, outage, 0.9)
	s.Method.Rank = 1
	if one, _, _ := s.score(s.fit(t, installed), installed, outage, 0.9); one < 1.5*all {
		t.Errorf("errors %.3f with one factor and %.3f with all", one, all)
	}
}

func TestTransferFromFewOrConstantNeighbours(t *testing.T) {
	for _, method := range []string{"transfer-gram", "transfer-map"} {
		for sensors := 2; sensors <= 4; sensors++ {
			for _, constant := range []bool{false, true} {
				s := newSite(sensors, 320, func(t int, v []float64) float64 {
					for i := range v {
						if constant {
							v[i] = 7
						}
					}
					if t < 288 {
						return math.NaN()
					}
					return v[0]
				})
				s.Method = imputer.Method{Name: method}
				e := s.live(s.fit(t, 300), 310, outage, 0.9)
				if truth := float64(s.Rows[310][0]); !(math.Abs(e.Value-truth) < 4 && e.Lower <= e.Value && e.Value <= e.Upper) {
					t.Errorf("%s, %d sensors, constant %v: %+v for %v", method, sensors, constant, e, truth)
				}
			}
		}
	}
}
