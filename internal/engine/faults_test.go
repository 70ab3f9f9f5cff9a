package engine_test

import (
	"math"
	"slices"
	"testing"

	"ekmcd/internal/dev/sim"
)

// withFault returns a series in which a sensor's readings from one row up to another are changed.
// The change is given how many it has made so far.
func withFault(s sim.Series, sensor, from, to int, change func(n int, v float64) float64) sim.Series {
	changed := s.Fail(sensor, from, to)
	for row := from; row < to; row++ {
		changed.Rows[row].Values[sensor] = change(row-from, s.Rows[row].Values[sensor])
	}
	return changed
}

// suspectRows returns the rows of a series in which a sensor is stored as suspect.
func (r *harness) suspectRows(s sim.Series, sensor int) []int {
	var rows []int
	for row := range s.Rows {
		if r.points[at(s, sensor, row)].Suspect {
			rows = append(rows, row)
		}
	}
	return rows
}

func TestAFaultIsFlaggedUntilItEnds(t *testing.T) {
	history, truth := simulate(12, 400).Split(300)
	const from = 20
	for name, f := range map[string]struct {
		to, foundBy int
		change      func(n int, v float64) float64
	}{
		"stuck":         {50, from, func(int, float64) float64 { return truth.Rows[from-1].Values[0] }},
		"stuck at zero": {50, from, func(int, float64) float64 { return 0 }},
		"spike":         {from + 1, from, func(_ int, v float64) float64 { return v + 15 }},
		"dip":           {from + 1, from, func(_ int, v float64) float64 { return v - 15 }},
		"drift":         {80, 55, func(n int, v float64) float64 { return v + float64(n)/6 }},
	} {
		t.Run(name, func(t *testing.T) {
			sent := withFault(truth, 0, from, f.to, f.change)
			r := newHarness(t, noRetraining(), history)
			r.play(sent)
			for row := f.foundBy; row < f.to; row++ {
				p, v := r.points[at(sent, 0, row)], sent.Rows[row].Values[0]
				if !p.Suspect || p.Imputed || p.Value != v {
					t.Errorf("row %d: a faulty %v was stored as %+v", row, v, p)
				}
				if want := truth.Rows[row].Values[0]; math.Abs(p.Expected-want) > 1.5 {
					t.Errorf("row %d: expected %.2f, but it was %.2f", row, p.Expected, want)
				}
			}
			if rows := r.suspectRows(sent, 0); len(rows) == 0 || rows[0] < from || slices.Max(rows) > f.to+4 {
				t.Errorf("suspect in rows %v, faulty from %d up to %d", rows, from, f.to)
			}
			for sensor := 1; sensor < len(sent.Sensors); sensor++ {
				if rows := r.suspectRows(sent, sensor); rows != nil {
					t.Errorf("sound sensor %d is suspect in rows %v", sensor, rows)
				}
			}
		})
	}
}

func TestAFaultDoesNotMisleadItsNeighbours(t *testing.T) {
	history, truth := simulate(8, 370).Split(300)
	// outcome has sensor 0 dark while two others read too high by so much.
	outcome := func(detect bool, excess float64) (meanError float64, suspects int) {
		s := noRetraining()
		s.DetectFaults = detect
		sent := truth.Fail(0, 0, 70)
		for _, sensor := range []int{1, 2} {
			sent = withFault(sent, sensor, 10*sensor, 70, func(_ int, v float64) float64 { return v + excess })
		}
		r := newHarness(t, s, history)
		r.play(sent)
		return mae(t, r.points, truth, 0, 20, 60), len(r.suspectRows(sent, 1))
	}
	dark, _ := outcome(true, math.NaN())
	screened, _ := outcome(true, 25)
	unscreened, suspects := outcome(false, 25)
	if screened > 1.05*dark || unscreened < 30*screened {
		t.Errorf("error %.2f with the two dark; with them faulty, %.2f if faults are looked for and %.2f if not", dark, screened, unscreened)
	}
	if suspects > 0 {
		t.Errorf("%d readings are suspect although faults are not looked for", suspects)
	}
}

func TestAHalfFaultyHistoryIsNotLearnt(t *testing.T) {
	history, truth := simulate(10, 450).Split(400)
	meanError := func(history sim.Series) float64 {
		r := newHarness(t, noRetraining(), history)
		r.play(truth.Fail(0, 0, 50))
		return mae(t, r.points, truth, 0, 0, 40)
	}
	for _, from := range []int{0, 200} {
		dark := meanError(history.Fail(0, from, from+200))
		if got := meanError(withFault(history, 0, from, from+200, func(_ int, v float64) float64 { return v / 5 })); got > 1.15*dark {
			t.Errorf("too low from row %d: error %.2f, but %.2f if dark instead", from, got, dark)
		}
	}
}
