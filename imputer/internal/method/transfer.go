package method

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ekmcd/imputer/internal/ekmc"
	"ekmcd/imputer/internal/kernel"
	"ekmcd/imputer/internal/member"
	"ekmcd/imputer/internal/regress"
	"ekmcd/imputer/internal/series"
	"ekmcd/imputer/internal/spatial"
	"ekmcd/imputer/internal/transfer"
	"ekmcd/internal/stats"
)

const transferMap = "transfer-map"

const (
	minBorrowing  = 12   // labelled steps, half of which are for validation
	borrowedSteps = 2000 // of the neighbours' history; it bounds the cost
	closenessRate = 2    // at which an input's part in the prior falls with its distance, over the median one
)

// transferMethod is for a target with a short history, which borrows from its neighbours' long one.
type transferMethod struct {
	withFallback
	form transfer.Form
}

func (t transferMethod) Plan(s *spatial.Survey, o ekmc.Options, target, _ int) *ekmc.Plan {
	plan := ekmc.NewPlan(o)
	plan.MinSteps, plan.Scales, plan.Others = minBorrowing, borrowedScales, false
	plan.ValidationQuarters = 2 // one quarter of a short history would calibrate nothing
	// So few steps would choose inputs by luck, so they are the nearest.
	plan.Select = ekmc.SelectBy(regress.Quota{Nearest: spatial.Neighbours, Total: spatial.Neighbours})
	plan.ExtraSteps = func(from series.Source) []int64 {
		steps := from.Labelled(donor(s, target))
		return steps[max(len(steps)-borrowedSteps, 0):]
	}
	plan.FitTrend = func(c *ekmc.Core, p *member.Problem, design func(int) *mat.Dense) {
		problem := transfer.Problem{
			Form: t.form, Rank: p.Rank, Lag: c.Lag, Scales: c.Scales, Sites: transferSites(s, p.Sensors),
			X: p.X, Long: design(borrowedSteps), Target: p.Target,
		}
		fitted := problem.Fit()
		c.SetBorrowed(p, problem.Long, fitted.Member, fitted.Trend, fitted.Errors)
	}
	return plan
}

// transferSites takes the target and then its inputs, and returns how each lies among the inputs.
func transferSites(s *spatial.Survey, sensors []int) (sites []transfer.Site) {
	for n, sensor := range sensors {
		others := slices.DeleteFunc(slices.Clone(sensors[1:]), func(input int) bool { return input == sensor })
		if len(others) == 0 {
			break
		}
		distances := make([]float64, len(others))
		for j, other := range others {
			distances[j] = s.Sites[sensor].Distance(s.Sites[other])
		}
		site := transfer.Site{Weights: s.Weights(sensor, others), Closeness: kernel.GeoWeights(distances, 0, (stats.Median(distances)+1e-3)/closenessRate)}
		stats.SumToOne(site.Closeness)
		if n > 0 {
			site.Weights, site.Closeness = slices.Insert(site.Weights, n-1, 0), slices.Insert(site.Closeness, n-1, 0)
		}
		sites = append(sites, site)
	}
	return sites
}

// donor returns the neighbour of the target with the longest history, or the target if it has no neighbours.
func donor(s *spatial.Survey, target int) int {
	near := s.Index.Nearest(target, spatial.Neighbours)
	if len(near) == 0 {
		return target
	}
	return slices.MaxFunc(near, func(a, b int) int { return s.Labelled(a) - s.Labelled(b) })
}

// borrowedScales gives the target the scale of the spatial estimate, since its own history is too short to show one.
func borrowedScales(p series.Panel, weights []float64) []series.Scale {
	roots := 0
	if inputs := p.Panel(p.Sensors[1:], p.Steps); len(inputs.LabelledRows()) >= ekmc.MinSteps && !p.HasNegative() {
		roots = regress.ChooseRoots(inputs)
	}
	values := p.Column(0)
	for t := range values {
		var others stats.Mean
		for j, v := range p.Row(t)[1:] {
			if stats.Known(float64(v)) {
				others.Add(float64(v), math.Abs(weights[j]))
			}
		}
		if others.Weight > 0 {
			values[t] = others.Value()
		}
	}
	scales := p.Scales(roots)
	scales[0] = series.NewScale(values, roots)
	return scales
}
