package imputer

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ekmcd/imputer/internal/statespace"
	"ekmcd/imputer/internal/trees"
)

// A core is all of a model that is fitted to training data, as opposed to chosen by validation.
type core struct {
	Lag       int
	Period    float64 // of the clock, in steps; 0 if the history is too short to show it
	Scales    []scale // for the target, then each input
	Cycles    []cycle
	Dynamics  statespace.Model // of z less its cycles
	Trend     []float64
	Low, High float64 // its range in training
	Members   []member
	Forest    trees.Forest
	Spatial   []float64 // weights of the inputs in the plain spatial estimate, which competes as a last member
}

// A scene is a panel as a core sees it.
type scene struct {
	steps  []int64
	usual  *mat.Dense          // the cycles
	seen   *mat.Dense          // z less the cycles, with its gaps
	filled statespace.Smoothed // and with them filled
}

func (c *core) scene(p panel) *scene { return c.sceneOf(p.Steps, p.standardise(c.Scales)) }

// sceneOf takes z over.
func (c *core) sceneOf(steps []int64, z *mat.Dense) *scene {
	s := &scene{steps: steps, seen: z, usual: mat.NewDense(len(steps), len(c.Scales), nil)}
	for t, step := range steps {
		for _, cycle := range c.Cycles {
			cycle.add(s.usual.RawRowView(t), step, 1)
		}
	}
	floats.Sub(z.RawMatrix().Data, s.usual.RawMatrix().Data)
	s.filled = c.Dynamics.Smooth(s.seen)
	return s
}

// blind returns the scene of p without its target, so that the inputs' gaps cannot be filled from it.
func (c *core) blind(p panel) *scene { return c.blindScene(p.Steps, p.standardise(c.Scales)) }

func (c *core) blindScene(steps []int64, z *mat.Dense) *scene {
	for t := range steps {
		z.Set(t, 0, math.NaN())
	}
	return c.sceneOf(steps, z)
}

// shareLandmarks has the members keep one copy of the landmarks, which are the same for all.
func (c *core) shareLandmarks() {
	for _, m := range c.Members[1:] {
		if first := c.Members[0].Kernel; first.Positive == nil && m.Kernel.Positive == nil {
			m.Kernel.Landmarks = first.Landmarks
		}
	}
}

// targets returns the target's z in the given rows.
func (c *core) targets(p panel, rows []int) []float64 {
	y := make([]float64, len(rows))
	for n, t := range rows {
		y[n] = c.Scales[0].to(float64(p.row(t)[0]))
	}
	return y
}

// estimates returns, for each member, its estimate of z at each row of the design.
// The trees' come next, if there are any, and the spatial estimate's last.
func (c *core) estimates(x *mat.Dense) [][]float64 {
	var all [][]float64
	for _, m := range c.Members {
		all = append(all, m.predict(x, 0))
	}
	rows, d := x.Dims()
	boosted, spatial := make([]float64, rows), make([]float64, rows)
	if len(c.Forest) > 0 {
		all = append(all, boosted)
	}
	for i := range rows {
		row := x.RawRowView(i)
		boosted[i] = c.Forest.Predict(row)
		// Kernels and trees flatten outside their history, so there they give way to the trend.
		if beyond := max(c.Low-row[d-1], row[d-1]-c.High); beyond > 0 {
			for _, member := range all {
				member[i] += (row[d-1] - member[i]) * beyond / (beyond + 0.5)
			}
		}
		var v float64
		for j, z := range row[c.Lag*len(c.Spatial):][:len(c.Spatial)] {
			v += c.Spatial[j] * c.Scales[1+j].from(z)
		}
		spatial[i] = min(max(c.Scales[0].to(v), -maxZ), maxZ)
	}
	return append(all, spatial)
}

// shares returns the weight that each of the estimates has before validation. The spatial one has to earn its place.
func (c *core) shares() []float64 {
	var shares []float64
	for _, m := range c.Members {
		shares = append(shares, m.Share)
	}
	if len(c.Forest) > 0 {
		shares = append(shares, 1)
	}
	sumToOne(shares)
	return append(shares, 0)
}
