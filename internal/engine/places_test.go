package engine_test

import (
	"math"
	"reflect"
	"slices"
	"sync"
	"testing"

	"ekmcd/imputer"
	"ekmcd/internal/angle"
	"ekmcd/internal/dev/sim"
	"ekmcd/internal/engine"
	"ekmcd/internal/sensor"
	"ekmcd/storage"
)

// withoutSensor returns a series without its last sensor, and one in which that sensor is virtual.
func withoutSensor(truth sim.Series) (unlisted, virtual sim.Series, place sensor.Sensor) {
	last := len(truth.Sensors) - 1
	unlisted = sim.Series{Sensors: truth.Sensors[:last]}
	for _, row := range truth.Rows {
		unlisted.Rows = append(unlisted.Rows, sim.Row{Time: row.Time, Values: row.Values[:last]})
	}
	return unlisted, truth.Fail(last, 0, len(truth.Rows)), truth.Sensors[last]
}

func mapValues(s sim.Series, change func(float64) float64) sim.Series {
	for _, row := range s.Rows {
		for i, v := range row.Values {
			row.Values[i] = change(v)
		}
	}
	return s
}

// The virtual sensor is in one engine's list, and the place is asked of another engine, which has never heard of it.
func TestAPlaceAgreesWithAVirtualSensor(t *testing.T) {
	const sensors, past, steps, row = 10, 150, 170, 160
	middle := simulate(sensors, steps).Rows[row].Values[sensors-1]
	unknownHeight := simulate(sensors, steps).OnHills()
	unknownHeight.Sensors[sensors-1].Attributes = sensor.NewAttributes([]float64{math.NaN()})
	road := sim.Road(sensors, steps, start, 1)
	for name, c := range map[string]struct {
		truth     sim.Series
		set       func(*engine.Settings)
		method    string
		tolerance float64
		also      func(storage.Point) bool // shows that the case is what its name says
	}{
		"continuous": {truth: simulate(sensors, steps), method: "kriging"},
		// A virtual sensor's elevation counts in the spread of the elevations, which is their unit.
		"elevation":         {truth: simulate(sensors, steps).OnHills(), method: "kriging", tolerance: 0.02},
		"unknown elevation": {truth: unknownHeight, method: "kriging"},
		"bounds and levels": {
			truth: simulate(sensors, steps), method: "kriging",
			set: func(s *engine.Settings) {
				s.Max, s.Level, s.Method.Levels = middle, 0.8, []float64{middle - 1, middle + 1}
			},
			also: func(p storage.Point) bool { return p.Upper == middle && len(p.Levels) == 3 && p.Levels[2] == 0 },
		},
		"direction": {
			truth: mapValues(simulate(sensors, steps), func(v float64) float64 { return angle.Normal(5 * (v - middle)) }), method: "kriging",
			set:  func(s *engine.Settings) { s.SetKind(imputer.Direction) },
			also: func(p storage.Point) bool { return p.Lower > p.Upper }, // the arc passes through north
		},
		"amount": {
			truth: mapValues(simulate(sensors, steps), func(v float64) float64 { return max(v-middle, 0) }), method: "kriging",
			set: func(s *engine.Settings) { s.SetKind(imputer.Amount) },
		},
		"idw":        {truth: simulate(sensors, steps), set: func(s *engine.Settings) { s.Method.Name = "idw" }, method: "idw"},
		"shared-knn": {truth: simulate(sensors, steps), set: func(s *engine.Settings) { s.Method.Name = "shared-knn" }, method: "shared-knn"},
		"gasm": {truth: road, method: "gasm", tolerance: 1e-6, set: func(s *engine.Settings) {
			s.Method.Name, s.Grid.Step = "gasm", road.Rows[1].Time.Sub(road.Rows[0].Time)
			s.Lateness = s.Grid.Step
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := noRetraining()
			if c.set != nil {
				c.set(&s)
			}
			unlisted, virtual, place := withoutSensor(c.truth)
			want := playAfterHistory(t, s, virtual, past).points[at(c.truth, sensors-1, row)]
			points, err := playAfterHistory(t, s, unlisted, past).Places().Estimate(t.Context(), []sensor.Sensor{place}, c.truth.Rows[row].Time)
			if err != nil {
				t.Fatal(err)
			}
			got := points[0]
			if want.Method != c.method || c.also != nil && !c.also(want) {
				t.Fatalf("the virtual sensor has %+v", want)
			}
			differs := math.Abs(got.Value-want.Value) > c.tolerance || math.Abs(got.Lower-want.Lower) > c.tolerance || math.Abs(got.Upper-want.Upper) > c.tolerance
			if differs || got.Method != want.Method || !got.Time.Equal(want.Time) || !slices.Equal(got.Levels, want.Levels) {
				t.Errorf("the place has\n%+v, and the virtual sensor\n%+v", got, want)
			}
		})
	}
}

func playAfterHistory(t *testing.T, s engine.Settings, all sim.Series, steps int) *harness {
	t.Helper()
	past, stream := all.Split(steps)
	r := newHarness(t, s, past)
	r.play(stream)
	return r
}

func TestAPlaceAmongCountersHasWhatAVirtualMeterGains(t *testing.T) {
	truth := simulateMeters()
	last, row := len(truth.Sensors)-1, len(truth.Rows)-10
	_, virtual, place := withoutSensor(truth)
	r := playAfterHistory(t, meterSettings(), virtual, row-10)
	points, err := r.Places().Estimate(t.Context(), []sensor.Sensor{place}, truth.Rows[row].Time)
	r.check(err)
	gain := r.points[at(truth, last, row)].Value - r.points[at(truth, last, row-1)].Value
	if gain <= 0 || math.Abs(points[0].Value-gain) > 1e-9 {
		t.Errorf("the place has %+v, and the virtual meter gains %v", points[0], gain)
	}
}

// With -race, this also shows that the two share nothing that changes.
func TestASnapshotOfPlacesOutlivesTheEnginesNextSteps(t *testing.T) {
	truth, s := mapValues(simulate(6, 130), angle.Normal), settings()
	s.SetKind(imputer.Direction)
	unlisted, _, place := withoutSensor(truth)
	before, after := unlisted.Fail(0, 95, 96).Split(100)
	r := playAfterHistory(t, s, before, 80)
	places := r.Places()
	ask := func() []storage.Point {
		points, err := places.Estimate(t.Context(), []sensor.Sensor{place}, truth.Rows[95].Time)
		if err != nil {
			t.Error(err)
		}
		return points
	}
	want := ask()
	var asking sync.WaitGroup
	asking.Go(func() {
		for range 50 {
			ask()
		}
	})
	r.send(readingAt(truth, 0, 95))
	r.play(after)
	asking.Wait()
	if got := ask(); !reflect.DeepEqual(got, want) {
		t.Errorf("the snapshot gave %+v, and later %+v", want, got)
	}
	places = r.Places()
	if reflect.DeepEqual(ask(), want) {
		t.Error("a new snapshot lacks the late reading")
	}
}

func TestSharedKNNEstimatesASensorThatWasAddedAfterTheSurvey(t *testing.T) {
	truth, s := simulate(8, 170), noRetraining()
	s.Method.Name = "shared-knn"
	unlisted, _, _ := withoutSensor(truth)
	before, after := unlisted.Split(160)
	r := playAfterHistory(t, s, before, 150)
	r.check(r.Reconfigure(t.Context(), s, truth.Sensors))
	r.play(after)
	if p := r.points[at(truth, 7, 163)]; p.Method != "shared-knn" {
		t.Errorf("the added sensor has %+v", p)
	}
}
