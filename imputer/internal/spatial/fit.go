package spatial

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"ekmcd/imputer/internal/calibrate"
	"ekmcd/imputer/internal/series"
	"ekmcd/internal/kriging"
	"ekmcd/internal/stats"
)

const (
	keptRules        = 8  // the best, and others by their odds; more would slow every estimate
	oddsSharpness    = 20 // how fast a rule's odds fall with its relative error, times √sensors
	idwOdds          = 6  // makes up for the many variograms, which together would outnumber IDW
	calibrationSteps = 50 // of each sensor: enough for the quantiles, over all the sensors
)

// The variograms that are tried, from nearly exact to mostly noise. A range is over the distance to the farthest neighbour.
var (
	ranges  = []float64{0.06, 0.2, 0.7, 3}
	nuggets = []float64{0.003, 0.03, 0.2, 0.7, 2.5}
)

// FitKriging tries rules on sensors that are left out in turn. With few sensors the best rule may
// be best by luck, so it keeps several, each as often as its error makes it likely to be the best.
func (s *Survey) FitKriging(h series.Screened) Kriging {
	trials := s.leaveOut(h)
	if len(trials) == 0 {
		return PlainIDW
	}
	rules, losses := s.tryRules(trials)
	best := floats.MinIdx(losses)
	odds := make([]float64, len(rules))
	for r, loss := range losses {
		odds[r] = math.Exp(-oddsSharpness * math.Sqrt(float64(len(trials))) * (loss - losses[best]) / (losses[best] + 1e-30))
		if rules[r].Variogram.Range == 0 {
			odds[r] *= idwOdds
		}
	}
	stats.SumToOne(odds)
	k, sum := Kriging{Method: "kriging", Rules: []Rule{rules[best]}}, 0.0
	for r, share := range odds {
		sum += share * (keptRules - 1)
		for float64(len(k.Rules)) < sum+0.5 {
			k.Rules = append(k.Rules, rules[r])
		}
	}
	return k.calibrated(s.Network, trials)
}

// FitIDW gives inverse-distance weighting its intervals.
func (s *Survey) FitIDW(h series.Screened) Kriging {
	trials := s.leaveOut(h)
	if len(trials) == 0 {
		return PlainIDW
	}
	return Kriging{Method: "idw", Rules: []Rule{{Scale: series.NewScale(targetValues(trials), 0)}}}.calibrated(s.Network, trials)
}

// calibrated returns k with the errors that it makes on the trials.
func (k Kriging) calibrated(n Network, trials []leftOut) Kriging {
	var errors, scatters []float64
	for _, t := range trials {
		weights := k.weights(t.at, t.sites)
		for _, row := range stats.Spaced(n.telling(t.rows), calibrationSteps) {
			z, scatter := k.combine(weights, row[1:])
			errors, scatters = append(errors, k.Rules[0].Scale.To(row[0])-z), append(scatters, scatter)
		}
	}
	if len(errors) == 0 { // as in a history without rain
		return PlainIDW
	}
	k.ByScatter = calibrate.FitScatter(errors, scatters)
	return k
}

// tryRules returns the rules to choose from, with their losses. An amount has only those that give a mean.
func (n Network) tryRules(trials []leftOut) (rules []Rule, losses []float64) {
	var farthest []float64
	for _, t := range trials {
		farthest = append(farthest, t.at.Distance(t.sites[len(t.sites)-1]))
	}
	variograms, distance := []kriging.Variogram{{}}, stats.Median(farthest)+1e-3
	for _, r := range ranges {
		for _, nugget := range nuggets {
			variograms = append(variograms, kriging.Variogram{Range: r * distance, Nugget: nugget})
		}
	}
	values := targetValues(trials)
	plain := series.NewScale(values, 0)
	kinds := []Rule{{Scale: plain}, {Scale: plain, Trimmed: true}}
	for roots := 1; roots <= series.MaxRoots && slices.Min(values) >= 0; roots++ {
		kinds = append(kinds, Rule{Scale: series.NewScale(values, roots)})
	}
	if n.IsAmount() {
		kinds = kinds[:1]
	}
	for _, kind := range kinds {
		for _, kind.Variogram = range variograms {
			rules = append(rules, kind)
		}
	}

	losses = make([]float64, len(rules))
	for _, t := range trials {
		weights := kriging.WeightsOf(variograms, t.at, t.sites)
		z := make([]float64, len(t.sites))
		for _, row := range t.rows {
			order := stats.Descending(row[1:])
			for k, kind := range kinds {
				for i, v := range row[1:] {
					z[i] = kind.Scale.To(v)
				}
				for v, w := range weights {
					losses[k*len(weights)+v] += n.loss(kind.combine(w, z, order) - row[0])
				}
			}
		}
	}
	return rules, losses
}
