package imputer

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ekmcd/imputer/internal/statespace"
	"ekmcd/internal/linalg"
)

// A core is all of a model that is fitted to training data, as opposed to chosen by validation.
type core struct {
	Lag      int
	Period   float64 // of the clock, in steps; 0 if the history is too short to show it
	Scales   []scale // for the target, then each input
	Cycles   []cycle
	Dynamics statespace.Model // of z less its cycles
	Trend    []float64
	Members  []member
	Spatial  []float64 // weights of the inputs in the plain spatial estimate, which competes as a last member
}

// A scene is a panel as a core sees it.
type scene struct {
	steps  []int64
	usual  *mat.Dense          // the cycles
	seen   *mat.Dense          // z less the cycles, with its gaps
	filled statespace.Smoothed // and with them filled
}

func (c *core) scene(p panel) *scene {
	s := &scene{steps: p.Steps, seen: p.standardise(c.Scales), usual: mat.NewDense(len(p.Steps), len(p.Sensors), nil)}
	for t, step := range p.Steps {
		for _, cycle := range c.Cycles {
			cycle.add(s.usual.RawRowView(t), step, 1)
		}
	}
	s.seen.Sub(s.seen, s.usual)
	s.filled = c.Dynamics.Smooth(s.seen)
	return s
}

// blind returns the scene of p without its target, so that the inputs' gaps cannot be filled from it.
func (c *core) blind(p panel) *scene {
	p.Values = slices.Clone(p.Values)
	for t := range p.Steps {
		p.row(t)[0] = float32(math.NaN())
	}
	return c.scene(p)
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
func (c *core) estimates(x *mat.Dense) [][]float64 {
	var all [][]float64
	for _, m := range c.Members {
		all = append(all, m.predict(x))
	}
	rows, _ := x.Dims()
	spatial := make([]float64, rows)
	for i := range spatial {
		var v float64
		for j, z := range x.RawRowView(i)[c.Lag*len(c.Spatial):][:len(c.Spatial)] {
			v += c.Spatial[j] * c.Scales[1+j].from(z)
		}
		spatial[i] = min(max(c.Scales[0].to(v), -1e4), 1e4)
	}
	return append(all, spatial)
}

// A lesson is what a core is fitted from.
type lesson struct {
	network   Network
	panel     panel
	scales    []scale
	distances []float64 // from the target to each input
	spatial   []float64
}

// A tuner returns a member's μ. score gives the member's estimates at rows of a design, for a μ.
type tuner func(member int, predict func(mu float64) member) float64

// fit returns a core fitted to the first rows of the panel. Given mus, it uses them. Otherwise it
// chooses them on the rest of the panel.
func (l lesson) fit(rows int, mus []float64) (*core, []float64) {
	c := &core{Lag: l.network.Lag, Scales: l.scales, Spatial: l.spatial}
	train := l.panel.slice(0, rows)
	if period := mainPeriod(l.network.Step); float64(rows) >= 2*period {
		c.Period = period
	}
	z := train.standardise(c.Scales)
	c.Cycles = fitCycles(l.network.Step, train.Steps, z)
	c.Dynamics = statespace.Fit(z)

	s, labelled := c.blind(l.panel), l.panel.labelledRows()
	cut, _ := slices.BinarySearch(labelled, rows)
	columns := spaced(labelled[:cut], 4000)
	if mus == nil {
		columns = spaced(columns, 2000)
	}
	x, y := c.design(s, columns), c.targets(l.panel, columns)
	theta := slices.Repeat([]float64{1}, len(y))
	_, d := x.Dims()
	for range 2 {
		c.fitTrend(x, y, theta)
		theta = columnWeights(y, mat.Col(nil, d-1, x), &c.Scales[0])
	}

	landmarks := c.design(s, spaced(columns, 200))
	var completions []*completion
	for _, r := range c.recipes(l.distances) {
		completions = append(completions, newCompletion(r, x, landmarks, y))
	}
	tune := mus == nil
	var late *mat.Dense
	var lateY []float64
	if tune {
		mus = make([]float64, len(completions))
		held := spaced(labelled[cut:], 1500)
		late, lateY = c.design(s, held), c.targets(l.panel, held)
	}
	rounds := 1
	if tune {
		rounds = 1
	}
	for range rounds {
		fitted := make([]float64, len(y))
		for m, completion := range completions {
			spectrum := completion.decompose(theta)
			if tune {
				n, _ := late.Dims()
				k := mat.NewDense(n, len(completion.factor), nil)
				completion.Kernel.Compare(k, late)
				best := math.Inf(1)
				for _, mu := range []float64{2, 1, 0.5, 0.25, 0.12, 0.06, 0.03, 0.01} {
					r := completion.readout(spectrum, mu)
					var loss float64
					for i := range n {
						loss += math.Abs(c.Scales[0].from(lateY[i]) - c.Scales[0].from(linalg.Dot(k.RawRowView(i), r)+linalg.Dot(late.RawRowView(i), r[len(completion.factor):])))
					}
					if loss*math.Pow(mu, -0.0) < best || mus[m] == 0 {
						best, mus[m] = loss*math.Pow(mu, -0.0), mu
					}
				}
			}
			completion.Readout = completion.readout(spectrum, mus[m]*1.0)
			floats.AddScaled(fitted, 1/float64(len(completions)), completion.fitted())
		}
		theta = columnWeights(y, fitted, &c.Scales[0])
	}
	for _, completion := range completions {
		c.Members = append(c.Members, completion.member)
	}
	return c, mus
}

// chooseRoots returns how many square roots make a linear estimate best on the rows from cut on.
func chooseRoots(p panel, cut int) int {
	if r := -1.0; slices.ContainsFunc(p.Values, func(v float32) bool { return v < 0 }) {
		return 0
	} else if r >= 0 {
		return int(r)
	}
	rows := spaced(p.labelledRows(), 2000)
	some := p.panel(p.Sensors, pick(p.Steps, rows))
	losses := make([]float64, 3)
	for roots := range losses {
		scales := some.scales(roots)
		z := some.standardise(scales)
		for t := range rows {
			row := z.RawRowView(t)
			var others mean
			for _, v := range row[1:] {
				if known(v) {
					others.add(v, 1)
				}
			}
			for j, v := range row {
				if !known(v) {
					row[j] = others.or(0)
				}
			}
		}
		whole := linalg.Gram(z, nil)
		const folds = 4
		for f := range folds {
			from, to := f*len(rows)/folds, (f+1)*len(rows)/folds
			var rest mat.Dense
			rest.Sub(whole, linalg.Gram(linalg.View(z, from, to, 0, len(scales)), nil))
			beta := ridge(&rest, 3)
			for t := from; t < to; t++ {
				losses[roots] += math.Abs(scales[0].from(linalg.Dot(beta, z.RawRowView(t)[1:])) - float64(some.row(t)[0]))
			}
		}
	}
	return floats.MinIdx(losses)
}
