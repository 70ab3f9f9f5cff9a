package imputer_test

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"ekmcd/imputer"
)

func TestAHeldValueThatAgreesWithTheNeighboursIsNotStuck(t *testing.T) {
	const sensors, steps, calmFrom, calmTo = 6, 600, 300, 360
	n := imputer.Network{Step: time.Hour, Lag: 2, Screen: true, Method: imputer.Method{Name: "idw"}}
	for i := range sensors {
		n.Sites = append(n.Sites, imputer.Plane(float64(100*i), 0))
	}
	var h imputer.History
	rng := rand.New(rand.NewPCG(1, 2))
	for step := range steps {
		calm := calmFrom <= step && step < calmTo
		row := make([]float32, sensors)
		for i := range row {
			row[i] = float32(20 + 0.3*rng.NormFloat64())
			if !calm {
				row[i] += float32(5 * math.Sin(float64(step)/4))
			}
		}
		if calm {
			row[0] = 20
		}
		h.Steps, h.Rows = append(h.Steps, int64(step)), append(h.Rows, row)
	}
	for _, n.Held = range []bool{false, true} {
		s, err := imputer.NewSurvey(t.Context(), n, h, nil)
		if err != nil {
			t.Fatal(err)
		}
		if stuck := s.Distrusts(0, calmTo-1); stuck == n.Held {
			t.Errorf("with Held %v, stuck is %v", n.Held, stuck)
		}
	}
}
