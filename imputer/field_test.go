package imputer

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

var fieldMethods = []string{"kriging", "idw", "gasm", "shared-knn"}

func TestGASMFollowsItsFormula(t *testing.T) {
	n := &Network{Step: time.Minute, Roads: []RoadPosition{{Along: 1000}, {Along: 1300}, {Along: 500}}}
	h := stretch{History: History{[]int64{6, 7, 8}, [][]float32{{1, 30, 100}, {1, 20, 90}, {1, 60, 40}}}}
	got := crossover{50, 40}.mix(smoothing{400, 1}.waves(n, h, spot{0, 1, []int{1, 2}}, math.MaxInt64, 1)).speed
	if want := 41.755687289; math.Abs(got-want) > 1e-8 { // worked out with numpy
		t.Errorf("V is %v, want %v", got, want)
	}
}

// wavyRoad returns a network on a road, and a history in which a share of the values is missing.
func wavyRoad(method string, sensors, steps int, missing float64) (Network, History) {
	n, rng := Network{Step: time.Minute, Lag: 2, Method: Method{Name: method}}, rand.New(rand.NewPCG(1, 2))
	for i := range sensors {
		n.Sites, n.Roads = append(n.Sites, Plane(500*float64(i), 0)), append(n.Roads, RoadPosition{Along: 500 * float64(i)})
	}
	var h History
	for step := range steps {
		row := make([]float32, sensors)
		for i := range row {
			if row[i] = float32(60 + 30*math.Sin(float64(step+2*i)/5) + rng.NormFloat64()); rng.Float64() < missing {
				darken(row[i : i+1])
			}
		}
		h.Steps, h.Rows = append(h.Steps, int64(step)), append(h.Rows, row)
	}
	return n, h
}

func surveyOf(t *testing.T, n Network, h History) *Survey {
	t.Helper()
	s, err := NewSurvey(t.Context(), n, h, make([]bool, len(n.Sites)))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestFieldMethodsIgnoreTheSensorsOwnReadingsAndSurviveSaving(t *testing.T) {
	for _, method := range fieldMethods {
		n, h := wavyRoad(method, 8, 100, 0)
		darken(h.Rows[99][3:4])
		s := surveyOf(t, n, h)
		want, _ := NewField(n, s, h).Estimate(3, 99, 0.9)
		if early, _ := NewField(n, nil, h).Estimate(3, 99, 0.9); want.Method != method || early.Method != "idw" {
			t.Errorf("%s: the method is %s, and %s without a survey", method, want.Method, early.Method)
		}
		values := make([]float64, len(n.Sites))
		for j := range values {
			values[j] = cell(h.Rows[99], j)
		}
		if plain := IDW(n.Sites[3], n.Sites, values); method == "idw" && math.Abs(want.Value-plain) > 1e-9 {
			t.Errorf("idw gives %v, and IDW %v", want.Value, plain)
		}

		var saved bytes.Buffer
		if err := s.Save(&saved); err != nil {
			t.Fatal(err)
		}
		loaded, err := LoadSurvey(n, &saved)
		if err != nil {
			t.Fatal(err)
		}
		h.Rows[98][3] += 50
		if got, _ := NewField(n, loaded, h).Estimate(3, 99, 0.9); got.Value != want.Value || got.Upper != want.Upper {
			t.Errorf("%s: %+v, want %+v", method, got, want)
		}
	}
}

func TestFieldMethodsServeAwkwardNetworks(t *testing.T) {
	for _, method := range fieldMethods {
		for _, c := range []struct {
			sensors, steps int
			missing        float64
			constant       bool
		}{{1, 30, 0, false}, {2, 1, 0, false}, {2, 24, 0.5, false}, {3, 60, 0, true}, {6, 80, 0.7, false}} {
			n, h := wavyRoad(method, c.sensors, c.steps, c.missing)
			if c.constant {
				h.Rows = slices.Repeat([][]float32{make([]float32, c.sensors)}, c.steps)
			}
			s := surveyOf(t, n, h)

			// After the survey the lag changes, and sites are added far along the road and off it.
			n.Lag, n.Sites = 5, append(n.Sites, Plane(9e6, 0), Plane(0, 70))
			n.Roads = append(n.Roads, RoadPosition{Along: 9e6}, RoadPosition{Along: math.NaN()})
			f := NewField(n, s.within(n), h)
			for sensor := range n.Sites {
				e, ok := f.Estimate(sensor, int64(c.steps), 0.9)
				if !ok || !(-200 < e.Value && e.Value < 300 && e.Lower <= e.Value+1e-9 && e.Value-1e-9 <= e.Upper) {
					t.Errorf("%s, %+v, sensor %d: %+v, %v", method, c, sensor, e, ok)
				}
				if inputs, shares := f.Inputs(sensor); len(inputs) != len(shares) || slices.ContainsFunc(shares, math.IsNaN) {
					t.Errorf("%s, %+v, sensor %d: inputs %v have shares %v", method, c, sensor, inputs, shares)
				}
			}
		}
	}
}
