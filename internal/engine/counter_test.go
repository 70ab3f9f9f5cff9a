package engine_test

import (
	"math"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"ekmcd/imputer"
	"ekmcd/internal/dev/sim"
	"ekmcd/internal/engine"
	"ekmcd/internal/sensor"
	"ekmcd/storage"
)

const (
	meterHistory, meterSteps = 400, 700
	resetMeter, rollingMeter = 1, 2
)

// simulateMeters returns the totals of meters with a daily rhythm and a demand that they share. They have more digits than
// a float32. One is reset now and then, and one rolls over at 1000.
func simulateMeters() sim.Series {
	s, random := simulate(8, meterSteps), rand.New(rand.NewPCG(3, 4))
	totals, demand := []float64{5e8, 300, 900, 4e7, 10, 2e4, 7e3, 1e6}, 0.0
	for t, row := range s.Rows {
		demand = 0.9*demand + 0.15*random.NormFloat64()
		for i := range totals {
			totals[i] += float64(2+i) * (1.1 + math.Sin(2*math.Pi*float64(t)/24)) * math.Exp(demand+0.25*random.NormFloat64())
		}
		if t%150 == 0 {
			totals[resetMeter] = 0
		}
		totals[rollingMeter] = math.Mod(totals[rollingMeter], 1000)
		copy(row.Values, totals)
	}
	return s
}

func meterSettings() engine.Settings {
	s := noRetraining()
	s.SetKind(imputer.Counter)
	return s
}

type sensorGap struct{ sensor, first, last int }

func (g sensorGap) holds(sensor, row int) bool {
	return sensor == g.sensor && g.first <= row && row <= g.last
}

// playWithout sends the rows from one up to another, without the gaps.
func playWithout(r *harness, truth sim.Series, from, to int, gaps ...sensorGap) {
	for row := from; row < to; row++ {
	sensors:
		for i := range truth.Sensors {
			for _, g := range gaps {
				if g.holds(i, row) {
					continue sensors
				}
			}
			r.send(readingAt(truth, i, row))
		}
	}
}

func readingAt(truth sim.Series, i, row int) sensor.Reading {
	return sensor.Reading{Sensor: truth.Sensors[i].ID, Time: truth.Rows[row].Time, Value: truth.Rows[row].Values[i]}
}

func pastOf(truth sim.Series) sim.Series {
	truth.Rows = truth.Rows[:meterHistory]
	return truth
}

// checkRising checks that a gap's estimates start at the last reading or above, and never decrease. It returns the last.
func checkRising(t *testing.T, points map[cell]storage.Point, truth sim.Series, g sensorGap) float64 {
	t.Helper()
	reading := truth.Rows[g.first-1].Values[g.sensor]
	before := reading
	for row := g.first; row <= g.last; row++ {
		p := points[at(truth, g.sensor, row)]
		if !p.Imputed || p.Value < before || !(reading <= p.Lower && p.Lower <= p.Value && p.Value <= p.Upper) {
			t.Fatalf("gap %v, row %d: %+v follows %v", g, row, p, before)
		}
		before = p.Value
	}
	return before
}

func TestCountersMeetTheirReadingsAndBeatInterpolation(t *testing.T) {
	truth, random := simulateMeters(), rand.New(rand.NewPCG(5, 6))
	gaps := []sensorGap{{0, meterHistory, meterHistory + 9}, {resetMeter, 445, 455}}
	for i := range truth.Sensors {
		for first := 460 + random.IntN(30); first < meterSteps-50; {
			last := first + 2 + random.IntN(30)
			gaps, first = append(gaps, sensorGap{i, first, last}), last+20+random.IntN(40)
		}
	}
	r, restarted := newHarness(t, meterSettings(), pastOf(truth)), newHarness(t, meterSettings(), pastOf(truth))
	playWithout(r, truth, meterHistory, meterSteps, gaps...)
	for from := meterHistory; from < meterSteps; from += 20 {
		restarted.restart()
		playWithout(restarted, truth, from, from+20, gaps...)
	}
	if !reflect.DeepEqual(r.points, restarted.points) || !reflect.DeepEqual(r.first, restarted.first) {
		t.Error("restarts change the points")
	}

	var errors, linearErrors, held, count, resets float64
	for _, g := range gaps {
		last := checkRising(t, r.points, truth, g)
		from, to := truth.Rows[g.first-1].Values[g.sensor], truth.Rows[g.last+1].Values[g.sensor]
		if to < from {
			resets++
			if most := 30 * float64(g.last-g.first+1); last-from > most {
				t.Errorf("gap %v: a reset gains %v", g, last-from)
			}
			continue
		}
		width := func(points map[cell]storage.Point, row int) float64 {
			return points[at(truth, g.sensor, row)].Upper - points[at(truth, g.sensor, row)].Lower
		}
		if last > to {
			t.Errorf("gap %v ends at %v, above the next reading, %v", g, last, to)
		}
		if middle := (g.first + g.last) / 2; g.last-g.first > 12 {
			var widest float64
			for row := g.first + 1; row < g.last; row++ {
				widest = max(widest, width(r.points, row))
			}
			if width(r.first, middle) <= width(r.first, g.first) || widest <= max(width(r.points, g.first), width(r.points, g.last)) {
				t.Errorf("gap %v: its intervals are no wider inside than at its ends", g)
			}
		}
		for row := g.first; row <= g.last; row++ {
			p, actual := r.points[at(truth, g.sensor, row)], truth.Rows[row].Values[g.sensor]
			errors += math.Abs(p.Value - actual)
			linearErrors += math.Abs(from + (to-from)*float64(row-g.first+1)/float64(g.last-g.first+2) - actual)
			count++
			if p.Lower <= actual && actual <= p.Upper {
				held++
			}
		}
	}
	t.Logf("%.2f of linear interpolation's error; coverage %.2f; %v resets in gaps", errors/linearErrors, held/count, resets)
	if errors > 0.8*linearErrors || held/count < 0.8 || resets == 0 {
		t.Fail()
	}
	for row := meterHistory; row < meterSteps-5; row++ {
		for i, v := range truth.Rows[row].Values {
			justReset := v < truth.Rows[row-2].Values[i]
			if p := r.points[at(truth, i, row)]; !p.Imputed && (p.Value != v || p.Suspect && justReset) {
				t.Errorf("sensor %d, row %d: %v is stored as %+v", i, row, v, p)
			}
		}
	}
}

