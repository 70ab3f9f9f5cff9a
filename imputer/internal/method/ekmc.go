package method

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ekmcd/imputer/internal/ekmc"
	"ekmcd/imputer/internal/fault"
	"ekmcd/imputer/internal/kernel"
	"ekmcd/imputer/internal/member"
	"ekmcd/imputer/internal/regress"
	"ekmcd/imputer/internal/spatial"
	"ekmcd/imputer/internal/transfer"
	"ekmcd/internal/stats"
)

const (
	// A target with fewer labelled steps than this borrows, if a neighbour has several times as many.
	shortHistory, donorFactor = 400, 3

	directWeight = 0.1 // of x in Φ: enough to follow a value outside the history, and leave the rest to the kernel
	roughWidth   = 2   // narrower than the smooth member's, so that the two err differently
	clockWeight  = 0.1 // in the rough member's A, beside 1 for the whole window
	trendWeight  = 0.5 // likewise; the trend alone says much about which steps are alike
	sensorShare  = 0.3 // of a sensor's mean relevance that each of its steps gets, since a single weight is noisy
	stepDecay    = 0.5 // of a column's scale, for each step between it and the target's
	robustRounds = 2   // of fitting the trend; the second has the weights from the first
)

// ensembleQuota has as many inputs as the other methods, but weighs the candidates together.
var ensembleQuota = regress.Quota{Nearest: 5, Total: 20, ByRidge: true}

// ekmcMethod is the default: an ensemble that is weighed by validation, and blended with an autoregression.
type ekmcMethod struct{ withFallback }

// ensemble lists EKMC's members. The first two are compared for the interval.
func ensemble(o ekmc.Options) []member.Learner {
	return []member.Learner{
		smoothCompletion(o.Kernel),
		roughCompletion,
		member.FitTrees,
	}
}

func (ekmcMethod) Plan(s *spatial.Survey, o ekmc.Options, target, labelled int) *ekmc.Plan {
	if s.IsAmount() {
		return amountPlan(o)
	}
	short := fault.MinReadings <= labelled && labelled < shortHistory // with fewer, plain kriging is as good
	if !o.Alone && short && s.Labelled(donor(s, target)) >= donorFactor*labelled {
		o.Name, o.Rank = transferMap, 0
		return transferMethod{form: transfer.Map}.Plan(s, o, target, labelled)
	}
	plan := ekmc.NewPlan(o, ensemble(o)...)
	plan.Select, plan.FitTrend, plan.Blend = ekmc.SelectBy(ensembleQuota), fitRobustTrend, true
	return plan
}

// smoothCompletion has the user's kernel, with A by distance alone.
func smoothCompletion(kernelName string) member.Learner {
	return func(p *member.Problem) member.Draft {
		spec := p.Plain(kernelName)
		spec.Direct = direct(p)
		return p.Complete(spec)
	}
}

// roughCompletion has a Laplacian kernel, with A by distance times what the trend found relevant.
func roughCompletion(p *member.Problem) member.Draft {
	a := make([]float64, len(p.Geo))
	for j := range a {
		a[j] = p.Geo[j] * relevance(p, j, sensorShare)
	}
	stats.SumToOne(a)
	extras := member.Extras{member.Cos: clockWeight, member.Sin: clockWeight, member.Usual: clockWeight, member.Trend: trendWeight}
	return p.Complete(member.Spec{Shape: kernel.Laplacian, Width: roughWidth, A: member.Columns(a, extras), Direct: direct(p)})
}

// relevance returns the size of a column's weight in the trend, plus a share of the mean size over its sensor's steps.
func relevance(p *member.Problem, column int, share float64) float64 {
	var sensor stats.Mean
	for i := column % p.Inputs; i < len(p.Geo); i += p.Inputs {
		sensor.Add(math.Abs(p.Trend[i]), 1)
	}
	return math.Abs(p.Trend[column]) + share*sensor.Value() + 1e-9
}

// windowScales returns how freely each column of the window may be weighted, as in adaptive ridge regression: more so the
// nearer its step is to the target's, and the more the trend so far relies on it. Their root mean square is as given.
func windowScales(p *member.Problem, size float64) []float64 {
	scales := make([]float64, len(p.Geo))
	lag := len(scales) / max(p.Inputs, 1) / 2
	for j := range scales {
		scales[j] = math.Pow(stepDecay, math.Abs(float64(j/p.Inputs-lag)))
		if p.Trend != nil {
			scales[j] *= relevance(p, j, 1)
		}
	}
	floats.Scale(size*math.Sqrt(float64(len(scales)))/floats.Norm(scales, 2), scales)
	return scales
}

// direct puts all of x but the trend into Φ.
func direct(p *member.Problem) []float64 {
	extras := member.Extras{member.Cos: directWeight, member.Sin: directWeight, member.Usual: directWeight, member.One: 1}
	present := windowScales(p, directWeight)
	scales := slices.Clone(present)
	for h := 1; h <= p.Horizon; h++ { // the row of Y for step t+h relies on the same inputs, h steps later
		for j := h * p.Inputs; j < len(scales); j++ {
			scales[j] = max(scales[j], present[j-h*p.Inputs])
		}
	}
	return member.Columns(scales, extras)
}

// fitRobustTrend also sets what an error in z costs at each step, and θ: that cost, falling with the trend's
// error. So the squared loss approaches the absolute error, and outliers have little weight.
func fitRobustTrend(c *ekmc.Core, p *member.Problem, _ func(int) *mat.Dense) {
	n := float64(len(p.Target))
	for range robustRounds {
		scales := member.Columns(windowScales(p, 1), member.Extras{member.Cos: 1, member.Sin: 1, member.Usual: 1, member.One: 1})
		trend := c.RegressTrend(p, scales[:len(p.Geo)+member.Trend])
		errors := stats.AbsoluteErrors(trend, p.Target)
		usual := stats.Median(errors) + 1e-9
		p.Cost, p.Theta = make([]float64, len(errors)), make([]float64, len(errors))
		for i, e := range errors {
			p.Cost[i] = math.Sqrt(c.Scales[0].Slope(trend[i])) // halfway to the sensor's own units
			p.Theta[i] = p.Cost[i] / max(e/usual, 1)
		}
		floats.Scale(n/floats.Sum(p.Cost), p.Cost)
		floats.Scale(n/floats.Sum(p.Theta), p.Theta)
	}
}
