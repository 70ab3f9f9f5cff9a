package imputer

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"ekmcd/internal/stats"
)

// alpine returns 50 stations from 300 to 2,300 m and, as the first, a summit at 3,500 m. They read a function of their elevation.
func alpine(steps int, read func(step int, east, elevation, noise float64) float64) (Network, History) {
	random := rand.New(rand.NewPCG(3, 4))
	n, h := Network{Step: time.Hour, Lag: 1, Screen: true}, History{}
	var easts []float64
	for range 50 {
		easts = append(easts, random.Float64())
		n.Sites = append(n.Sites, Plane(200e3*easts[len(easts)-1], 100e3*random.Float64()))
		n.Attributes = append(n.Attributes, []float64{300 + 2000*math.Pow(random.Float64(), 2), random.Float64()})
	}
	n.Attributes[0][0] = 3500
	for step := range steps {
		row := make([]float32, len(n.Sites))
		for i := range row {
			row[i] = float32(read(step, easts[i], n.Attributes[i][0], random.NormFloat64()))
			if random.Float64() < 0.05 {
				row[i] = float32(math.NaN())
			}
		}
		h.Steps, h.Rows = append(h.Steps, int64(step)), append(h.Rows, row)
	}
	return n, h
}

func airPressure(step int, east, elevation, noise float64) float64 {
	atSea := 1013 + 12*math.Sin(float64(step)/20+east/2)
	return atSea*math.Exp(-elevation/(8100+300*math.Sin(float64(step)/30))) + 0.2*noise
}

// valleyTemperature falls with height, but in some steps cold air fills the valleys.
func valleyTemperature(step int, east, elevation, noise float64) float64 {
	inversion := 9 * max(math.Sin(float64(step)/15), 0) * math.Exp(-(elevation-300)/500)
	return 8 + 4*math.Sin(float64(step)/4+east) - 0.0065*elevation - inversion + 0.3*noise
}

// darkened returns h without the values of some sensors from a row on.
func darkened(h History, from int, sensors []int) History {
	h.Rows = slices.Clone(h.Rows)
	for t := from; t < len(h.Rows); t++ {
		h.Rows[t] = slices.Clone(h.Rows[t])
		for _, sensor := range sensors {
			h.Rows[t][sensor] = float32(math.NaN())
		}
	}
	return h
}

// fieldError returns the mean absolute error of a field for some sensors, and the coverage of its 90% intervals.
func fieldError(f *Field, truth History, sensors []int) (mean, coverage float64) {
	var errors, covered stats.Mean
	for _, sensor := range sensors {
		for t, step := range truth.Steps {
			if v := float64(truth.Rows[t][sensor]); stats.Known(v) {
				e, _ := f.Estimate(sensor, step, 0.9)
				errors.Add(math.Abs(e.Value-v), 1)
				covered.Weight++
				if e.Lower <= v && v <= e.Upper {
					covered.Sum++
				}
			}
		}
	}
	return errors.Value(), covered.Value()
}

func TestAttributesExplainAnAlpineNetwork(t *testing.T) {
	virtual := []int{3, 9, 15, 21, 27, 33, 39}
	for name, c := range map[string]struct {
		read            func(int, float64, float64, float64) float64
		surveyed, early float64 // the largest errors allowed
	}{"pressure": {airPressure, 0.4, 1}, "temperature": {valleyTemperature, 0.45, 0.8}} {
		t.Run(name, func(t *testing.T) {
			n, truth := alpine(150, c.read)
			n.Attributes[1][0], n.Attributes[2][0] = math.NaN(), math.NaN()
			h := darkened(truth, 0, append([]int{2}, virtual...))
			s := mustSurvey(t, n, h)
			mean, coverage := fieldError(NewField(n, s, h), truth, virtual)
			early, _ := fieldError(NewField(n, nil, h), truth, virtual)
			t.Logf("error %.3f, coverage %.3f; before a survey %.3f", mean, coverage, early)
			if !(mean < c.surveyed && early < c.early && coverage > 0.85) {
				t.Error("the estimates are poor")
			}
			if s.Labelled(0) < s.Readings(0) {
				t.Errorf("only %d of the summit's %d readings are trusted", s.Labelled(0), s.Readings(0))
			}
			known, _ := NewField(n, s, h).Estimate(3, 100, 0.9)
			unknown, ok := NewField(n, s, h).Estimate(2, 100, 0.9)
			if !ok || !(unknown.Upper-unknown.Lower > known.Upper-known.Lower) {
				t.Errorf("without an elevation %+v, and with one %+v", unknown, known)
			}
			if again, _ := NewField(n, reload(t, s, n), h).Estimate(3, 100, 0.9); !reflect.DeepEqual(again, known) {
				t.Errorf("after saving %+v, and before %+v", again, known)
			}
			n.Attributes = nil // as after a reload, until the next survey
			if e, ok := NewField(n, reload(t, s, n), h).Estimate(3, 100, 0.9); !ok || !stats.Known(e.Value) {
				t.Errorf("without the attributes that the survey had: %+v", e)
			}
		})
	}
}

func TestASummitIsNoFaultBeforeASurvey(t *testing.T) {
	_, h := alpine(30, airPressure)
	var m Monitor
	for _, row := range h.Rows {
		if faults := m.Screen(nil, widened(row)); len(faults) > 0 {
			t.Fatal(faults)
		}
	}
}

func widened(row []float32) (values []float64) {
	for _, v := range row {
		values = append(values, float64(v))
	}
	return values
}

func TestCheapSensorsDoNotDragAVirtualOne(t *testing.T) {
	virtual := []int{3, 9, 15, 21, 27, 33, 39}
	n, truth := alpine(150, func(step int, east, _, noise float64) float64 {
		return 20 + 8*math.Sin(float64(step)/9+3*east) + 0.3*noise
	})
	n.Attributes = nil
	h := darkened(truth, 0, virtual)
	if mustSurvey(t, n, h).survey.Drift != nil {
		t.Error("some of the sensors are taken for noisy, though all are alike")
	}
	random := rand.New(rand.NewPCG(7, 8))
	for sensor := 0; sensor < len(n.Sites); sensor += 2 {
		bias := 2 * random.NormFloat64()
		for _, row := range h.Rows {
			row[sensor] += float32(bias + 3*random.NormFloat64())
		}
	}
	s := reload(t, mustSurvey(t, n, h), n)
	learnt, _ := fieldError(NewField(n, s, h), truth, virtual)
	s.survey.Drift = nil
	plain, _ := fieldError(NewField(n, s, h), truth, virtual)
	t.Logf("the error is %.3f, and %.3f if all are trusted alike", learnt, plain)
	if !(learnt < 0.75*plain) {
		t.Error("that is too little gain")
	}
}
