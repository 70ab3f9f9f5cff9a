package imputer

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"ekmcd/imputer/internal/transfer"
	"ekmcd/internal/linalg"
)

const (
	minBorrowing = 12   // labelled steps that a model needs if it borrows
	shortHistory = 400  // labelled steps below which EKMC borrows, if its neighbours have three times as many
	lentSteps    = 2000 // of the neighbours' history
	lentRank     = 16
)

// donor returns the neighbour of the target with the longest history, or the target if it has no neighbours.
func (s *Survey) donor(target int) int {
	near := s.index.Nearest(target, spatialNeighbours)
	if len(near) == 0 {
		return target
	}
	return slices.MaxFunc(near, func(a, b int) int { return s.Labelled(a) - s.Labelled(b) })
}

// methodFor returns the method of a model that has so many labelled steps.
func (s *Survey) methodFor(target, labelled int) Method {
	m := s.network.Method.named()
	short := MinSurvey <= labelled && labelled < shortHistory // with fewer, plain kriging is as good
	if m.Name == "ekmc" && !m.Alone && short && s.Labelled(s.donor(target)) >= 3*labelled {
		m.Name, m.Rank = "transfer-map", 0
	}
	return m
}

func (m Method) borrows() bool { return m.Name == "transfer-gram" || m.Name == "transfer-map" }

// borrowedScale returns the scale of the spatial estimate, for a target whose own history is too short to show one.
func borrowedScale(p panel, spatial []float64, roots int) scale {
	values := p.column(0)
	for t := range values {
		var others mean
		for j, v := range p.row(t)[1:] {
			if known(float64(v)) {
				others.add(float64(v), math.Abs(spatial[j]))
			}
		}
		if others.weight > 0 {
			values[t] = others.value()
		}
	}
	return newScale(values, roots)
}

// borrow returns a trend for a target with few labelled steps, x and y. It is the spatial estimate,
// plus a completion of what that misses whose temporal factor is held near that of the long history.
func (c *core) borrow(method Method, long, x *mat.Dense, y []float64) []float64 {
	steps, d := x.Dims()
	trend := make([]float64, d-1)
	target := &c.Scales[0]
	for j, w := range c.Spatial { // all scales take the same roots, so a mean of roots is linear in z
		s := &c.Scales[1+j]
		trend[c.Lag*len(c.Spatial)+j] = w * s.Deviation / target.Deviation
		trend[d-extraCols+colOne] += w * (s.Mean + s.Origin - target.Mean - target.Origin) / target.Deviation
	}
	spatial := slices.Clone(trend)
	c.matchGain(trend, x, y)
	missed := make([]float64, steps)
	for i := range missed {
		missed[i] = y[i] - linalg.Dot(trend, x.RawRowView(i))
	}

	// Z has a row for what is missed, and one for each column of the design but the trend.
	emphasis := slices.Repeat([]float64{1}, d-1)
	copy(emphasis[d-extraCols:], []float64{colCos: 1, colSin: 1, colUsual: 0, colOne: 3})
	z := mat.NewDense(d, steps, nil)
	z.Apply(func(i, t int, _ float64) float64 {
		if i == 0 {
			return yWeight * missed[t]
		}
		return emphasis[i-1] * x.At(t, i-1)
	}, z)
	q, toE := temporalFactor(long, emphasis, method.Rank)
	p := transfer.Problem{Form: transfer.Map, Z: z, E: linalg.Mul(toE, linalg.View(z, 1, d, 0, steps)), Mu: 0.1, Lambda: 10}
	if method.Name == "transfer-gram" {
		p.Form, p.Lambda = transfer.Gram, p.Lambda/float64(steps) // it has a term for each pair of steps
	}
	_, rank := q.Dims()
	start := mat.NewDense(d, rank, nil)
	linalg.View(start, 1, d, 0, rank).Copy(q)
	toV, fromE := p.Extension(p.Solve(start))
	linalg.AddMul(toV, fromE, toE)

	// The target's row of U is solved again, on V as it will be in service and with a penalty of its own.
	u := shrunkRegression(mat.DenseCopyOf(linalg.Mul(toV, linalg.View(z, 1, d, 0, steps)).T()), missed)
	correction := linalg.Mul(mat.NewDense(1, rank, u), toV).RawRowView(0)
	floats.Mul(correction, emphasis)
	floats.Add(trend, correction)

	floats.Sub(trend, spatial)
	return floats.AddScaledTo(trend, spatial, c.reliability(long, steps), trend)
}

// reliability returns how much of what so many steps show about a site can be expected to last. The inputs
// tell: it is the share of their mean departures from each other, over runs of that length, that is the same in all runs.
func (c *core) reliability(long *mat.Dense, steps int) float64 {
	total, _ := long.Dims()
	inputs, runs := len(c.Spatial), total/steps
	if inputs < 3 || runs < 3 {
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
		centre, variance := stat.MeanVariance(departures.RawRowView(j), nil)
		lasting, passing = lasting+centre*centre-variance/float64(runs), passing+variance
	}
	return max(lasting, 0) / (max(lasting, 0) + passing/2 + 1e-300) // the factors explain some of what passes
}

// matchGain scales the spatial trend of a quantity that is never negative, if the target is of quite
// another size than its neighbours, as a river may be. A modest difference may be chance, and is left.
func (c *core) matchGain(trend []float64, x *mat.Dense, y []float64) {
	s := &c.Scales[0]
	if s.Roots == 0 {
		return
	}
	zero := -(s.Mean + s.Origin) / s.Deviation
	var own, spatial float64
	for i, z := range y {
		own, spatial = own+z-zero, spatial+linalg.Dot(trend, x.RawRowView(i))-zero
	}
	if ratio := math.Log(own / spatial); own > 0 && spatial > 0 {
		gain := math.Exp(ratio * ratio * ratio / (ratio*ratio + 0.02))
		floats.Scale(gain, trend)
		trend[len(trend)+1-extraCols+colOne] += (1 - gain) * zero
	}
}

// temporalFactor factorises the design of a long history as Q·E, and returns Q and the map from a column to its E.
func temporalFactor(long *mat.Dense, emphasis []float64, rank int) (q, toE *mat.Dense) {
	steps, _ := long.Dims()
	d := len(emphasis)
	if rank == 0 {
		rank = lentRank
	}
	rank = min(rank, d)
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

// shrunkRegression averages ridge regressions of y on v, each by how well its penalty predicts each
// quarter of the steps from the others. With so few steps, the best one alone would often be so by luck.
func shrunkRegression(v *mat.Dense, y []float64) []float64 {
	parts := newFolds(withTarget(v, y), nil)
	penalties := []float64{0.3, 1, 3, 10, 30, 100, 300, 1000}
	odds := make([]float64, len(penalties))
	for p, penalty := range penalties {
		for _, fold := range parts {
			odds[p] += math.Sqrt(squaredError(fold.own, ridge(fold.rest, penalty))) + 1e-12
		}
	}
	best := floats.Min(odds)
	for p, loss := range odds {
		odds[p] = math.Pow(best/loss, 2*math.Sqrt(float64(len(y)))) * math.Sqrt(penalties[p])
	}
	sumToOne(odds)
	u := make([]float64, v.RawMatrix().Cols)
	for p, penalty := range penalties {
		floats.AddScaled(u, odds[p], ridge(parts.whole(), penalty))
	}
	return u
}
