package ekmc

import (
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ekmcd/imputer/internal/kernel"
	"ekmcd/imputer/internal/member"
	"ekmcd/imputer/internal/regress"
	"ekmcd/imputer/internal/series"
	"ekmcd/imputer/internal/spatial"
	"ekmcd/imputer/internal/statespace"
	"ekmcd/internal/linalg"
	"ekmcd/internal/stats"
)

const tuningRows = 1000 // of the validation rows, on which the members' settings are compared

// A trainingSet is what a core is fitted from.
type trainingSet struct {
	plan    *Plan
	effort  effort
	step    time.Duration
	panel   series.Panel
	joint   series.Panel // at the same steps: the other sensors that are in Y
	spatial member.Spatial
	z       *mat.Dense // the panel on its scales
	geo     []float64  // A by distance
}

func newTrainingSet(s *spatial.Survey, plan *Plan, from series.Source, labelled []int64, chosen Selection) trainingSet {
	target, inputs, steps := chosen.Sensors[0], chosen.Sensors[1:series.OwnQuantity(chosen.Sensors)], labelled
	if plan.ExtraSteps != nil {
		steps = slices.Compact(slices.Sorted(slices.Values(slices.Concat(labelled, plan.ExtraSteps(from)))))
	}
	p := from.Panel(chosen.Sensors, series.Around(steps, margin(s.Lag)))
	for t, step := range p.Steps {
		if step < labelled[0] || step > labelled[len(labelled)-1] { // a margin is not to be learnt from
			series.Erase(p.Row(t)[:1])
		}
	}
	weights := s.Weights(target, inputs)
	var scales []series.Scale
	if len(p.Sensors) > 1+len(inputs) {
		scales = scalesWithOthers(p)
	} else {
		scales = plan.Scales(p, weights)
	}
	weights = append(weights, make([]float64, len(p.Sensors)-1-len(inputs))...)
	geo := geoWeights(s.Network, append([]int{target}, chosen.Joint...), p.Sensors[1:])
	stats.SumToOne(geo)
	if s.IsAmount() {
		withoutRoots(p, scales[:1+len(inputs)])
	}
	return trainingSet{plan, effortFor(len(s.WithHistory()), p.Sensors), s.Step, p, from.Panel(chosen.Joint, p.Steps), member.Spatial{Lag: s.Lag, Scales: scales, Weights: weights}, p.Z(scales), geo}
}

// geoWeights returns A for the inputs' window, by their distances from the targets together. c₀ is the median distance.
// Another quantity counts as being at that distance nearby, and at none at the site.
func geoWeights(n spatial.Network, targets, inputs []int) []float64 {
	distances := make([]float64, len(inputs))
	var own []float64
	for j, input := range inputs {
		if _, other := series.AsOther(input); !other {
			for _, target := range targets {
				distances[j] += n.Sites[target].Distance(n.Sites[input])
			}
			own = append(own, distances[j])
		}
	}
	c0 := stats.Median(own) + 1e-3
	for j, input := range inputs {
		if o, other := series.AsOther(input); other && o.View&series.Nearby != 0 {
			distances[j] = c0
		}
	}
	return kernel.GeoWeights(distances, n.Lag, c0)
}

// A draft is a core whose members still need their settings.
type draft struct {
	core    *Core
	filled  *filledPanel // the whole panel, without the target
	members []member.Draft
}

// draft fits one to the first rows of the panel, on at most limit labelled ones.
func (set trainingSet) draft(rows, limit int) draft {
	c := &Core{Spatial: set.spatial}
	if period := series.MainPeriod(set.step); float64(rows) >= series.MinPeriods*period {
		c.Period = period
	}
	train := set.panel.Slice(0, rows)
	z := mat.DenseCopyOf(linalg.View(set.z, 0, rows, 0, len(c.Scales)))
	c.Cycles = series.RemoveCycles(set.step, train.Steps, z)
	c.Dynamics = statespace.Fit(z)

	d, labelled := draft{core: c, filled: c.fillWithoutTarget(set.panel.Steps, mat.DenseCopyOf(set.z))}, stats.Spaced(train.LabelledRows(), limit)
	equal := slices.Repeat([]float64{1}, len(labelled))
	p := &member.Problem{
		X: c.design(d.filled, labelled), Target: c.targets(set.panel, labelled), Theta: equal, Cost: equal,
		Forest: set.effort.forest, Horizon: set.plan.Horizon, Rank: set.plan.Rank, Geo: set.geo, Sensors: set.panel.Sensors, Inputs: len(c.Scales) - 1,
	}
	set.plan.FitTrend(c, p, func(steps int) *mat.Dense {
		return c.design(d.filled, c.spacedRows(rows, steps))
	})
	p.Y, p.Landmarks = set.y(train, labelled, p.X), kernel.Round(c.design(d.filled, stats.Spaced(labelled, set.effort.landmarks)))
	for _, learn := range set.plan.Members {
		d.members = append(d.members, learn(p))
	}
	return d
}

// y returns Yᵀ for some rows of train: the target at t, …, t+H, and then each joint sensor at t.
// Where one of them is unknown, a linear estimate from x stands in.
func (set trainingSet) y(train series.Panel, rows []int, x *mat.Dense) *mat.Dense {
	horizon, scale := set.plan.Horizon, &set.spatial.Scales[0]
	joint := set.joint.Scales(scale.Roots)
	y := mat.NewDense(len(rows), horizon+1+len(joint), nil)
	y.Apply(func(n, k int, _ float64) float64 {
		switch t := rows[n]; {
		case k > horizon:
			return joint[k-horizon-1].To(float64(set.joint.Row(t)[k-horizon-1]))
		case t+k < len(train.Steps):
			return scale.To(train.Target(t + k))
		}
		return math.NaN()
	}, y)
	for k := range y.RawMatrix().Cols {
		if values := mat.Col(nil, k, y); floats.HasNaN(values) {
			y.SetCol(k, regress.Fill(x, values))
		}
	}
	return y
}

// tune returns the settings of each member that give the least loss, in the sensor's units, in some rows of p.
func (d draft) tune(p series.Panel, rows []int, amount bool) (settings [][]float64) {
	rows = stats.Spaced(rows, tuningRows)
	x, y, scale := d.core.design(d.filled, rows), d.core.targets(p, rows), &d.core.Scales[0]
	for _, m := range d.members {
		settings = append(settings, m.Tune(x, func(estimates []float64) (loss float64) {
			for i, z := range estimates {
				loss += lossOf(scale.From(z)-scale.From(y[i]), amount)
			}
			return loss
		}))
	}
	return settings
}

// finish returns the core with its members.
func (d draft) finish(settings [][]float64) *Core {
	for k, m := range d.members {
		d.core.Members = append(d.core.Members, m.Finish(settings[k])...)
	}
	member.ShareLandmarks(d.core.Members)
	return d.core
}
