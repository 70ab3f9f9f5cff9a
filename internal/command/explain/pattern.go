package explain

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"ekmcd/imputer"
	"ekmcd/internal/command/holdout"
	"ekmcd/internal/sensor"
	"ekmcd/internal/space"
	"ekmcd/internal/stats"
)

// MinDraws is the fewest draws of each pattern with which p can fall below 0.05.
const MinDraws = 4

const (
	significance = 0.05 // the customary level
	patternRows  = 1000 // the latest, which bound the cost of a draw
	outageSize   = 4    // sensors, but no more than a third of those that can be drawn
)

// A draw is one outage, and the error of the estimates during it.
type draw struct {
	Hidden []string `json:"hidden"`
	MAE    float64  `json:"mae"`
}

type comparison struct {
	Clustered []draw  `json:"clustered"`
	Scattered []draw  `json:"scattered"`
	U         float64 `json:"u"` // of the clustered
	P         float64 `json:"p"`
	Exact     bool    `json:"exact"`
}

type pattern struct {
	Test    *comparison `json:"test"` // nil if it was skipped
	Verdict string      `json:"verdict"`
}

// testPattern compares the errors in outages of sensors that are close together and far apart.
// Each outage is drawn afresh and gives one error, so for a given file the errors are independent.
func (n network) testPattern(ctx context.Context, draws int, show func(done, total int)) (pattern, error) {
	if draws == 0 {
		return pattern{Verdict: "Skipped, as --draws is 0."}, nil
	}
	from := max(len(n.Rows)-patternRows, 0)
	n.Steps, n.Rows = n.Steps[from:], n.Rows[from:]
	pool := n.drawable()
	size := min(outageSize, len(pool)/3)
	if size < 2 {
		return pattern{Verdict: fmt.Sprintf("Skipped: it takes 6 sensors with enough readings, and there are %d.", len(pool))}, nil
	}
	index := space.NewIndex(sensor.Positions(n.Sensors), func(i int) bool { _, ok := slices.BinarySearch(pool, i); return ok })
	rng := rand.New(rand.NewPCG(1, 1))
	var made [2][]draw
	for i := range 2 * draws {
		show(i, 2*draws)
		choose := clustered
		if i%2 == 1 {
			choose = scattered
		}
		d, err := n.outage(ctx, choose(rng, index, pool, size))
		if err != nil {
			return pattern{}, err
		}
		if math.IsNaN(d.MAE) {
			return pattern{Verdict: "Skipped: with some sensors hidden, there was nothing to estimate from."}, nil
		}
		made[i%2] = append(made[i%2], d)
	}
	return judge(made[0], made[1]), nil
}

// drawable returns the sensors that are not hidden, have enough readings for a model, and report at
// half of the tested steps.
func (n network) drawable() (pool []int) {
	for i, hidden := range n.Hidden {
		if !hidden && n.Count(i, 0, n.Cut()) >= imputer.MinColumns && 2*n.Count(i, n.Cut(), len(n.Rows)) >= len(n.Rows)-n.Cut() {
			pool = append(pool, i)
		}
	}
	return pool
}

// clustered returns a random sensor and those nearest to it.
func clustered(rng *rand.Rand, index *space.Index, pool []int, size int) []int {
	centre := pool[rng.IntN(len(pool))]
	return append([]int{centre}, index.Nearest(centre, size-1)...)
}

// scattered returns random sensors, none from the cluster around one drawn before it. Taking those
// farthest apart instead would always take the edge of the network, which is harder to estimate anyway.
func scattered(rng *rand.Rand, index *space.Index, pool []int, size int) (sensors []int) {
	var excluded []int
	for _, i := range rng.Perm(len(pool)) {
		if sensor := pool[i]; len(sensors) < size && !slices.Contains(excluded, sensor) {
			sensors = append(sensors, sensor)
			excluded = append(excluded, index.Nearest(sensor, min(size, len(pool)/size)-1)...)
		}
	}
	return sensors
}

// outage hides some sensors for all the tested rows, and measures their live estimates.
func (n network) outage(ctx context.Context, sensors []int) (d draw, err error) {
	n.Sensors = slices.Clone(n.Sensors)
	for _, i := range sensors {
		n.Sensors[i].Hidden = true
		d.Hidden = append(d.Hidden, n.Sensors[i].ID)
	}
	cut := n.Cut()
	outcomes, err := n.Run(ctx, func(row, i int) bool { return n.Hidden[i] || row >= cut && n.Sensors[i].Hidden }, false)
	outcomes = slices.DeleteFunc(outcomes, func(o holdout.Outcome) bool { return !n.Sensors[o.Sensor].Hidden })
	for _, o := range outcomes {
		d.MAE += o.AbsError()
	}
	d.MAE /= float64(len(outcomes))
	return d, err
}

func sortedErrors(draws []draw) (errors []float64) {
	for _, d := range draws {
		errors = append(errors, d.MAE)
	}
	slices.Sort(errors)
	return errors
}

func judge(clustered, scattered []draw) pattern {
	test := stats.MannWhitney(sortedErrors(clustered), sortedErrors(scattered))
	verdict := "These draws show no difference between clustered and scattered outages (p = %.2g); more --draws could find a small one."
	if test.P < significance {
		verdict = "The pattern matters: clustered outages give smaller errors than scattered ones (p = %.2g)."
		if 2*test.U > float64(len(clustered)*len(scattered)) {
			verdict = "The pattern matters: clustered outages give larger errors than scattered ones (p = %.2g)."
		}
	}
	return pattern{&comparison{clustered, scattered, test.U, test.P, test.Exact}, fmt.Sprintf(verdict, test.P)}
}
