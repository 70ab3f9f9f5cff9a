package imputer_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"ekmcd/imputer"
	"ekmcd/internal/dev/sim"
)

// A distortion gives what a sensor reads at a step, from the true values of all.
type distortion func(sensor, step int, truth []float64) float64

const surveyed, watched = 400, 150 // steps

// watchNetwork surveys the first steps of a simulated network and monitors the rest.
// It returns the survey, and how many readings of each sensor the monitor found faulty.
func watchNetwork(t *testing.T, sensors int, arrange func([]imputer.Position), read distortion) (*imputer.Survey, []int) {
	t.Helper()
	series := sim.New(sensors, time.Unix(0, 0), time.Hour, 2).Take(surveyed + watched)
	network := imputer.Network{Step: time.Hour, Lag: 2, Screen: true}
	for _, s := range series.Sensors {
		network.Sites = append(network.Sites, s.Position())
	}
	if arrange != nil {
		arrange(network.Sites)
	}
	var history imputer.History
	for step, row := range series.Rows[:surveyed] {
		values := make([]float32, sensors)
		for i := range values {
			values[i] = float32(read(i, step, row.Values))
		}
		history.Steps, history.Rows = append(history.Steps, int64(step)), append(history.Rows, values)
	}
	survey, err := imputer.NewSurvey(t.Context(), network, history, make([]bool, sensors))
	if err != nil {
		t.Fatal(err)
	}

	var monitor imputer.Monitor
	faulty, values := make([]int, sensors), make([]float64, sensors)
	for n, row := range series.Rows[surveyed:] {
		for i := range values {
			values[i] = read(i, surveyed+n, row.Values)
		}
		for _, f := range monitor.Screen(survey, values) {
			faulty[f.Sensor] += f.Readings
		}
	}
	return survey, faulty
}

func TestWhatIsNoFault(t *testing.T) {
	asIs := func(i, _ int, v []float64) float64 { return v[i] }
	during := func(from, to int, change func(v float64) float64) distortion {
		return func(i, step int, v []float64) float64 {
			if from <= step && step < to {
				return change(v[i])
			}
			return v[i]
		}
	}
	for name, c := range map[string]struct {
		sensors int
		arrange func([]imputer.Position)
		read    distortion
	}{
		"ordinary weather":     {10, nil, asIs},
		"a shared event":       {10, nil, during(450, 500, func(v float64) float64 { return v + 30 })},
		"a shared spike":       {10, nil, during(450, 451, func(v float64) float64 { return 3 * v })},
		"a shared past":        {10, nil, during(0, 200, func(v float64) float64 { return v + 30 })},
		"a first night":        {10, nil, during(450, 500, func(float64) float64 { return 0 })},
		"resting at zero":      {10, nil, func(i, _ int, v []float64) float64 { return max(v[i]-16, 0) }},
		"resting at a cap":     {10, nil, func(i, _ int, v []float64) float64 { return min(v[i], 16) }},
		"coarse readings":      {10, nil, func(i, _ int, v []float64) float64 { return 3 * math.Round(v[i]/3) }},
		"a constant network":   {10, nil, func(int, int, []float64) float64 { return 7 }},
		"an all-zero network":  {10, nil, func(int, int, []float64) float64 { return 0 }},
		"one sensor":           {1, nil, asIs},
		"two sensors":          {2, nil, asIs},
		"twins at one address": {10, func(s []imputer.Position) { s[1] = s[0] }, func(i, _ int, v []float64) float64 { return v[max(i, 1)] }},
	} {
		t.Run(name, func(t *testing.T) {
			survey, faulty := watchNetwork(t, c.sensors, c.arrange, c.read)
			flagged := 0
			for i, n := range faulty {
				flagged += n + surveyed - survey.Labelled(i)
			}
			if all := c.sensors * (surveyed + watched); 200*flagged > all {
				t.Errorf("%d of %d readings were flagged; in the stream, by sensor, %v", flagged, all, faulty)
			}
		})
	}
}

func TestAnEventThatReachesOneSensorAfterAnotherIsAccepted(t *testing.T) {
	const sensors, delay = 10, 3
	_, faulty := watchNetwork(t, sensors, nil, func(i, step int, v []float64) float64 {
		if step >= surveyed+delay*i {
			return v[i] + 20
		}
		return v[i]
	})
	if slices.Max(faulty) > sensors*delay+10 {
		t.Errorf("flagged %v readings of an event that took %d steps to reach all", faulty, sensors*delay)
	}
}

func TestALongFaultInTheHistoryIsDistrusted(t *testing.T) {
	for name, change := range map[string]func(v float64) float64{
		"far too low": func(v float64) float64 { return v / 5 },
		"offset":      func(v float64) float64 { return v + 8 },
		"stuck":       func(float64) float64 { return 15 },
		"zero":        func(float64) float64 { return 0 },
	} {
		for _, from := range []int{0, surveyed / 4, surveyed / 2} {
			faultyAt := func(step int) bool { return from <= step && step < from+surveyed/2 }
			survey, faulty := watchNetwork(t, 10, nil, func(i, step int, v []float64) float64 {
				if i == 0 && faultyAt(step) {
					return change(v[i])
				}
				return v[i]
			})
			var missed, wronged int
			for step := range surveyed {
				switch distrusted := survey.Distrusts(0, int64(step)); {
				case faultyAt(step) && !distrusted:
					missed++
				case !faultyAt(step) && distrusted:
					wronged++
				}
			}
			if missed > 2 || wronged > surveyed/10 || faulty[0] > 0 {
				t.Errorf("%s from step %d: %d faulty readings trusted, %d sound ones not, and %d flagged after it", name, from, missed, wronged, faulty[0])
			}
		}
	}
}

func TestALastingChangeIsTheNewNormalOnlyAmongTheNeighbours(t *testing.T) {
	for name, c := range map[string]struct {
		read   func(v []float64) float64
		normal bool
	}{
		"follows another": {func(v []float64) float64 { return v[5] }, true},
		"far too low":     {func(v []float64) float64 { return v[1] / 5 }, false},
	} {
		survey, faulty := watchNetwork(t, 10, nil, func(i, step int, v []float64) float64 {
			switch {
			case i > 0:
				return v[i]
			case step < 250:
				return v[1] + 0.05*(v[0]-v[1])
			}
			return c.read(v) + 0.05*(v[0]-v[1])
		})
		if c.normal && faulty[0] > watched/20 || !c.normal && faulty[0] < watched*9/10 || survey.Distrusts(0, surveyed-1) == c.normal {
			t.Errorf("%s: %d of %d readings flagged, %d of %d trusted", name, faulty[0], watched, survey.Labelled(0), surveyed)
		}
	}
}
