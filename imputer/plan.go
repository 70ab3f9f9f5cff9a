package imputer

import (
	"math"
	"slices"

	"ekmcd/imputer/internal/kernel"
)

// A model is composed of a window (design.go), kernels (the recipes here), a solver (completion.go,
// linear.go or borrow.go) and an ensemble (ensemble.go or boost.go). This file says which a method takes.

// shapes has that of each of [Kernels]. The periodic kernel is RBF with the clock among its coordinates.
var shapes = map[string]kernel.Shape{
	"": kernel.RBF, "rbf": kernel.RBF, "periodic": kernel.RBF, "laplacian": kernel.Laplacian,
	"linear": kernel.Linear, "polynomial": kernel.Polynomial, "sigmoid": kernel.Sigmoid, "cosine": kernel.Cosine,
	"additive-chi2": kernel.AdditiveChi2, "exp-chi2": kernel.ExponentialChi2,
}

// full reports whether the method is EKMC, which alone has trees, robust column weights, members
// that are weighed by validation, and the state-space estimate blended in.
func (m Method) full() bool { return m.Name == "ekmc" }

type extras = [extraCols]float64

// recipes returns the method's completions, for inputs at the given distances from the target.
func (m Method) recipes(c *core, distances []float64) []recipe {
	geo := kernel.GeoWeights(distances, c.Lag, median(distances)+1e-3)
	sumToOne(geo)
	with := func(window []float64, e extras) []float64 { return slices.Concat(window, e[:]) }
	linear := with(slices.Repeat([]float64{0.1}, len(geo)), extras{colCos: 0.1, colSin: 0.1, colUsual: 0.1, colOne: 1})
	// A plain completion has nothing in Φ but its kernel and a constant.
	plain := func(name string) recipe {
		r := recipe{shapes[name], 4, with(geo, extras{}), with(make([]float64, len(geo)), extras{colOne: 1})}
		if name == "periodic" {
			r.a = with(geo, extras{colCos: 0.25, colSin: 0.25})
		}
		return r
	}

	switch m.Name {
	case "ekmc":
		smooth := plain(m.Kernel)
		smooth.linear = linear
		return []recipe{smooth, {kernel.Laplacian, 2, with(c.learnt(geo), extras{colCos: 0.1, colSin: 0.1, colUsual: 0.1, colTrend: 0.5}), linear}}
	case "multi-kernel":
		return []recipe{plain("periodic"), plain("laplacian"), plain("polynomial")}
	case "kmc", "joint", "adaboost", "adaboost-rt":
		return []recipe{plain(m.Kernel)}
	}
	return nil
}

// learnt returns weights by distance times what the trend found relevant.
func (c *core) learnt(geo []float64) []float64 {
	a, inputs := make([]float64, len(geo)), len(c.Scales)-1
	for j := range a {
		var sensor mean // a coordinate shares in the relevance of its sensor's other steps
		for i := j % inputs; i < len(geo); i += inputs {
			sensor.add(math.Abs(c.Trend[i]), 1)
		}
		a[j] = geo[j] * (math.Abs(c.Trend[j]) + 0.3*sensor.value() + 1e-9)
	}
	sumToOne(a)
	return a
}

// members returns the method's, given its completions and the μ of each.
func (m Method) members(c *core, p problem, completions []completion, mus []float64) []member {
	switch {
	case m.borrows():
		return []member{{Readouts: [][]float64{append(slices.Clone(c.Trend), 0)}, Share: 1}}
	case m.Name == "linear" && m.Kernel == "":
		return []member{{Readouts: p.regress(p.y), Share: 1}}
	case m.Name == "linear":
		return []member{{Preimage: p.fitPreimage(shapes[m.Kernel]), Share: 1}}
	case m.Name == "multi-kernel":
		return boost(completions, mus, 4, boostR2)
	case m.Name == "adaboost":
		return boost(completions, mus, 8, boostR2)
	case m.Name == "adaboost-rt":
		return boost(completions, mus, 8, boostRT())
	}
	members := make([]member, len(completions))
	for k, completion := range completions {
		members[k] = completion.freeze(mus[k])
		members[k].Share = 1
	}
	return members
}
