package ekmc

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ekmcd/imputer/internal/member"
	"ekmcd/imputer/internal/regress"
	"ekmcd/imputer/internal/series"
	"ekmcd/imputer/internal/statespace"
	"ekmcd/internal/linalg"
	"ekmcd/internal/stats"
)

// trendHalfway is how far beyond its range in training, in z, the trend must be for members to move halfway to it.
// Kernels and trees flatten outside their history, and the trend does not.
const trendHalfway = 0.5

// A Core is all of a model that is fitted to training data, as opposed to chosen by validation.
type Core struct {
	member.Spatial         // the last member, which also holds the lag and the scales
	Period         float64 // of the clock, in steps; 0 if the history is too short to show it
	Cycles         []series.Cycle
	Dynamics       statespace.Model // of z less its cycles
	Trend          []float64        // the weights that make the design's last column
	Low, High      float64          // that column's range in training
	Members        []member.Weighted
	borrowed       borrowedErrors // only during a fit
	anchors        anchorCache
}

// margin is how many steps around a labelled one a fit uses.
func margin(lag int) int { return lag + statespace.Order }

// A filledPanel is a panel as z, split into its cycles and the rest, in which the gaps are filled.
type filledPanel struct {
	steps    []int64
	usual    mat.Dense           // the cycles
	observed *mat.Dense          // z less the cycles, with its gaps
	smoothed statespace.Smoothed // and with them filled
	x        mat.Dense           // room for an estimate's design
}

// filledPanels lends them to estimates, whose time would otherwise go largely on fresh memory.
var filledPanels = sync.Pool{New: func() any { return &filledPanel{observed: new(mat.Dense)} }}

// fill completes f, whose observed holds z. It reuses the memory of the rest.
func (c *Core) fill(f *filledPanel, steps []int64) {
	f.steps = steps
	f.usual.Reset()
	f.usual.ReuseAs(len(steps), len(c.Scales))
	for t, step := range steps {
		for _, cycle := range c.Cycles {
			cycle.Add(f.usual.RawRowView(t), step, 1)
		}
	}
	floats.Sub(f.observed.RawMatrix().Data, f.usual.RawMatrix().Data)
	c.Dynamics.SmoothTo(&f.smoothed, f.observed)
}

// fillWithoutTarget fills the inputs' gaps, but not from the target. It changes z, and keeps it.
func (c *Core) fillWithoutTarget(steps []int64, z *mat.Dense) *filledPanel {
	for t := range steps {
		z.Set(t, 0, math.NaN())
	}
	f := &filledPanel{observed: z}
	c.fill(f, steps)
	return f
}

// design returns x for the given rows, all at least L from the ends of the panel.
func (c *Core) design(f *filledPanel, rows []int) *mat.Dense {
	return c.designIn(new(mat.Dense), f, rows)
}

// designIn is like design, but reuses the memory of x.
func (c *Core) designIn(x *mat.Dense, f *filledPanel, rows []int) *mat.Dense {
	inputs := len(c.Scales) - 1
	window := inputs * (2*c.Lag + 1)
	x.Reset()
	x.ReuseAs(len(rows), window+member.ExtraColumns)
	for n, t := range rows {
		row := x.RawRowView(n)
		for d := range 2*c.Lag + 1 {
			floats.AddTo(row[d*inputs:][:inputs], f.smoothed.RawRowView(t - c.Lag + d)[1:], f.usual.RawRowView(t - c.Lag + d)[1:])
		}
		extra := row[window:]
		if c.Period > 0 {
			extra[member.Sin], extra[member.Cos] = math.Sincos(2 * math.Pi * series.Phase(f.steps[t], c.Period))
		}
		extra[member.Usual], extra[member.One] = f.usual.At(t, 0), 1
		extra[member.Trend] = linalg.Dot(c.Trend, row)
	}
	return x
}

// targets returns the target's z in the given rows.
func (c *Core) targets(p series.Panel, rows []int) []float64 {
	y := make([]float64, len(rows))
	for n, t := range rows {
		y[n] = c.Scales[0].To(p.Target(t))
	}
	return y
}

// SetTrend takes the trend's weights, and fills in and returns the design's last column.
func (c *Core) SetTrend(p *member.Problem, weights []float64) []float64 {
	n, d := p.X.Dims()
	trend := make([]float64, n)
	linalg.MulVec(trend, linalg.View(p.X, 0, n, 0, d-1), weights)
	p.X.SetCol(d-1, trend)
	p.Trend, c.Trend, c.Low, c.High = weights, weights, floats.Min(trend), floats.Max(trend)
	return trend
}

// RegressTrend sets the trend to the regression of the target on the rest of the design, with weights θ.
// scales, which may be nil, say how freely each of those columns is weighted.
func (c *Core) RegressTrend(p *member.Problem, scales []float64) []float64 {
	n, d := p.X.Dims()
	weights, _ := regress.CrossValidated(linalg.View(p.X, 0, n, 0, d-1), p.Target, p.Theta, scales)
	return c.SetTrend(p, weights)
}

// Relevance returns each input's share of the trend.
func (c *Core) Relevance() []float64 {
	r := make([]float64, len(c.Scales)-1)
	for i, weight := range c.Trend[:len(r)*(2*c.Lag+1)] {
		r[i%len(r)] += math.Abs(weight) + 1e-9
	}
	stats.SumToOne(r)
	return r
}

// estimates returns each member's estimate of z at each row of the design, and last the spatial one's.
func (c *Core) estimates(x *mat.Dense) (all [][]float64) {
	rows, d := x.Dims()
	for _, m := range c.Members {
		z := m.Predict(x)
		for i := range rows {
			trend := x.At(i, d-1)
			if beyond := max(c.Low-trend, trend-c.High); beyond > 0 {
				z[i] += (trend - z[i]) * beyond / (beyond + trendHalfway)
			}
		}
		all = append(all, z)
	}
	return append(all, c.Predict(x))
}

// shares returns the weight that each of the estimates has before validation.
func (c *Core) shares() (shares []float64) {
	for _, m := range c.Members {
		shares = append(shares, m.Share)
	}
	stats.SumToOne(shares)
	return append(shares, 0)
}
