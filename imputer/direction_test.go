package imputer

import (
	"bytes"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"ekmcd/internal/angle"
)

// vanes returns a wind that swings through north, with a temperature and a speed as other quantities.
// A lighter wind is less steady.
func vanes(steps int) (Network, History) {
	random := rand.New(rand.NewPCG(1, 2))
	n := Network{Step: time.Hour, Lag: 1, Screen: true, Kind: Direction, Others: []Kind{Continuous, Continuous}}
	for i := range 6 {
		n.Sites = append(n.Sites, Plane(float64(1000*(i%3)), float64(1000*(i/3))))
	}
	h := History{Others: make([]Table, 2)}
	for step := range steps {
		speed := 5 + 4*math.Sin(float64(step)/14)
		wind := 70*math.Sin(float64(step)/9) + 30*random.NormFloat64()/speed
		var directions, temperatures, speeds []float32
		for i := range n.Sites {
			directions = append(directions, float32(angle.Normal(wind+float64(3*i)+15*random.NormFloat64()/speed)))
			temperatures, speeds = append(temperatures, 20*random.Float32()), append(speeds, float32(speed))
		}
		h.Steps, h.Rows = append(h.Steps, int64(step)), append(h.Rows, directions)
		h.Others[0] = Table{h.Steps, append(h.Others[0].Rows, temperatures)}
		h.Others[1] = Table{h.Steps, append(h.Others[1].Rows, speeds)}
	}
	return n, h
}

func TestDirection(t *testing.T) {
	const cut, end, target = 300, 400, 4
	n, all := vanes(end)
	past := History{Steps: all.Steps[:cut], Rows: all.Rows[:cut], Others: all.Others}
	survey, err := NewSurvey(t.Context(), n, past, nil)
	if err != nil {
		t.Fatal(err)
	}
	if speed := survey.direction.history.Speed; speed.Other != 1 || speed.Typical == 0 {
		t.Errorf("the speed is taken to be %+v", speed)
	}
	recent := History{Steps: all.Steps, Rows: slices.Clone(all.Rows), Others: all.Others}
	for step := cut; step < end; step++ {
		recent.Rows[step] = slices.Clone(all.Rows[step])
		recent.Rows[step][target] = float32(math.NaN())
	}
	estimate := func(s *Survey, m *Model) map[string][]Estimate {
		estimates, field := map[string][]Estimate{"model": m.Estimate(recent, cut, end-1, 0.9)}, NewField(n, s, recent)
		for step := int64(cut); step < end; step++ {
			e, _ := field.Estimate(target, step, 0.9)
			estimates["field"] = append(estimates["field"], e)
		}
		return estimates
	}
	model := survey.Fit(past, Brief{Target: target})
	estimates := estimate(survey, model)

	t.Run("estimates", func(t *testing.T) {
		for name, estimates := range estimates {
			var sum, held float64
			for i, e := range estimates {
				if min(e.Value, e.Lower, e.Upper) < 0 || max(e.Value, e.Lower, e.Upper) >= 360 || !angle.Within(e.Value, e.Lower, e.Upper) {
					t.Fatalf("%s: %+v", name, e)
				}
				truth := float64(all.Rows[cut+i][target])
				sum += math.Abs(angle.Turn(e.Value, truth))
				if angle.Within(truth, e.Lower, e.Upper) {
					held++
				}
			}
			if mean, coverage := sum/(end-cut), held/(end-cut); mean > 7 || coverage < 0.8 {
				t.Errorf("%s: the error is %.1f degrees, and the coverage %.2f", name, mean, coverage)
			}
		}
	})

	t.Run("saved", func(t *testing.T) {
		var savedSurvey, savedModel bytes.Buffer
		if survey.Save(&savedSurvey) != nil || model.Save(&savedModel) != nil {
			t.Fatal("cannot save")
		}
		s, err := LoadSurvey(n, &savedSurvey)
		if err != nil {
			t.Fatal(err)
		}
		m, err := LoadModel(&savedModel)
		if err != nil {
			t.Fatal(err)
		}
		if !reflect.DeepEqual(estimate(s, m), estimates) {
			t.Error("the estimates differ after loading")
		}
	})

	t.Run("faults", func(t *testing.T) {
		const stuck, coded, codeStep = 1, 2, cut + 5
		var monitor Monitor
		for step := cut; step < end; step++ {
			var values []float64
			for _, v := range all.Rows[step] {
				values = append(values, float64(v))
			}
			if step >= end-20 {
				values[stuck] = 10
			}
			if step == codeStep {
				values[coded] = 999
			}
			for _, f := range monitor.Screen(survey, values) {
				if faulty := f.Sensor == stuck && step >= end-20 || f.Sensor == coded && step == codeStep; !faulty {
					t.Errorf("step %d: sensor %d is suspect at %v", step, f.Sensor, values)
				}
			}
			saved, err := monitor.GobEncode()
			if err != nil || monitor.GobDecode(saved) != nil {
				t.Fatal("cannot save the monitor")
			}
			if step == codeStep && !monitor.Suspect(coded) {
				t.Error("999 passes for a direction")
			}
		}
		if !monitor.Suspect(stuck) {
			t.Error("the stuck vane is not found")
		}
	})
}
