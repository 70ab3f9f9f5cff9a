package method

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"ekmcd/imputer/internal/ekmc"
	"ekmcd/imputer/internal/member"
	"ekmcd/imputer/internal/regress"
	"ekmcd/imputer/internal/series"
	"ekmcd/imputer/internal/spatial"
	"ekmcd/imputer/internal/transfer"
	"ekmcd/internal/linalg"
	"ekmcd/internal/stats"
)

const transferMap = "transfer-map"

const (
	minBorrowing  = 12   // labelled steps, half of which are for validation
	borrowedSteps = 2000 // of the neighbours' history; it bounds the cost
	borrowedRank  = 16   // unless the user sets one; a short history cannot use more factors

	transferMu, transferLambda = 0.1, 10 // λ is far the larger, so that the borrowed factor outweighs the few steps
	constantEmphasis           = 3       // of the constant's row in Z: most of what kriging lacks is the site's level
	minRuns                    = 3       // reliability needs at least this many runs of steps, and this many inputs
	chanceGain                 = 0.02    // the squared log of a ratio of sizes (15%) that is as likely chance as not
)

// transferMethod is for a target with a short history, which borrows the temporal factor of its neighbours' long one.
type transferMethod struct {
	withFallback
	form transfer.Form
}

func (t transferMethod) Plan(s *spatial.Survey, o ekmc.Options, target, _ int) *ekmc.Plan {
	plan := ekmc.NewPlan(o, member.TrendAlone)
	plan.MinSteps, plan.Scales, plan.Others = minBorrowing, borrowedScales, false
	plan.ValidationQuarters = 2 // one quarter of a short history would calibrate nothing
	// So few steps would choose inputs by luck, so they are the nearest.
	plan.Select = ekmc.SelectBy(regress.Quota{Nearest: spatial.Neighbours, Complementary: spatial.Neighbours, Total: spatial.Neighbours})
	plan.ExtraSteps = func(from series.Source) []int64 {
		steps := from.Labelled(donor(s, target))
		return steps[max(len(steps)-borrowedSteps, 0):]
	}
	plan.FitTrend = func(c *ekmc.Core, p *member.Problem, design func(int) *mat.Dense) {
		c.SetTrend(p, t.trend(c, p, design(borrowedSteps)))
	}
	return plan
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

// trend returns the weights of the spatial estimate, plus a completion of its residual whose temporal
// factor is held near that of the design of a long history.
func (t transferMethod) trend(c *ekmc.Core, p *member.Problem, long *mat.Dense) []float64 {
	steps, d := p.X.Dims()
	trend, target := make([]float64, d-1), &c.Scales[0]
	for j, w := range c.Weights { // all scales take the same roots, so a mean of roots is linear in z
		s := &c.Scales[1+j]
		trend[c.Lag*p.Inputs+j] = w * s.Deviation / target.Deviation
		trend[len(p.Geo)+member.One] += w * (s.Mean + s.Origin - target.Mean - target.Origin) / target.Deviation
	}
	kriged := slices.Clone(trend)
	matchGain(trend, target, p)
	residuals := make([]float64, steps)
	for i := range residuals {
		residuals[i] = p.Target[i] - linalg.Dot(trend, p.X.RawRowView(i))
	}

	// Z has a row for the residual, and one for each column of the design but the trend.
	emphasis := member.Columns(slices.Repeat([]float64{1}, len(p.Geo)), member.Extras{member.Cos: 1, member.Sin: 1, member.One: constantEmphasis})[:d-1]
	z := mat.NewDense(d, steps, nil)
	z.Apply(func(i, t int, _ float64) float64 {
		if i == 0 {
			return member.YWeight * residuals[t]
		}
		return emphasis[i-1] * p.X.At(t, i-1)
	}, z)
	x, rank := linalg.View(z, 1, d, 0, steps), min(cmp.Or(p.Rank, borrowedRank), d-1)
	q, toE := temporalFactor(long, emphasis, rank)
	problem := transfer.Problem{Form: t.form, Z: z, E: linalg.Mul(toE, x), Mu: transferMu, Lambda: transferLambda}
	if t.form == transfer.Gram {
		problem.Lambda /= float64(steps) // it has a term for each pair of steps
	}
	start := mat.NewDense(d, rank, nil)
	linalg.View(start, 1, d, 0, rank).Copy(q)
	toV, fromE := problem.Extension(problem.Solve(start))
	linalg.AddMul(toV, fromE, toE)

	// The target's row of U is solved again, on V as it will be in service and with a penalty of its own.
	u := regress.Averaged(mat.DenseCopyOf(linalg.Mul(toV, x).T()), residuals)
	correction := linalg.Mul(mat.NewDense(1, rank, u), toV).RawRowView(0)
	floats.Mul(correction, emphasis)
	floats.Add(trend, correction)

	floats.Sub(trend, kriged)
	return floats.AddScaledTo(trend, kriged, reliability(c, long, steps), trend)
}

// reliability returns the share of a site's difference from its neighbours, as seen in the given number of steps,
// that can be expected to last. It is measured on the inputs: their long history is cut into runs of that length,
// and the share is the part of each input's difference from the others that is the same in all runs.
func reliability(c *ekmc.Core, long *mat.Dense, steps int) float64 {
	total, _ := long.Dims()
	inputs, runs := len(c.Scales)-1, total/steps
	if min(inputs, runs) < minRuns {
		return 1
	}
	departures, rooted := mat.NewDense(inputs, runs, nil), make([]float64, inputs)
	for t := range runs * steps {
		for j, z := range long.RawRowView(t)[c.Lag*inputs:][:inputs] {
			s := &c.Scales[1+j]
			rooted[j] = z*s.Deviation + s.Mean + s.Origin
		}
		floats.AddConst(-floats.Sum(rooted)/float64(inputs), rooted)
		for j, v := range rooted {
			departures.RawRowView(j)[t/steps] += v
		}
	}
	var lasting, passing float64
	for j := range inputs {
		mean, variance := stat.MeanVariance(departures.RawRowView(j), nil)
		lasting, passing = lasting+mean*mean-variance/float64(runs), passing+variance
	}
	return max(lasting, 0) / (max(lasting, 0) + passing/2 + 1e-300) // the factors explain some of what passes
}

// matchGain scales the spatial trend of a quantity that is never negative, if the target is of quite
// another size than its neighbours, as a river may be. A modest difference may be chance, and is left.
func matchGain(trend []float64, s *series.Scale, p *member.Problem) {
	if s.Roots == 0 {
		return
	}
	zero := -(s.Mean + s.Origin) / s.Deviation
	var own, kriged float64
	for i, z := range p.Target {
		own, kriged = own+z-zero, kriged+linalg.Dot(trend, p.X.RawRowView(i))-zero
	}
	if ratio := math.Log(own / kriged); own > 0 && kriged > 0 {
		gain := math.Exp(ratio * ratio * ratio / (ratio*ratio + chanceGain))
		floats.Scale(gain, trend)
		trend[len(p.Geo)+member.One] += (1 - gain) * zero
	}
}

// temporalFactor factorises the design of a long history as Q·E, and returns Q and the map from a column to its E.
func temporalFactor(long *mat.Dense, emphasis []float64, rank int) (q, toE *mat.Dense) {
	steps, _ := long.Dims()
	d := len(emphasis)
	g := linalg.Gram(linalg.View(long, 0, steps, 0, d), nil)
	g.Apply(func(i, j int, v float64) float64 { return emphasis[i] * emphasis[j] * v / float64(steps) }, g)
	q, toE = mat.NewDense(d, rank, nil), mat.NewDense(rank, d, nil)
	values, vectors := linalg.Eigen(g)
	for k := range rank {
		root := math.Sqrt(math.Sqrt(max(values[d-1-k], 1e-6))) // √σ
		for i := range d {
			q.Set(i, k, vectors.At(i, d-1-k)*root)
			toE.Set(k, i, vectors.At(i, d-1-k)/root)
		}
	}
	return q, toE
}
