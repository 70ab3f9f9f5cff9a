package method

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ekmcd/imputer/internal/ekmc"
	"ekmcd/imputer/internal/member"
	"ekmcd/imputer/internal/regress"
	"ekmcd/imputer/internal/spatial"
	"ekmcd/internal/linalg"
)

// amountPlan is EKMC's for an amount. All its losses are squared, so it has no trees, whose loss is absolute.
// It starts from the spatial estimate, and so has no need to borrow for a short history.
func amountPlan(o ekmc.Options) *ekmc.Plan {
	plan := ekmc.NewPlan(o, member.TrendAlone, smoothCompletion(o.Kernel), roughCompletion)
	plan.FitTrend, plan.Blend = fitAmountTrend, true
	return plan
}

// fitAmountTrend corrects the spatial estimate three times, each only as far as the history shows more than chance:
// by the site's gain, by the inputs at the same step, and by the whole design. The first two leave a dry step dry.
func fitAmountTrend(c *ekmc.Core, p *member.Problem, _ func(int) *mat.Dense) {
	if p.Inputs == 0 { // a lone gauge has no spatial estimate
		c.RegressTrend(p, nil)
		return
	}
	steps, d := p.X.Dims()
	x, target := linalg.View(p.X, 0, steps, 0, d-1), &c.Scales[0]
	now, one := c.Lag*p.Inputs, len(p.Geo)+member.One

	// Until the trend is made, amounts are in deviations from zero, not from their means.
	inputs, own, kriged := mat.NewDense(steps, p.Inputs, nil), make([]float64, steps), make([]float64, steps)
	weights, means := make([]float64, p.Inputs), make([]float64, p.Inputs)
	for j, s := range c.Scales[1:] {
		weights[j], means[j] = c.Weights[j]*s.Deviation/target.Deviation, s.Mean/s.Deviation
	}
	for t := range steps {
		floats.AddTo(inputs.RawRowView(t), x.RawRowView(t)[now:][:p.Inputs], means)
		own[t], kriged[t] = p.Target[t]-target.To(0), max(floats.Dot(weights, inputs.RawRowView(t)), 0)
	}
	doubt := regress.NewDoubt(own, 0)
	floats.Scale(regress.Gain(own, kriged), weights)
	floats.Add(weights, doubt.Trusted(inputs, residuals(own, inputs, weights)))

	trend := make([]float64, d-1)
	copy(trend[now:], weights)
	trend[one] = floats.Dot(weights, means) + target.To(0)
	floats.Add(trend, doubt.Trusted(x, residuals(p.Target, x, trend)))
	c.SetTrend(p, trend)
}

func residuals(y []float64, x *mat.Dense, weights []float64) []float64 {
	r := make([]float64, len(y))
	linalg.MulVec(r, x, weights)
	return floats.SubTo(r, y, r)
}

// byGain estimates an amount that is often zero, at a sensor that has a history but no model: as its
// kriged value, times the sensor's gain. A regression would be fitted to the zeros, and miss the total.
type byGain struct{ kriging []spatial.Estimator }

func (b byGain) Estimate(f *spatial.Field, sensor, row int) (spatial.Estimate, bool) {
	if sensor >= len(f.Survey.Gains) || f.Survey.Gains[sensor] == 0 || f.Survey.Profile(sensor).Check.Size == 0 {
		return spatial.Estimate{}, false
	}
	for _, k := range b.kriging {
		if e, ok := k.Estimate(f, sensor, row); ok {
			gain := f.Survey.Gains[sensor]
			e.Scale.Mean, e.Scale.Deviation = gain*e.Scale.Mean, gain*e.Scale.Deviation // an amount's scale takes no roots
			e.Method, e.KnowsSite = "regression", true
			return e, true
		}
	}
	return spatial.Estimate{}, false
}

// Inputs leaves them to kriging, which has the same.
func (byGain) Inputs(*spatial.Field, int, int) ([]int, []float64, bool) { return nil, nil, false }
