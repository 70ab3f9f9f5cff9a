package method

import (
	"math"
	"testing"
	"time"

	"ekmcd/imputer/internal/series"
	"ekmcd/imputer/internal/spatial"
)

func TestGASMFollowsItsFormula(t *testing.T) {
	n := &spatial.Network{Step: time.Minute, Roads: []spatial.RoadPosition{{Along: 1000}, {Along: 1300}, {Along: 500}}}
	h := series.Screened{History: series.History{Steps: []int64{6, 7, 8}, Rows: [][]float32{{1, 30, 100}, {1, 20, 90}, {1, 60, 40}}}}
	g := GASM{Sigma: 400, Tau: 1, Threshold: 50, Width: 40}
	got := g.mix(g.waves(n, h, spatial.Case{Sensor: 0, Row: 1, Near: []int{1, 2}}, math.MaxInt64, 1)).speed
	if want := 41.755687289; math.Abs(got-want) > 1e-8 { // worked out with numpy
		t.Errorf("V is %v, want %v", got, want)
	}
}
