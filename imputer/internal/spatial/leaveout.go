package spatial

import (
	"cmp"
	"math"
	"slices"

	"ekmcd/imputer/internal/series"
	"ekmcd/internal/space"
	"ekmcd/internal/stats"
)

// These bound the cost of validation, whatever the size of the network.
const (
	leftOutSensors = 160
	leftOutSteps   = 151
	// CaseCount is enough cases to choose a few parameters and the quantiles of an interval.
	CaseCount = 3000

	spareNeighbours = 4 // times as many as a case needs are looked at, since some are dark
)

// A leftOut sensor is one to try rules on. It has the same neighbours at every step.
type leftOut struct {
	at    space.Point
	sites []space.Point // of its neighbours
	rows  [][]float64   // its value, then theirs
}

// leaveOut returns a sample of the sensors, each with a sample of its steps.
func (s *Survey) leaveOut(h series.Screened) (trials []leftOut) {
	steps := stats.Spaced(h.Steps, s.leftOutSteps())
	for _, sensor := range stats.Spaced(s.WithHistory(), leftOutSensors) {
		near := s.Index.Nearest(sensor, Neighbours)
		if rows := s.filledRows(h.Panel(append([]int{sensor}, near...), steps)); len(rows) > 0 {
			trials = append(trials, leftOut{s.Sites[sensor], stats.Pick(s.Sites, near), rows})
		}
	}
	return trials
}

func targetValues(trials []leftOut) (values []float64) {
	for _, t := range trials {
		for _, row := range t.rows {
			values = append(values, row[0])
		}
	}
	return values
}

// filledRows returns the rows of p that have the target and a neighbour. A dark neighbour is
// given its usual difference from the mean of those that are not.
func filledRows(p series.Panel) (rows [][]float64) {
	var means []float64
	offsets := make([]stats.Mean, len(p.Sensors))
	for _, t := range p.LabelledRows() {
		row := make([]float64, len(p.Sensors))
		for j, v := range p.Row(t) {
			row[j] = float64(v)
		}
		mean := stats.MeanOfKnown(row[1:])
		if mean.Weight == 0 {
			continue
		}
		rows, means = append(rows, row), append(means, mean.Value())
		for j, v := range row {
			if stats.Known(v) {
				offsets[j].Add(v-mean.Value(), 1)
			}
		}
	}
	for t, row := range rows {
		for j, v := range row {
			if !stats.Known(v) {
				row[j] = means[t] + offsets[j].Value()
			}
		}
	}
	return rows
}

// A Case is a sensor to be estimated in one row.
type Case struct {
	Sensor, Row int
	Near        []int // the nearest others that reported in the row, the nearest first
}

// Cases samples about count known values of some sensors, from the row first on. Each has
// 1 to k neighbours from the index. They are in order of time.
func Cases(h series.Screened, index *space.Index, sensors []int, first, k, count int) (cases []Case) {
	sensors = slices.Compact(slices.Sorted(slices.Values(scattered(sensors, leftOutSensors, 0))))
	for _, sensor := range sensors {
		rows := slices.DeleteFunc(stats.UpTo(len(h.Rows))[first:], func(t int) bool { return !stats.Known(h.Value(t, sensor)) })
		candidates := index.Nearest(sensor, spareNeighbours*k)
		for _, t := range scattered(rows, count/len(sensors), len(cases)) {
			near := slices.DeleteFunc(slices.Clone(candidates), func(j int) bool { return !stats.Known(h.Value(t, j)) })
			if len(near) > 0 {
				cases = append(cases, Case{sensor, t, near[:min(len(near), k)]})
			}
		}
	}
	slices.SortStableFunc(cases, func(a, b Case) int { return cmp.Compare(a.Row, b.Row) })
	return cases
}

// scattered returns at most n of the items, by steps of the golden ratio, which repeat with no cycle.
func scattered(items []int, n, start int) []int {
	if len(items) <= n {
		return items
	}
	some := make([]int, n)
	for i := range some {
		_, share := math.Modf(float64(start+i) * math.Phi)
		some[i] = items[int(share*float64(len(items)))]
	}
	return some
}
