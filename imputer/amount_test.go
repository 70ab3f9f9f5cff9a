package imputer

import (
	"bytes"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"
)

// amounts returns 12 sensors on a grid, which read what a function makes of the weather that they share.
func amounts(steps int, read func(step, sensor int, weather float64, random *rand.Rand) float64) (Network, History) {
	random := rand.New(rand.NewPCG(5, 6))
	n, h := Network{Step: time.Hour, Lag: 1, Screen: true, Kind: Amount}, History{}
	for i := range 12 {
		n.Sites = append(n.Sites, Plane(float64(5000*(i%4)), float64(5000*(i/4))))
	}
	var weather float64
	for step := range steps {
		weather = 0.6*weather + 0.8*random.NormFloat64()
		row := make([]float32, len(n.Sites))
		for i := range row {
			row[i] = float32(read(step, i, weather, random))
		}
		h.Steps, h.Rows = append(h.Steps, int64(step)), append(h.Rows, row)
	}
	return n, h
}

func rainfall(_, _ int, weather float64, random *rand.Rand) float64 {
	return 3 * math.Pow(max(weather+0.3*random.NormFloat64()-0.5, 0), 1.5)
}

// energy is never zero, has skewed noise, and differs in size between the sensors.
func energy(step, sensor int, weather float64, random *rand.Rand) float64 {
	return float64(1+sensor%5*2) * (2 + math.Sin(float64(step)*math.Pi/12+float64(sensor)/4)) * math.Exp(0.1*weather+0.3*random.NormFloat64())
}

// sunshine is zero at night, and differs in size between the sensors.
func sunshine(step, sensor int, weather float64, random *rand.Rand) float64 {
	return float64(1+sensor%5*2) * max(math.Sin(float64(step)*math.Pi/12), 0) * math.Exp(0.3*weather+0.1*random.NormFloat64())
}

func TestAmountsAddUp(t *testing.T) {
	const cut, end, target = 600, 2000, 5
	for name, read := range map[string]func(int, int, float64, *rand.Rand) float64{"rain": rainfall, "energy": energy, "sunshine": sunshine} {
		t.Run(name, func(t *testing.T) {
			n, truth := amounts(end, read)
			past, recent := between(truth, 0, cut-1), darkened(truth, cut, []int{target})
			s := mustSurvey(t, n, past)
			for sensor := range n.Sites {
				if 100*s.Labelled(sensor) < 99*cut {
					t.Errorf("only %d readings of sensor %d are trusted", s.Labelled(sensor), sensor)
				}
			}
			var saved bytes.Buffer
			model := s.Fit(past, Brief{Target: target})
			if err := model.Save(&saved); err != nil {
				t.Fatal(err)
			}
			loaded, err := LoadModel(&saved)
			if err != nil {
				t.Fatal(err)
			}
			all := map[string][]Estimate{"model": model.Estimate(recent, cut, end-1, 0.9)}
			if !reflect.DeepEqual(all["model"], loaded.Estimate(recent, cut, end-1, 0.9)) {
				t.Error("saving changes the model's estimates")
			}
			field := NewField(n, reload(t, s, n), recent)
			for step := int64(cut); step < end; step++ {
				e, _ := field.Estimate(target, step, 0.9)
				all["fallback"] = append(all["fallback"], e)
			}
			for by, estimates := range all {
				var estimated, total, covered float64
				for i, e := range estimates {
					v := float64(truth.Rows[cut+i][target])
					estimated, total = estimated+e.Value, total+v
					if e.Lower <= v && v <= e.Upper {
						covered++
					}
					if !(0 <= e.Lower && e.Lower <= e.Value && e.Value <= e.Upper) {
						t.Fatalf("%s: %+v", by, e)
					}
				}
				t.Logf("%s: total %.3f, coverage %.3f", by, estimated/total, covered/(end-cut))
				if math.Abs(estimated/total-1) > 0.07 || covered < 0.85*(end-cut) {
					t.Errorf("the %s's total or coverage is off", by)
				}
			}
		})
	}
}

func TestTheFirstRainAfterADryHistory(t *testing.T) {
	const cut, target = 200, 5
	n, truth := amounts(cut+1, func(step, _ int, _ float64, _ *rand.Rand) float64 { return float64(step / cut * 4) })
	past, recent := between(truth, 0, cut-1), darkened(truth, cut, []int{target})
	s := mustSurvey(t, n, past)
	fallback, _ := NewField(n, s, recent).Estimate(target, cut, 0.9)
	for _, e := range append(s.Fit(past, Brief{Target: target}).Estimate(recent, cut, cut, 0.9), fallback) {
		if !(math.Abs(e.Value-4) < 0.1 && e.Lower < 4 && 4 < e.Upper) {
			t.Errorf("%+v where all others have 4", e)
		}
	}
}

func TestFaultsOfAnAmount(t *testing.T) {
	const gauge = 5
	n, h := amounts(400, rainfall)
	h.Rows[100][gauge], h.Rows[200][gauge] = 150, -9999
	s := mustSurvey(t, n, h)
	if s.Distrusts(gauge, 100) || !s.Distrusts(gauge, 200) {
		t.Errorf("in the history, a cloudburst is distrusted: %t; an error code: %t", s.Distrusts(gauge, 100), s.Distrusts(gauge, 200))
	}
	s = reload(t, s, n)
	for name, c := range map[string]struct {
		own, others float64
		steps       int
		suspect     bool
	}{
		"a drought":         {0, 0, 500, false},
		"a lone cloudburst": {150, 0, 2, false},
		"an error code":     {-9999, 0, 1, true},
		"briefly passed by": {0, 2, 10, false},
		"a blocked gauge":   {0, 2, 40, true},
		"a frozen value":    {0.4, 2, 60, true},
	} {
		var m Monitor
		values := make([]float64, len(n.Sites))
		for step := range c.steps {
			for i := range values {
				values[i] = c.others * float64(1+step%3)
			}
			values[gauge] = c.own
			m.Screen(s, values)
		}
		if m.Suspect(gauge) != c.suspect {
			t.Errorf("%s is suspect: %t", name, !c.suspect)
		}
	}
}
