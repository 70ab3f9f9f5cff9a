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

// A rule is one way to estimate a site from its neighbours' values.
type rule struct {
	Variogram variogram
	Scale     scale // one for all sensors
	Median    bool  // whether the weights make a median rather than a mean
}

// combine returns the rule's estimate from its weights and the neighbours' z.
func (r *rule) combine(weights, z []float64, order []int) float64 {
	if !r.Median {
		return r.Scale.from(linalg.Dot(weights, z))
	}
	// The mean of the middle 40% of the weight, which unlike the median itself does not jump.
	var total, below float64
	for _, w := range weights {
		total += max(w, 0)
	}
	var middle mean
	for _, i := range order {
		above := below + max(weights[i], 0)/total
		if above > 0.3 {
			middle.add(z[i], max(min(above, 0.7)-max(below, 0.3), 0))
		}
		if below = above; below >= 0.7 {
			break
		}
	}
	return r.Scale.from(middle.value())
}

// kriging is how to estimate a site from its position alone: by the mean of a few rules.
type kriging struct {
	Rules  []rule      // the best first; intervals are made on its scale
	Floor  float64     // added to the scatter of the neighbours
	Errors errorSample // over that sum, when sensors are left out
}

// plainIDW serves until there is a survey.
var plainIDW = kriging{Rules: []rule{{Scale: scale{Deviation: 1}}}}

// weights returns those of each rule.
func (k *kriging) weights(at Position, sites []Position) [][]float64 {
	variograms := make([]variogram, len(k.Rules))
	for r := range k.Rules {
		variograms[r] = k.Rules[r].Variogram
	}
	return weightsOf(variograms, at, sites)
}

// estimate returns z at a site, and the scatter of its neighbours about that.
func (k *kriging) estimate(weights [][]float64, values []float64) (z, scatter float64) {
	var value, spread mean
	var order []int
	var last float64
	scaled := make([]float64, len(values))
	for r := len(k.Rules) - 1; r >= 0; r-- {
		rule, first := &k.Rules[r], r == len(k.Rules)-1
		if first || rule.Scale != k.Rules[r+1].Scale {
			for i, v := range values {
				scaled[i] = rule.Scale.to(v)
			}
		}
		if rule.Median && order == nil {
			order = descending(values)
		}
		if first || *rule != k.Rules[r+1] {
			last = rule.combine(weights[r], scaled, order)
		}
		value.add(last, 1)
	}
	z = k.Rules[0].Scale.to(value.value())
	for i, v := range scaled {
		spread.add(math.Abs(v-z), math.Abs(weights[0][i])+1/float64(len(values)))
	}
	return z, spread.value()
}

// spatialWeights returns the best rule's weights for a target's inputs.
func (s *Survey) spatialWeights(target int, inputs []int) []float64 {
	return s.s.Kriging.Rules[0].Variogram.weights(s.network.Sites[target], pick(s.network.Sites, inputs))
}

// fitKriging tries rules on sensors that are left out in turn. With few sensors the best rule may
// be so by luck, so it keeps several, each as often as its error makes it likely to be the best.
func fitKriging(trials []leftOut) kriging {
	const kept = 8
	if len(trials) == 0 {
		return plainIDW
	}
	rules, losses := tryRules(trials)
	best := floats.MinIdx(losses)
	odds := make([]float64, len(rules))
	for r, loss := range losses {
		odds[r] = math.Exp(-20 * math.Sqrt(float64(len(trials))) * (loss - losses[best]) / (losses[best] + 1e-30))
		if rules[r].Variogram.Range == 0 {
			odds[r] *= 6 // there are many variograms
		}
	}
	sumToOne(odds)
	k, sum := kriging{Rules: []rule{rules[best]}}, 0.0
	for r, share := range odds {
		for sum += share * (kept - 1); float64(len(k.Rules)) < sum+0.5; {
			k.Rules = append(k.Rules, rules[r])
		}
	}
	return k.calibrated(trials)
}

// fitIDW gives inverse-distance weighting its intervals. It returns nil without trials.
func fitIDW(trials []leftOut) *kriging {
	if len(trials) == 0 {
		return nil
	}
	var values []float64
	for _, t := range trials {
		for _, row := range t.rows {
			values = append(values, row[0])
		}
	}
	k := kriging{Rules: []rule{{Scale: newScale(values, 0)}}}.calibrated(trials)
	return &k
}

// calibrated returns k with the errors that it makes on the trials.
func (k kriging) calibrated(trials []leftOut) kriging {
	var errors, scatters []float64
	for _, t := range trials {
		weights := k.weights(t.at, t.sites)
		for _, row := range spaced(t.rows, 50) {
			z, scatter := k.estimate(weights, row[1:])
			errors, scatters = append(errors, k.Rules[0].Scale.to(row[0])-z), append(scatters, scatter)
		}
	}
	c := calibrate(errors, scatters)
	k.Floor, k.Errors = c.Floor, c.Errors
	return k
}

// tryRules returns the rules to choose from, with their absolute errors.
func tryRules(trials []leftOut) (rules []rule, losses []float64) {
	var values, reaches []float64
	for _, t := range trials {
		reaches = append(reaches, t.at.Distance(t.sites[len(t.sites)-1]))
		for _, row := range t.rows {
			values = append(values, row[0])
		}
	}
	variograms, reach := []variogram{{}}, median(reaches)+1e-3
	for _, r := range []float64{0.06, 0.2, 0.7, 3} {
		for _, nugget := range []float64{0.003, 0.03, 0.2, 0.7, 2.5} {
			variograms = append(variograms, variogram{r * reach, nugget})
		}
	}
	plain := newScale(values, 0)
	kinds := []rule{{Scale: plain}, {Scale: plain, Median: true}}
	for roots := 1; roots <= maxRoots && slices.Min(values) >= 0; roots++ {
		kinds = append(kinds, rule{Scale: newScale(values, roots)})
	}
	for _, kind := range kinds {
		for _, kind.Variogram = range variograms {
			rules = append(rules, kind)
		}
	}

	losses = make([]float64, len(rules))
	for _, t := range trials {
		weights := weightsOf(variograms, t.at, t.sites)
		z := make([]float64, len(t.sites))
		for _, row := range t.rows {
			order := descending(row[1:])
			for k, kind := range kinds {
				for i, v := range row[1:] {
					z[i] = kind.Scale.to(v)
				}
				for v, w := range weights {
					losses[k*len(weights)+v] += math.Abs(kind.combine(w, z, order) - row[0])
				}
			}
		}
	}
	return rules, losses
}
