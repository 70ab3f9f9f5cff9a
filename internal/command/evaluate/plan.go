package evaluate

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"ekmcd/imputer"
	"ekmcd/internal/command/holdout"
	"ekmcd/internal/sensor"
)

// A Case is a way in which sensors go dark.
type Case string

// The cases.
const (
	Outage  Case = "outage"  // for all the tested rows
	Gaps    Case = "gaps"    // at single steps, and in runs
	Virtual Case = "virtual" // for all the rows, so that they have no history
)

const (
	stride    = 4  // one sensor in this many is hidden, so that each keeps most of its neighbours
	maxHidden = 12 // by default, which bounds the time

	// Together these hide about 9% of the readings, half in single steps and half in runs.
	cellChance              = 0.05   // that a single step is a gap
	runChance               = 0.0015 // that a run starts at a step
	shortestRun, longestRun = 12, 48 // steps

	minRows = (100*imputer.MinSurvey + holdout.TrainPercent - 1) / holdout.TrainPercent // 70% of which are enough to learn anything from
)

// A Plan says what to hide.
type Plan struct {
	Case    Case
	Count   int           // how many sensors; 0 is a quarter of them, up to 12
	IDs     []string      // which, instead of a count
	All     bool          // each quarter in turn, instead of a count or ids
	Seed    uint64        // picks the quarter, and the gaps
	History time.Duration // how much of their training rows the hidden sensors keep; 0 is all
}

// A trial is a plan applied to data.
type trial struct {
	sensors  []int          // of all rounds, ascending
	rounds   []holdout.Mask // what each run of a method hides; no sensor is in two
	readings int            // how many they hide in the tested rows
}

func (p Plan) trial(d holdout.Data) (t trial, err error) {
	if len(d.Rows) < minRows {
		return t, fmt.Errorf("only %d steps have readings; it takes %d to train and test, and a few hundred to say much", len(d.Rows), minRows)
	}
	groups, err := p.groups(d)
	if err != nil {
		return t, err
	}
	t.sensors = slices.Sorted(slices.Values(slices.Concat(groups...)))
	random := rand.New(rand.NewPCG(p.Seed, 0))
	for _, sensors := range groups {
		dark := make([][]bool, len(d.Sensors))
		for _, i := range sensors {
			dark[i] = p.darkRows(d, random)
		}
		hides := func(row, sensor int) bool { return dark[sensor] != nil && dark[sensor][row] }
		hidden, left := countTested(d, hides)
		if left == 0 {
			return t, errors.New("no reading would be left in the last 30% of the rows to estimate from; another sensor must report there")
		}
		if hidden > 0 {
			t.rounds, t.readings = append(t.rounds, hides), t.readings+hidden
		}
	}
	if t.readings == 0 {
		return t, errors.New("no gap fell on a reading; try another --seed, a greater --hide or more rows")
	}
	return t, nil
}

// countTested returns how many readings of the tested rows a mask hides, and how many it leaves.
func countTested(d holdout.Data, hides holdout.Mask) (hidden, left int) {
	for row := d.Cut(); row < len(d.Rows); row++ {
		for i, v := range d.Rows[row] {
			switch {
			case math.IsNaN(v):
			case hides(row, i):
				hidden++
			default:
				left++
			}
		}
	}
	return hidden, left
}

// darkRows says of each row whether a chosen sensor is hidden in it.
func (p Plan) darkRows(d holdout.Data, random *rand.Rand) []bool {
	dark, grid, cut := make([]bool, len(d.Rows)), d.Settings.Grid, d.Cut()
	keptFrom := grid.Start(d.Steps[cut]).Add(-p.History)
	for row, step := range d.Steps[:cut] {
		dark[row] = p.Case == Virtual || p.History > 0 && grid.Start(step).Before(keptFrom)
	}
	runEnd := d.Steps[cut]
	for row := cut; row < len(dark); row++ {
		if random.Float64() < runChance {
			runEnd = max(runEnd, d.Steps[row]+shortestRun+random.Int64N(longestRun-shortestRun+1))
		}
		dark[row] = p.Case != Gaps || random.Float64() < cellChance || d.Steps[row] < runEnd
	}
	return dark
}

// groups returns the sensors to hide in each round. Neither the case nor the history changes them, so that scores compare.
func (p Plan) groups(d holdout.Data) (groups [][]int, err error) {
	if len(p.IDs) > 0 {
		sensors, err := named(d, p.IDs)
		return [][]int{sensors}, err
	}
	pool := wellObserved(d)
	switch {
	case len(pool) == 0:
		return nil, errors.New("no sensor has enough readings in both the first 70% of the rows and the rest; name some with --hide-sensors")
	case p.Count > len(pool):
		return nil, fmt.Errorf("--hide is %d, but only %d sensors have enough readings in both the first 70%% of the rows and the rest", p.Count, len(pool))
	}
	quarters := make([][]int, min(stride, len(pool)))
	for k, sensor := range pool {
		quarters[k%stride] = append(quarters[k%stride], sensor)
	}
	offset := int(p.Seed % uint64(len(quarters)))
	switch quarter := quarters[offset]; {
	case p.All:
		return quarters, nil
	case p.Count == 0:
		return [][]int{spread(quarter, min(len(quarter), maxHidden))}, nil
	case p.Count <= len(quarter):
		return [][]int{spread(quarter, p.Count)}, nil
	}
	return [][]int{spread(slices.Concat(pool[offset:], pool[:offset]), p.Count)}, nil
}

// spread returns n of the sensors, evenly spaced in the list, in ascending order.
func spread(sensors []int, n int) []int {
	chosen := make([]int, n)
	for k := range chosen {
		chosen[k] = sensors[k*len(sensors)/n]
	}
	slices.Sort(chosen)
	return chosen
}

// wellObserved returns the sensors that have, in each part of the rows, at least half as many
// readings as the median sensor that reports in that part.
func wellObserved(d holdout.Data) (sensors []int) {
	enough := func(from, to int) []bool {
		counts := make([]int, len(d.Sensors))
		for i := range counts {
			counts[i] = d.Count(i, from, to)
		}
		some := slices.DeleteFunc(slices.Sorted(slices.Values(counts)), func(n int) bool { return n == 0 })
		has := make([]bool, len(counts))
		for i, n := range counts {
			has[i] = 2*n >= some[len(some)/2]
		}
		return has
	}
	trained, tested := enough(0, d.Cut()), enough(d.Cut(), len(d.Rows))
	for i := range d.Sensors {
		if trained[i] && tested[i] {
			sensors = append(sensors, i)
		}
	}
	return sensors
}

func named(d holdout.Data, ids []string) (sensors []int, err error) {
	for _, id := range ids {
		i := slices.IndexFunc(d.Sensors, func(s sensor.Sensor) bool { return s.ID == id })
		switch {
		case i < 0:
			return nil, fmt.Errorf("--hide-sensors names %q, which is not in the list of sensors", id)
		case d.Count(i, d.Cut(), len(d.Rows)) == 0:
			return nil, fmt.Errorf("--hide-sensors names %q, which has no reading in the last 30%% of the rows to be scored against", id)
		}
		sensors = append(sensors, i)
	}
	slices.Sort(sensors)
	return slices.Compact(sensors), nil
}
