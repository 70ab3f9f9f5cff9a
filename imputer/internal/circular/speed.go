package circular

import (
	"cmp"
	"math"
	"slices"

	"ekmcd/imputer/internal/series"
	"ekmcd/internal/angle"
	"ekmcd/internal/stats"
)

const (
	speedSteps, speedSensors = 401, 50 // the sample in which a speed is sought, which bounds the cost
	minSpeedPairs            = 90      // of a turn and a speed, so that a third of them has a usable mean
	// A quantity is a speed if directions turn so many times as far in its lowest third as in its highest.
	// An unrelated one gives about 1.
	minSteadying = 1.5
)

// A Speed says which of the other quantities weighs the directions. In a calm, a vane points anywhere.
// The zero value weighs them all alike.
type Speed struct {
	Other   int     // its place in the history's other quantities
	Typical float64 // its mean
}

// FindSpeed returns the other quantity that is never negative and steadies the directions most, if one does.
func FindSpeed(h series.History, kinds []series.Kind, sensors int) (best Speed) {
	most := minSteadying
	for other, kind := range kinds[:min(len(kinds), len(h.Others))] {
		if kind != series.Continuous {
			continue
		}
		if typical, ratio := steadying(h, other, sensors); ratio > most {
			best, most = Speed{other, typical}, ratio
		}
	}
	return best
}

// steadying returns a quantity's mean, and the mean turn in its lowest third over that in its highest.
func steadying(h series.History, other, sensors int) (typical, ratio float64) {
	type pair struct{ speed, turn float64 }
	var pairs []pair
	var mean stats.Mean
	sample := stats.Spaced(stats.UpTo(sensors), speedSensors)
	for _, t := range stats.Spaced(stats.UpTo(max(len(h.Rows)-1, 0)), speedSteps) {
		speeds := rowAt(h.Others[other], h.Steps[t+1])
		for _, sensor := range sample {
			from, to, speed := series.Value(h.Rows[t], sensor), series.Value(h.Rows[t+1], sensor), series.Value(speeds, sensor)
			if angle.Valid(from) && angle.Valid(to) && stats.Known(speed) {
				pairs = append(pairs, pair{speed, math.Abs(angle.Turn(from, to))})
			}
		}
	}
	if len(pairs) < minSpeedPairs {
		return 0, 0
	}
	slices.SortStableFunc(pairs, func(a, b pair) int { return cmp.Compare(a.speed, b.speed) })
	const codeShare = 50 // one value in so many at each end may be an error code
	pairs = pairs[len(pairs)/codeShare : len(pairs)-len(pairs)/codeShare]
	var low, high float64
	for n := range len(pairs) / 3 {
		low, high = low+pairs[n].turn, high+pairs[len(pairs)-1-n].turn
	}
	for _, p := range pairs {
		mean.Add(p.speed, 1)
	}
	if pairs[0].speed < 0 || mean.Value() == 0 {
		return 0, 0
	}
	return mean.Value(), low / (high + 1e-9)
}

func rowAt(table series.Table, step int64) []float32 {
	if t, found := slices.BinarySearch(table.Steps, step); found {
		return table.Rows[t]
	}
	return nil
}

// row returns the speeds at a step, or nil.
func (s Speed) row(h series.History, step int64) []float32 {
	if s.Typical == 0 || s.Other >= len(h.Others) {
		return nil
	}
	return rowAt(h.Others[s.Other], step)
}

// length returns that of a direction's vector. It is 1 where the speed is unknown or absurd. The root
// keeps a gale from outweighing all other steps, since an error in degrees counts the same in any wind.
func (s Speed) length(speed float64) float64 {
	const absurd = 20 // times the mean: beyond any storm
	if !(0 <= speed && speed < absurd*s.Typical) {
		return 1
	}
	return math.Sqrt(speed / s.Typical)
}

// split returns the parts of some sensors in a row.
func (s Speed) split(directions, speeds []float32, sensors []int) [2][]float32 {
	rows := [2][]float32{make([]float32, len(sensors)), make([]float32, len(sensors))}
	for j, sensor := range sensors {
		length := s.length(series.Value(speeds, sensor))
		for p, v := range Parts(series.Value(directions, sensor)) {
			rows[p][j] = float32(length * v)
		}
	}
	return rows
}
