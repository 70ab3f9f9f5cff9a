package imputer_test

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"ekmcd/imputer"
)

// The history ends in a calm spell, in which a small offset of the target stands out. Learning only from
// that spell would lose all that is known of rough weather.
func TestACalmSpellIsNoChange(t *testing.T) {
	const sensors, steps, calm = 5, 1000, 66
	network, rng := imputer.Network{Step: time.Second, Lag: 1}, rand.New(rand.NewPCG(1, 7))
	for i := range sensors {
		network.Sites = append(network.Sites, imputer.Plane(float64(100*i), 0))
	}
	var history imputer.History
	for step := range steps {
		row, common := make([]float32, sensors), 500+200*math.Sin(float64(step)/9)
		for i := range row {
			row[i] = float32(common + 30*rng.NormFloat64())
			if step >= steps-calm {
				row[i] = float32(500 + 20*math.Sin(float64(step)/3) + 0.1*rng.NormFloat64())
			}
		}
		if step >= steps-calm {
			row[0] += 5
		}
		history.Steps, history.Rows = append(history.Steps, int64(step)), append(history.Rows, row)
	}
	survey, err := imputer.NewSurvey(t.Context(), network, history, nil)
	if err != nil {
		t.Fatal(err)
	}
	if got := survey.Fit(history, imputer.Brief{Target: 0}).Report(0.9).Steps; got != steps {
		t.Errorf("the model learnt from %d of %d steps", got, steps)
	}
}
