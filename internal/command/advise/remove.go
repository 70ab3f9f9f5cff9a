package advise

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"ekmcd/internal/command/holdout"
	"ekmcd/internal/linalg"
	"ekmcd/internal/space"
	"ekmcd/internal/stats"
)

// Sensors are ranked by a ridge regression that is kept small, since it is fitted many times for each.
const (
	ridgeInputs    = 10
	ridgeLag       = 4 // at most
	ridgeTrainRows = 1000
	ridgeTestRows  = 500

	penaltyPerRow    = 0.001 // light, for inputs that are nearly the same
	penaltyPerColumn = 0.05  // matters when the rows are few
	maxDeviations    = 1e4   // a wild reading is clipped to this, so that sums of squares stay accurate
)

// A remover is the search for sensors to remove.
type remover struct {
	network
	index   *space.Index  // of the working sensors
	parts   [][][]float32 // z by sensor and row, standardised on the training rows; a direction has two, its sine and cosine
	windows [][]int       // for each row those of its window, and itself in place of any that is missing
	removed []bool
	costs   []cost
}

// A cost is what it takes to do without one sensor, in shares of its variation.
type cost struct {
	near        []int // the nearest that remain: its inputs, and one to spare
	own         float64
	addedErrors []float64 // once it is gone, what the loss of each input would add
}

// chooseRemovals removes sensors one by one: each time the one whose own error, plus what its loss adds to the
// errors of those already gone, is least. Only the neighbours of a removed sensor are fitted again.
func (n network) chooseRemovals(ctx context.Context, count int) (chosen []int, err error) {
	t := newRemover(n)
	for len(chosen) < count {
		totals := make([]float64, len(n.Sensors))
		for i := range totals {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			c := &t.costs[i]
			if n.working[i] && (c.near == nil || slices.ContainsFunc(c.near, func(j int) bool { return t.removed[j] })) {
				*c = t.assess(i)
			}
			totals[i] += c.own
			if t.removed[i] || !n.working[i] {
				totals[i] = math.Inf(1)
			}
			for k, added := range c.addedErrors {
				totals[c.near[k]] += added
			}
		}
		best := floats.MinIdx(totals)
		chosen, t.removed[best], t.costs[best] = append(chosen, best), true, cost{}
	}
	return chosen, nil
}

func newRemover(n network) *remover {
	t := &remover{
		network: n, index: space.NewIndex(n.sites, func(i int) bool { return n.working[i] }),
		removed: make([]bool, len(n.Sensors)), costs: make([]cost, len(n.Sensors)),
	}
	if n.IsDirection() {
		t.parts = [][][]float32{n.standardise(n.Across(0)), n.standardise(n.Across(-90))}
	} else {
		t.parts = [][][]float32{n.standardise(n.Data)}
	}
	lag := int64(min(n.Settings.Lag, ridgeLag))
	for row, step := range n.Steps {
		var window []int
		for s := step - lag; s <= step+lag; s++ {
			other, found := slices.BinarySearch(n.Steps, s)
			if !found {
				other = row
			}
			window = append(window, other)
		}
		t.windows = append(t.windows, window)
	}
	return t
}

// standardise returns the z of the working sensors in the given data.
func (n network) standardise(d holdout.Data) [][]float32 {
	n.Data = d
	z := make([][]float32, len(n.Sensors))
	for i, works := range n.working {
		if works {
			mean, deviation := stat.MeanStdDev(n.values(i, 0, n.Cut()), nil)
			for _, row := range n.Rows {
				z[i] = append(z[i], float32(min(max((row[i]-mean)/(deviation+1e-300), -maxDeviations), maxDeviations)))
			}
		}
	}
	return z
}

func (t *remover) assess(sensor int) (c cost) {
	for k := ridgeInputs + 1; ; k *= 2 {
		c.near = t.index.Nearest(sensor, k)
		all := len(c.near) < k
		c.near = slices.DeleteFunc(c.near, func(j int) bool { return t.removed[j] })
		if all || len(c.near) > ridgeInputs {
			break
		}
	}
	c.near = c.near[:min(len(c.near), ridgeInputs+1)]
	inputs := c.near[:min(len(c.near), ridgeInputs)]
	c.own = t.heldOutError(sensor, inputs)
	if t.removed[sensor] {
		for k := range inputs {
			c.addedErrors = append(c.addedErrors, max(t.heldOutError(sensor, slices.Delete(slices.Clone(c.near), k, k+1))-c.own, 0))
		}
	}
	return c
}

