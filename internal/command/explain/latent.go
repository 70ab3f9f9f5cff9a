package explain

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/spatial/r2"
	"gonum.org/v1/gonum/stat"

	"ekmcd/imputer"
	"ekmcd/internal/sensor"
	"ekmcd/internal/space"
	"ekmcd/internal/stats"
)

const (
	comparedSensors = 200 // the nearest to the target, which bounds the cost on a large network
	listedSensors   = 3   // the most similar to each factor
	// stepsPerDeviation scales time for the Fréchet distance: a delay of so many steps counts as one
	// standard deviation, so that a short delay costs little.
	stepsPerDeviation = 6
)

// A similarity compares a sensor's series with a factor.
type similarity struct {
	Sensor  string  `json:"sensor"`
	Pearson float64 `json:"pearson"`
	Frechet float64 `json:"frechet"`
}

type factor struct {
	Share     float64      `json:"share"`
	Target    *similarity  `json:"target"` // nil if the target is constant
	ByPearson []similarity `json:"by_pearson"`
	ByFrechet []similarity `json:"by_frechet"`
}

type latent struct {
	Steps   int      `json:"steps"`
	Factors []factor `json:"factors"`
	Verdict string   `json:"verdict"`
}

func (n network) newLatent(e *imputer.Explanation, target int) latent {
	near := space.NewIndex(sensor.Positions(n.Sensors), func(int) bool { return true }).Nearest(target, comparedSensors)
	l := latent{len(e.FactorSteps), []factor{}, "Nothing varies enough at these steps to compare."}
	best := 0.0
	for k, v := range e.Factors {
		f, all := factor{Share: e.Shares[k]}, []similarity{}
		for _, sensor := range append([]int{target}, near...) {
			if s, ok := n.compare(sensor, e.FactorSteps, v); ok {
				all = append(all, s)
				if sensor == target {
					f.Target = &s
				}
			}
		}
		first := func(key func(similarity) float64) []similarity {
			slices.SortStableFunc(all, func(a, b similarity) int { return cmp.Compare(key(a), key(b)) })
			return slices.Clone(all[:min(len(all), listedSensors)])
		}
		f.ByPearson = first(func(l similarity) float64 { return -math.Abs(l.Pearson) })
		f.ByFrechet = first(func(l similarity) float64 { return l.Frechet })
		l.Factors = append(l.Factors, f)

		if f.Target != nil && math.Abs(f.Target.Pearson) > best {
			best = math.Abs(f.Target.Pearson)
			l.Verdict = fmt.Sprintf("Factor %d follows the target best (r = %.2f); the sensor most like it is %s by Pearson, and %s by Fréchet.",
				k+1, f.Target.Pearson, f.ByPearson[0].Sensor, f.ByFrechet[0].Sensor)
		}
	}
	return l
}

// compare compares a sensor with a factor, at those of the factor's steps where it has a reading.
// It fails if that is under half of them, or if either is constant there.
func (n network) compare(sensor int, steps []int64, factor []float64) (similarity, bool) {
	var times, series, v []float64
	for i, step := range steps {
		if t, _ := slices.BinarySearch(n.Steps, step); !math.IsNaN(n.Rows[t][sensor]) {
			times, series, v = append(times, float64(step-steps[0])/stepsPerDeviation), append(series, n.Rows[t][sensor]), append(v, factor[i])
		}
	}
	if 2*len(times) < len(steps) || floats.Min(series) == floats.Max(series) {
		return similarity{}, false
	}
	r := stat.Correlation(v, series, nil)
	curve := func(values []float64, sign float64) []r2.Vec {
		mean, deviation := stat.MeanStdDev(values, nil)
		points := make([]r2.Vec, len(values))
		for i := range points {
			points[i] = r2.Vec{X: times[i], Y: sign * stat.StdScore(values[i], mean, deviation)}
		}
		return points
	}
	distance := stats.Frechet(curve(v, math.Copysign(1, r)), curve(series, 1))
	return similarity{n.Sensors[sensor].ID, r, distance}, !math.IsNaN(r + distance)
}
