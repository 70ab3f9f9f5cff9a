package imputer

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"ekmcd/imputer/internal/series"
)

var fieldMethods = []string{"kriging", "idw", "gasm", "shared-knn"}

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
			row[i] = float32(60 + 30*math.Sin(float64(step+2*i)/5) + rng.NormFloat64())
			if rng.Float64() < missing {
				series.Erase(row[i : i+1])
			}
		}
		h.Steps, h.Rows = append(h.Steps, int64(step)), append(h.Rows, row)
	}
	return n, h
}

func TestFieldMethodsIgnoreTheSensorsOwnReadingsAndSurviveSaving(t *testing.T) {
	for _, method := range fieldMethods {
		n, h := wavyRoad(method, 8, 100, 0)
		series.Erase(h.Rows[99][3:4])
		s := mustSurvey(t, n, h)
		want, _ := NewField(n, s, h).Estimate(3, 99, 0.9)
		if early, _ := NewField(n, nil, h).Estimate(3, 99, 0.9); want.Method != method || early.Method != "idw" {
			t.Errorf("%s: the method is %s, and %s without a survey", method, want.Method, early.Method)
		}
		values := make([]float64, len(n.Sites))
		for j := range values {
			values[j] = series.Value(h.Rows[99], j)
		}
		if plain := IDW(n.Sites[3], n.Sites, values); method == "idw" && math.Abs(want.Value-plain) > 1e-9 {
			t.Errorf("idw gives %v, and IDW %v", want.Value, plain)
		}

		h.Rows[98][3] += 50
		if got, _ := NewField(n, reload(t, s, n), h).Estimate(3, 99, 0.9); got.Value != want.Value || got.Upper != want.Upper {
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
			s := mustSurvey(t, n, h)

			// After the survey the lag changes, and sites are added far along the road and off it.
			n.Lag, n.Sites = 5, append(n.Sites, Plane(9e6, 0), Plane(0, 70))
			n.Roads = append(n.Roads, RoadPosition{Along: 9e6}, RoadPosition{Along: math.NaN()})
			f := NewField(n, reload(t, s, n), h)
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

func TestCachedWeightsChangeNoEstimate(t *testing.T) {
	n, h := scatteredNetwork(30, 60)
	for step, row := range h.Rows {
		series.Erase(row[:1])
		series.Erase(row[1+step/3:][:1])
	}
	s := mustSurvey(t, n, h)
	moved := n
	moved.Sites = slices.Clone(n.Sites)
	moved.Sites[0][0] += 30
	for _, step := range h.Steps {
		for _, network := range []Network{n, moved} {
			got, _ := NewField(network, s, h).Estimate(0, step, 0.9)
			want, _ := NewField(network, reload(t, s, network), h).Estimate(0, step, 0.9)
			if got.Method != "kriging" || got.Value != want.Value || got.Upper != want.Upper {
				t.Fatalf("step %d: %+v, but from a fresh survey %+v", step, got, want)
			}
		}
	}
}
