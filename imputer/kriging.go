package imputer

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"ekmcd/internal/linalg"
)

const spatialNeighbours = 12

// IDW returns the mean of the values at the 12 nearest sites, weighted by inverse squared distance.
// It skips values that are NaN, and returns NaN if all are.
func IDW(at Position, sites []Position, values []float64) float64 {
	closeness := make([]float64, len(sites))
	for i, site := range sites {
		closeness[i] = -at.Distance(site)
	}
	near := slices.DeleteFunc(descending(closeness), func(i int) bool { return !known(values[i]) })
	if near = near[:min(len(near), spatialNeighbours)]; len(near) == 0 {
		return math.NaN()
	}
	return floats.Dot(variogram{}.weights(at, pick(sites, near)), pick(values, near))
}

// A variogram is the covariance exp(−distance/Range), plus Nugget for a site with itself.
// The zero variogram stands for inverse-distance weighting.
type variogram struct{ Range, Nugget float64 }

// weights returns those of ordinary kriging, which sum to 1.
func (v variogram) weights(at Position, sites []Position) []float64 {
	w := make([]float64, len(sites))
	if v.Range == 0 {
		for i, site := range sites {
			w[i] = math.Pow(max(at.Distance(site), 1), -2)
		}
		sumToOne(w)
		return w
	}
	l := linalg.Lower(len(sites), func(i, j int) float64 { return math.Exp(-sites[i].Distance(sites[j]) / v.Range) })
	l.Factor(v.Nugget)
	for i, site := range sites {
		w[i] = math.Exp(-at.Distance(site) / v.Range)
	}
	ones := slices.Repeat([]float64{1}, len(sites))
	l.Solve(w)
	l.Solve(ones)
	floats.AddScaled(w, (1-floats.Sum(w))/floats.Sum(ones), ones)
	return w
}

// kriging is how to estimate a site from its position alone.
type kriging struct {
	Variogram variogram
	Scale     scale       // one for all sensors
	Floor     float64     // added to the scatter of the neighbours
	Errors    errorSample // over that sum, when sensors are left out
	Drift     float64     // the variance of a sensor's z over time
}

// estimate returns z at a site from its neighbours' z, and their scatter about it.
func krige(weights, z []float64) (centre, scatter float64) {
	centre = floats.Dot(weights, z)
	var s mean
	for i, v := range z {
		s.add(math.Abs(v-centre), math.Abs(weights[i])+1/float64(len(z)))
	}
	return centre, s.or(0)
}

func (s *Survey) spatialWeights(target int, inputs []int) []float64 {
	return s.s.Kriging.Variogram.weights(s.network.Sites[target], pick(s.network.Sites, inputs))
}

// fitKriging chooses the variogram and the scale that best estimate sensors that are left out.
func (s *Survey) fitKriging(from screened) kriging {
	var sensors []int
	for sensor, d := range s.s.Sensors {
		if d.Labelled > 0 {
			sensors = append(sensors, sensor)
		}
	}
	steps := spaced(from.Steps, 211) // a prime, so as not to fall in step with a cycle
	var panels []panel
	var all, reaches []float64
	for _, sensor := range spaced(sensors, 200) {
		if near := s.index.Nearest(sensor, spatialNeighbours); len(near) > 0 {
			p := from.panel(append([]int{sensor}, near...), steps)
			panels, all = append(panels, p), append(all, p.column(0)...)
			reaches = append(reaches, s.network.Sites[sensor].Distance(s.network.Sites[near[len(near)-1]]))
		}
	}
	variograms := []variogram{{}}
	for _, r := range []float64{0.05, 0.15, 0.5, 1.5, 5} {
		for _, nugget := range []float64{0.001, 0.01, 0.1, 0.3, 1, 3} {
			variograms = append(variograms, variogram{r*median(reaches) + 1e-3, nugget})
		}
	}
	best, bestLoss := kriging{}, math.Inf(1)
	for roots := range 3 {
		if roots > 0 && slices.ContainsFunc(all, func(v float64) bool { return v < 0 }) {
			break
		}
		sc := newScale(all, roots)
		losses := make([]float64, len(variograms))
		for _, p := range panels {
			z := leftOut(p, sc)
			for v, vg := range variograms {
				w := vg.weights(s.network.Sites[p.Sensors[0]], pick(s.network.Sites, p.Sensors[1:]))
				for _, row := range z {
					losses[v] += math.Abs(sc.from(linalg.Dot(w, row[1:])) - sc.from(row[0]))
				}
			}
		}
		if v := floats.MinIdx(losses); losses[v] < bestLoss {
			best, bestLoss = kriging{Variogram: variograms[v], Scale: sc}, losses[v]
		}
	}
	var errors, scatters []float64
	for _, p := range panels {
		w := best.Variogram.weights(s.network.Sites[p.Sensors[0]], pick(s.network.Sites, p.Sensors[1:]))
		for _, row := range leftOut(p, best.Scale) {
			centre, scatter := krige(w, row[1:])
			errors, scatters = append(errors, row[0]-centre), append(scatters, scatter)
		}
	}
	best.Floor = 0.3*median(scatters) + 1e-6
	for i := range errors {
		errors[i] /= scatters[i] + best.Floor
	}
	best.Errors = newErrorSample(errors)
	return best
}

// leftOut returns as z the rows of p that have the target and a neighbour. A dark neighbour is
// given its usual difference from the mean of those that are not.
func leftOut(p panel, sc scale) [][]float64 {
	z := p.standardise(slices.Repeat([]scale{sc}, len(p.Sensors)))
	var rows [][]float64
	var means []float64
	offsets := make([]mean, len(p.Sensors))
	for _, t := range p.labelledRows() {
		row := z.RawRowView(t)
		var m mean
		for _, v := range row[1:] {
			if known(v) {
				m.add(v, 1)
			}
		}
		if m.weight == 0 {
			continue
		}
		rows, means = append(rows, row), append(means, m.or(0))
		for j, v := range row {
			if known(v) {
				offsets[j].add(v-m.or(0), 1)
			}
		}
	}
	for t, row := range rows {
		for j, v := range row {
			if !known(v) {
				row[j] = means[t] + offsets[j].or(0)
			}
		}
	}
	return rows
}
