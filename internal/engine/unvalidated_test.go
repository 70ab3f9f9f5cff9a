package engine_test

import (
	"math"
	"slices"
	"testing"

	"ekmcd/internal/dev/sim"
	"ekmcd/storage"
)

// thinned keeps the readings for which keep is true.
func thinned(s sim.Series, keep func(sensor, row int) bool) sim.Series {
	s.Rows = slices.Clone(s.Rows)
	for t := range s.Rows {
		s.Rows[t].Values = slices.Clone(s.Rows[t].Values)
		for i := range s.Sensors {
			if !keep(i, t) {
				s.Rows[t].Values[i] = math.NaN()
			}
		}
	}
	return s
}

// score returns the mean error and the coverage of the estimates of the sensors below a number, in some rows.
func score(points map[cell]storage.Point, truth sim.Series, sensors, from, to int) (mae, coverage float64) {
	var n float64
	for row := from; row < to; row++ {
		for i, v := range truth.Rows[row].Values[:sensors] {
			if p := points[at(truth, i, row)]; p.Imputed {
				n, mae = n+1, mae+math.Abs(p.Value-v)
				if p.Lower <= v && v <= p.Upper {
					coverage++
				}
			}
		}
	}
	return mae / n, coverage / n
}

func TestSlowSensorsAreEstimatedBetterThanByTheirLastReading(t *testing.T) {
	const sensors, history, end = 6, 400, 480
	truth := simulate(sensors, end+10)
	for name, c := range map[string]struct {
		keep      func(sensor, row int) bool
		history   int
		maxModels int
	}{
		"every third step, in turn":  {func(i, row int) bool { return (i+row)%3 == 0 }, history, sensors},
		"every second, all together": {func(_, row int) bool { return row%2 == 0 }, history, sensors},
		"every sixth, in turn":       {func(i, row int) bool { return (i+row)%6 == 0 }, history, sensors},
		"with clocks that drift":     {func(i, row int) bool { return (10*row+7*i)%(31+i) < 10 }, history, sensors},
		"one slow among fast ones":   {func(i, row int) bool { return i > 0 || row%4 == 0 }, history, sensors},
		"without room for models":    {func(i, row int) bool { return (i+row)%3 == 0 }, history, 1},
		"without a history":          {func(i, row int) bool { return (i+row)%3 == 0 }, 0, sensors},
	} {
		t.Run(name, func(t *testing.T) {
			sent, s := thinned(truth, c.keep), noRetraining()
			s.MaxModels = c.maxModels
			past, live := sent.Split(history)
			past.Rows = past.Rows[history-c.history:]
			r := newHarness(t, s, past)
			r.play(live)

			var held, n float64
			for i := range sensors {
				for row, last := history, 0.0; row < end; row++ {
					if c.keep(i, row) {
						last = truth.Rows[row].Values[i]
					} else if row >= history+15 {
						held, n = held+math.Abs(last-truth.Rows[row].Values[i]), n+1
					}
				}
			}
			if mae, coverage := score(r.first, truth, sensors, history+15, end); mae > 0.75*held/n || coverage < 0.85 {
				t.Errorf("error %.2f, against %.2f for the last reading; the intervals hold %.2f", mae, held/n, coverage)
			}
		})
	}
}

func TestASlowSensorThatFailsIsEstimatedFromItsSlowNeighbours(t *testing.T) {
	truth := simulate(9, 600)
	history, sent := thinned(truth, func(i, row int) bool { return (i+row)%3 == 0 && (i > 0 || row < 500) }).Split(500)
	r := newHarness(t, noRetraining(), history)
	r.play(sent)
	if mae, coverage := score(r.first, truth, 1, 510, 590); mae > 0.8 || coverage < 0.85 {
		t.Errorf("error %.2f, and the intervals hold %.2f", mae, coverage)
	}
}

func TestALongBlackoutFadesIntoTheUsualCycle(t *testing.T) {
	const sensors, from, to = 4, 1010, 1260
	truth := simulate(sensors, to+10)
	history, sent := thinned(truth, func(_, row int) bool { return row < from || row >= to }).Split(1000)
	s := noRetraining()
	s.ReviseSteps = to - from + 10
	r := newHarness(t, s, history)
	r.play(sent)
	for name, points := range map[string]map[cell]storage.Point{"live": r.first, "settled": r.points} {
		if _, coverage := score(points, truth, sensors, from+100, to); coverage < 0.85 {
			t.Errorf("%s: the intervals hold %.2f", name, coverage)
		}
	}
	for i := range sensors {
		low, high := math.Inf(1), math.Inf(-1)
		for row := from + 50; row < to; row++ {
			p, before := r.first[at(truth, i, row)], r.first[at(truth, i, row-1)]
			if move := max(math.Abs(p.Value-before.Value), math.Abs(p.Upper-before.Upper)); move > 1.5 {
				t.Errorf("sensor %d jumps by %.1f in row %d", i, move, row)
			}
			if row >= to-24 {
				low, high = min(low, p.Value), max(high, p.Value)
			}
		}
		if high-low < 3 {
			t.Errorf("sensor %d: the last day's estimates vary by only %.1f", i, high-low)
		}
	}
	if got := mae(t, r.points, truth, 0, to-1, to); got > 1 {
		t.Errorf("the settled estimate beside the first reading errs by %.1f", got)
	}
}
