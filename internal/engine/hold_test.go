package engine_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"ekmcd/internal/dev/sim"
	"ekmcd/internal/sensor"
)

func holding(t *testing.T, hold time.Duration, history sim.Series) *harness {
	s := settings()
	s.Hold = hold
	return newHarness(t, s, history)
}

// describe returns a sensor's first hours: a measured value, a held one after =, or ~ for an estimate.
func (r *harness) describe(id string, hours int) string {
	var words []string
	for h := range hours {
		switch p := r.points[cell{"air", id, hourOf(h)}]; {
		case p.Method == "held" && p.Imputed:
			words = append(words, fmt.Sprint("=", p.Value))
		case p.Imputed:
			words = append(words, "~")
		default:
			words = append(words, fmt.Sprint(p.Value))
		}
	}
	return strings.Join(words, " ")
}

func TestTheLastReadingStandsAcrossRestartsAndLateReadings(t *testing.T) {
	for _, rewrite := range []bool{true, false} {
		network := simulate(3, 0)
		r := holding(t, 3*time.Hour, network)
		r.settings.Rewrite = rewrite
		r.restart()
		quiet := network.Sensors[0].ID
		r.sendHour(0, quiet)
		for h := range 14 {
			r.sendHour(h, network.Sensors[1].ID, network.Sensors[2].ID)
			r.restart()
		}
		if got, want := r.describe(quiet, 8), "14 =12 =12 =12 ~ ~ ~ ~"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		r.send(sensor.Reading{Sensor: quiet, Time: hourOf(2), Value: 13})
		want := map[bool]string{true: "14 =12 13 =13 =13 =13 ~ ~", false: "14 =12 =12 =12 ~ ~ ~ ~"}[rewrite]
		if got := r.describe(quiet, 8); got != want {
			t.Errorf("after a late reading: got %s, want %s", got, want)
		}
	}
}

func TestSilentSensorsDoNotDelaySteps(t *testing.T) {
	network := simulate(5, 0)
	r := holding(t, 24*time.Hour, network)
	for h := 0; h < 60; h += 4 { // each sensor reports every 20 hours
		id := network.Sensors[h/4%5].ID
		r.check(r.Add(t.Context(), sensor.Reading{Sensor: id, Time: hourOf(h), Value: 1}, hourOf(h)))
		r.check(r.Tick(t.Context(), hourOf(h+3)))
		if _, ok := r.points[cell{"air", id, hourOf(h)}]; !ok {
			t.Errorf("hour %d has not closed three hours later", h)
		}
	}
}

// onChange leaves out each reading that is within a deadband of its sensor's last.
func onChange(s sim.Series, deadband float64) sim.Series {
	last := make([]float64, len(s.Sensors))
	return thinned(s, func(sensor, row int) bool {
		v := s.Rows[row].Values[sensor]
		if row > 0 && sensor == 0 && math.Abs(v-last[sensor]) < deadband {
			return false
		}
		last[sensor] = v
		return true
	})
}

func TestHeldValuesAreNoFaultAndTheSameAfterRestarts(t *testing.T) {
	truth := simulate(8, 700)
	sent := onChange(truth, 8)
	play := func(restarts bool) *harness {
		r := holding(t, 100*time.Hour, rows(sent, 0, 500))
		for row := 500; row < 700; row += 20 {
			r.play(rows(sent, row, row+20))
			if restarts {
				r.restart()
			}
		}
		return r
	}
	r := play(false)
	if diff := cmp.Diff(r.points, play(true).points); diff != "" {
		t.Error(diff)
	}
	var held int
	for _, p := range r.points {
		if p.Method == "held" {
			held++
		} else if p.Suspect || p.Method == "interpolation" {
			t.Errorf("%+v", p)
		}
	}
	if held < 100 {
		t.Errorf("only %d points are held", held)
	}
}