// heldOutError returns the MAE of a ridge regression on the inputs' windows, over the sensor's variation.
func (t *remover) heldOutError(sensor int, inputs []int) (share float64) {
	for _, z := range t.parts {
		share += t.partError(z, sensor, inputs) / float64(len(t.parts))
	}
	return share
}

func (t *remover) partError(z [][]float32, sensor int, inputs []int) float64 {
	train := t.design(z, sensor, inputs, t.rows(sensor, 0, t.Cut(), ridgeTrainRows))
	rows, columns := train.Dims()
	g := linalg.Gram(train, nil)
	l := linalg.Lower(columns-1, func(i, j int) float64 { return g.At(i+1, j+1) })
	l.Factor(penaltyPerRow*float64(rows) + penaltyPerColumn*float64(columns))
	w := slices.Clone(g.RawRowView(0)[1:])
	l.Solve(w)

	tested := t.rows(sensor, t.Cut(), len(t.Rows), ridgeTestRows)
	test, mae := t.design(z, sensor, inputs, tested), 0.0
	for r := range tested {
		x := test.RawRowView(r)
		mae += math.Abs(linalg.Dot(w, x[1:])-x[0]) / float64(len(tested))
	}
	return (mae + 1e-9) / (variation(mat.Col(nil, 0, test)) + 1e-9)
}

// design has a row for each given one: the sensor's z, a 1, and the inputs' windows.
// An input that is dark takes the mean of those that are not.
func (t *remover) design(z [][]float32, sensor int, inputs, rows []int) *mat.Dense {
	x := mat.NewDense(len(rows), 2+len(inputs)*len(t.windows[0]), nil)
	for r, row := range rows {
		into := x.RawRowView(r)
		into[0], into[1] = float64(z[sensor][row]), 1
		for lag, other := range t.windows[row] {
			values := into[2+lag*len(inputs):][:len(inputs)]
			for k, j := range inputs {
				values[k] = float64(z[j][other])
			}
			mean := stats.MeanOfKnown(values).Value()
			for k, v := range values {
				if math.IsNaN(v) {
					values[k] = mean
				}
			}
		}
	}
	return x
}

// variation returns the mean distance of some values from their mean.
func variation(values []float64) (v float64) {
	mean := stat.Mean(values, nil)
	for _, value := range values {
		v += math.Abs(value-mean) / float64(len(values))
	}
	return v
}

// testedVariation returns the variation of a sensor's tested readings. A direction's is the mean turn from the prevailing one.
func (n network) testedVariation(sensor int) (v float64) {
	values := n.values(sensor, n.Cut(), len(n.Rows))
	if !n.IsDirection() {
		return variation(values)
	}
	prevailing := n.Prevailing(sensor, n.Cut(), len(n.Rows))
	for _, value := range values {
		v += math.Abs(n.Difference(value, prevailing)) / float64(len(values))
	}
	return v
}

// measureRemovals has the engine estimate the chosen sensors, all dark together for the tested rows.
func (n network) measureRemovals(ctx context.Context, chosen []int) ([]Removal, error) {
	removed := make([]bool, len(n.Sensors))
	for _, i := range chosen {
		removed[i] = true
	}
	n.Sensors = slices.Clone(n.Sensors)
	for i := range n.Sensors {
		n.Sensors[i].Foreign = !removed[i] // so that no model is fitted for the others' own gaps
	}
	outcomes, err := n.Run(ctx, func(row, sensor int) bool { return n.Hidden[sensor] || removed[sensor] && row >= n.Cut() }, false)
	if err != nil {
		return nil, err
	}
	errors := map[int][]float64{}
	for _, o := range outcomes {
		errors[o.Sensor] = append(errors[o.Sensor], o.AbsError())
	}
	staying := space.NewIndex(n.sites, func(i int) bool { return n.working[i] && !removed[i] })
	removals := make([]Removal, len(chosen))
	for k, i := range chosen {
		if len(errors[i]) == 0 {
			return nil, fmt.Errorf("no other sensor reported in time for %q to be estimated", n.Sensors[i].ID)
		}
		mae, v := stat.Mean(errors[i], nil), n.testedVariation(i)
		removals[k] = Removal{n.Sensors[i].ID, mae, v, mae / (v + 1e-200), n.nearest(n.sites[i], staying.Nearest(i, 1)[0])}
	}
	return removals, nil
}

func (n network) nearest(to space.Point, sensor int) Nearest {
	return Nearest{n.Sensors[sensor].ID, math.Round(to.Distance(n.sites[sensor]))}
}