func TestCounterGapsThatCannotBeRevised(t *testing.T) {
	for name, change := range map[string]func(*engine.Settings){
		"longer than the revisable steps": func(s *engine.Settings) { s.ReviseSteps = 10 },
		"without rewriting":               func(s *engine.Settings) { s.Rewrite = false },
		"with early estimates":            func(s *engine.Settings) { s.Method.Horizon, s.ReviseSteps = 2, 0 },
	} {
		t.Run(name, func(t *testing.T) {
			truth, s, gaps := simulateMeters(), meterSettings(), []sensorGap{{0, 410, 470}, {3, 420, 480}, {4, 415, 417}}
			change(&s)
			r := newHarness(t, s, pastOf(truth))
			playWithout(r, truth, meterHistory, 500, gaps...)
			for _, g := range gaps {
				from, to := truth.Rows[g.first-1].Values[g.sensor], truth.Rows[g.last].Values[g.sensor]
				if last := checkRising(t, r.points, truth, g); math.Abs(last-to) > 0.3*(to-from) {
					t.Errorf("gap %v gains %v, not %v", g, last-from, to-from)
				}
			}
		})
	}
}

func TestALateTotalDividesItsGap(t *testing.T) {
	truth, gap := simulateMeters(), sensorGap{3, 410, 450}
	truth.Rows[425].Values[3] = truth.Rows[445].Values[3] // far more than was estimated
	r := newHarness(t, meterSettings(), pastOf(truth))
	playWithout(r, truth, meterHistory, 440, gap)
	r.send(readingAt(truth, 3, 425))
	playWithout(r, truth, 440, 470, gap)
	for _, g := range []sensorGap{{3, 410, 424}, {3, 426, 450}} {
		if last, next := checkRising(t, r.points, truth, g), truth.Rows[g.last+1].Values[3]; last > next || last < next-40 {
			t.Errorf("gap %v ends at %v, before a reading of %v", g, last, next)
		}
	}
}

func TestVirtualAndHiddenCounters(t *testing.T) {
	truth := simulateMeters()
	s := meterSettings()
	s.Valid = sensor.Range{Min: 200, Max: math.Inf(1)} // which does not bound a meter that counts from 0
	r := newHarness(t, s, pastOf(truth))
	virtual := truth.Sensors[0]
	virtual.ID = "virtual"
	r.sensors = append([]sensor.Sensor{virtual}, truth.Sensors...)
	r.sensors[1+5].Hidden = true
	r.restart()
	playWithout(r, truth, meterHistory, 450)
	checkRising(t, r.points, truth, sensorGap{5, meterHistory, 440})
	before := 0.0
	for row := meterHistory; row <= 440; row++ {
		p := r.points[cell{"air", "virtual", truth.Rows[row].Time}]
		if !p.Imputed || p.Value < before || p.Value > before+100 {
			t.Fatalf("row %d: %+v follows %v", row, p, before)
		}
		before = p.Value
	}
}

func TestChangingTheKindConvertsTheHistory(t *testing.T) {
	truth, s, gap := simulateMeters(), settings(), sensorGap{5, 440, 470}
	s.Aggregate, s.DetectFaults, s.RetrainEvery = meterSettings().Aggregate, false, 1000*time.Hour
	r := newHarness(t, s, pastOf(truth))
	playWithout(r, truth, meterHistory, 430)
	r.settings.Kind = imputer.Counter
	r.restart()
	playWithout(r, truth, 430, 480, gap)
	if p, actual := r.first[at(truth, 5, 460)], truth.Rows[460].Values[5]; p.Method != "ekmc" || math.Abs(p.Value-actual) > 40 {
		t.Errorf("as a counter, %v is estimated as %+v", actual, p)
	}
	for n, kind := range []imputer.Kind{imputer.Continuous, imputer.Direction, imputer.Continuous} {
		from := 480 + 30*n
		r.settings.Kind = kind
		r.restart()
		playWithout(r, truth, from, from+30, sensorGap{5, from + 20, from + 20})
		p, actual := r.points[at(truth, 5, from+20)], truth.Rows[from+20].Values[5]
		if kind == imputer.Continuous && math.Abs(p.Value-actual) > 0.01*actual {
			t.Errorf("as %s, %v is estimated as %+v", kind, actual, p)
		}
	}
}
