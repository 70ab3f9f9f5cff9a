package advise

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"ekmcd/imputer"
	"ekmcd/internal/command/batch"
	"ekmcd/internal/dev/sim"
	"ekmcd/internal/engine"
	"ekmcd/internal/sensor"
	"ekmcd/internal/space"
)

func city(sensors int, seed uint64) *sim.Network {
	return sim.New(sensors, time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC), time.Hour, seed)
}

func adviceFor(t *testing.T, s sim.Series, remove, add int) Advice {
	t.Helper()
	a, err := Advise(t.Context(), batch.Job{Settings: engine.Defaults("test", time.Hour), Sensors: s.Sensors, Readings: s.Readings()}, remove, add)
	if err != nil {
		t.Fatal(err)
	}
	if text, err := json.Marshal(a); err != nil || strings.Contains(string(text), "null") {
		t.Fatalf("JSON is %s, %v", text, err)
	}
	return a
}

func TestOneOfADuplicatePairGoesAndAStuckSensorIsNamed(t *testing.T) {
	s, rng := city(14, 1).Take(400), rand.New(rand.NewPCG(1, 1))
	s.Sensors = append(s.Sensors,
		sensor.Sensor{ID: "copy", X: s.Sensors[5].X + 30, Y: s.Sensors[5].Y},
		sensor.Sensor{ID: "constant", X: 900, Y: 900}, sensor.Sensor{ID: "seized", X: 1900, Y: 900}, sensor.Sensor{ID: "virtual"})
	for i := range s.Rows {
		v := s.Rows[i].Values
		v[5] += 0.5 * rng.NormFloat64() // which only its copy shares
		s.Rows[i].Values = append(s.Rows[i].Values, 1.1*v[5]+0.02*rng.NormFloat64(), 7, s.Rows[min(i, 270)].Values[2], math.NaN())
	}
	a := adviceFor(t, s, 4, 0)
	pair := slices.DeleteFunc(slices.Clone(a.Remove), func(r Removal) bool { return r.Sensor != "copy" && r.Sensor != "s05" })
	if len(a.Remove) != 4 || len(pair) != 1 || pair[0] != a.Remove[0] || pair[0].Share > 0.05 || pair[0].Distance != 30 {
		t.Errorf("one of the pair should go, and first:\n%v", a)
	}
	var passed []string
	for _, p := range a.PassedOver {
		passed = append(passed, p.Sensor+" "+p.Reason)
	}
	if got, want := strings.Join(passed, ", "), "constant stuck, seized stuck, virtual few readings"; got != want {
		t.Errorf("passed over %s, want %s", got, want)
	}
}

func TestANewSiteGoesInTheHole(t *testing.T) {
	// Each places a point that is given in metres.
	for name, place := range map[string]func(x, y float64) sensor.Sensor{
		"plane": func(x, y float64) sensor.Sensor { return sensor.Sensor{X: x, Y: y} },
		"across the 180th meridian": func(x, y float64) sensor.Sensor {
			return sensor.Sensor{X: math.Remainder(179.97+x/55_600, 360), Y: 60 + y/111_200, Geographic: true}
		},
	} {
		for seed := range uint64(3) {
			n := city(55, seed)
			var grid []sensor.Sensor
			for i := range 64 { // eight by eight, less three by three around (2000, 4000)
				if x, y := i%8, i/8; x < 1 || x > 3 || y < 3 || y > 5 {
					n.Sensors[len(grid)].X, n.Sensors[len(grid)].Y = 1000*float64(x), 1000*float64(y)
					s := place(1000*float64(x), 1000*float64(y))
					s.ID = n.Sensors[len(grid)].ID
					grid = append(grid, s)
				}
			}
			s := n.Take(200)
			s.Sensors = grid
			a := adviceFor(t, s, 0, 2)
			first := a.Add[0]
			if off := position(first).Distance(place(2000, 4000).Position()); off > 1000 || first.Distance < 1000 || first.Fall <= 0 || first.Fall >= 1 {
				t.Errorf("%s, seed %d: the site is %.0f m from the middle of the hole:\n%v", name, seed, off, a)
			}
			if position(first).Distance(position(a.Add[1])) < 700 {
				t.Errorf("%s, seed %d: the second site ignores the first:\n%v", name, seed, a)
			}
		}
	}
}

func position(s Site) space.Point {
	if s.Lat != nil {
		return imputer.LatLon(*s.Lat, *s.Lon)
	}
	return imputer.Plane(*s.X, *s.Y)
}

func TestANewSiteGoesWhereTheFieldIsRoughest(t *testing.T) {
	n, rng := city(36, 1), rand.New(rand.NewPCG(2, 2))
	for i := range n.Sensors {
		n.Sensors[i].X, n.Sensors[i].Y = 1000*float64(i%6), 1000*float64(i/6)
	}
	s := n.Take(200)
	for _, row := range s.Rows {
		for i, sensor := range s.Sensors {
			if sensor.X >= 3000 && sensor.Y <= 2000 {
				row.Values[i] += 4 * rng.NormFloat64()
			}
		}
	}
	if a := adviceFor(t, s, 0, 1); *a.Add[0].X < 2500 || *a.Add[0].Y > 2500 {
		t.Errorf("the site is not in the rough quarter:\n%v", a)
	}
}

func TestFewSensorsAndSensorsInALine(t *testing.T) {
	for _, c := range []struct {
		along          []float64
		removed, added int
		low, high      float64 // bounds on the first site's x
	}{
		{[]float64{0}, 0, 0, 0, 0},
		{[]float64{0, 1000}, 1, 2, 300, 700},
		{[]float64{5, 5, 5}, 1, 0, 0, 0},
		{[]float64{0, 500, 1000, 4000, 4500}, 2, 2, 1800, 3200},
	} {
		n := city(len(c.along), 1)
		for i, x := range c.along {
			n.Sensors[i].X, n.Sensors[i].Y = x, 2*x
		}
		a := adviceFor(t, n.Take(100), 2, 2)
		if len(a.Remove) != c.removed || len(a.Add) != c.added || (len(a.Notes) == 0) != (c.removed+c.added == 4) {
			t.Fatalf("%v:\n%v", c.along, a)
		}
		for i, s := range a.Add {
			if math.Abs(*s.Y-2**s.X) > 0.2 || i == 0 && (*s.X < c.low || *s.X > c.high) {
				t.Errorf("%v: site %d is off the line, or not in its widest gap:\n%v", c.along, i, a)
			}
		}
	}
}

func TestCandidatesFillTheOutlineAndNoMore(t *testing.T) {
	inside := gridInHull([]space.Point{{0, 0}, {0, 100}, {0, 40}, {20, 20}, {100, 0}}, 500)
	outside := slices.ContainsFunc(inside, func(p space.Point) bool { return p[0] < 0 || p[1] < 0 || p[0]+p[1] > 100 })
	if len(inside) < 450 || len(inside) > 550 || outside {
		t.Errorf("%d candidates; any outside the triangle: %v", len(inside), outside)
	}
}
