package ekmc

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"ekmcd/imputer/internal/calibrate"
	"ekmcd/imputer/internal/regress"
	"ekmcd/imputer/internal/series"
)

const (
	minResiduals = 600 // fewer would give a poor autocorrelation, so steps from training make up the number
	trialCount   = 320 // simulated gaps: 40 of each eighth below
	levelTrials  = 3   // times as many with levels, since few trials fall near any one bound
	movePenalty  = 8   // on moving the members' weights, over √steps: few steps would choose them by luck
)

// weightSteps are the changes that are tried on each member's weight, from coarse to fine.
var weightSteps = []float64{0.4, 0.2, 0.2, 0.1, 0.05}

// validate chooses the members' weights, the autocorrelation, the blend and the intervals on the
// validation rows, which are the last of the labelled rows, and which the core has not seen.
func (m *Model) validate(plan *Plan, p series.Panel, filled *filledPanel, rows, validation []int) {
	c := m.Core
	rows = rows[max(len(rows)-max(len(validation), minResiduals), 0):]
	estimates, y := c.estimates(c.design(filled, rows)), c.targets(p, rows)
	cost := make([]float64, len(y))
	for i := len(rows) - len(validation); i < len(rows); i++ {
		cost[i] = c.Scales[0].Slope(y[i])
	}
	doubt := regress.NewDoubt(y, c.Scales[0].To(0))
	m.Weights = c.shares()
	if plan.Blend && m.Amount {
		m.Weights = weighMeans(estimates, y, len(validation), doubt)
	} else if plan.Blend {
		m.Weights = weighMembers(estimates, y, cost, m.Weights)
	}

	residuals := slices.Repeat([]float64{math.NaN()}, rows[len(rows)-1]-rows[0]+1)
	for i, t := range rows {
		r := residual(estimates, m.Weights, y, i)
		residuals[t-rows[0]] = r
		m.Error += cost[i] * math.Abs(r) / float64(len(validation))
	}
	m.Autocorrelation = calibrate.FitAutocorrelation(residuals, c.Period)

	if m.Amount {
		validation = wetRows(p, validation)
	}
	count := trialCount
	if len(plan.Levels) > 0 {
		count *= levelTrials
	}
	for h := range plan.Horizon + 1 {
		trials, blend := m.simulateGaps(p, validation, count, h), calibrate.NoBlend
		if plan.Blend {
			blend = calibrate.FitBlend(trials)
		}
		if m.Amount {
			blend = trustedBlend(blend, trials, doubt)
		}
		m.Calibrations = append(m.Calibrations, Calibration{blend, calibrate.FitErrorModel(trials, blend)})
		if h == 0 {
			m.Coverage, m.Levels = calibrate.NewCoverageTest(trials, blend), m.fitLevels(plan.Options, p, trials)
		}
	}
}

// residual returns y[i] less the members' weighted estimates of it.
func residual(estimates [][]float64, weights, y []float64, i int) float64 {
	r := y[i]
	for k, w := range weights {
		r -= w * estimates[k][i]
	}
	return r
}

// weighMembers returns weights, summing to 1, that lower the absolute error of the members'
// estimates of y. They start from prior, and move from it only as far as the evidence goes.
func weighMembers(estimates [][]float64, y, cost, prior []float64) []float64 {
	loss := func(weights []float64) (sum float64) {
		for i := range y {
			sum += cost[i] * math.Abs(residual(estimates, weights, y, i))
		}
		moved := floats.Distance(weights, prior, 2)
		return sum * (1 + movePenalty*moved*moved/math.Sqrt(float64(len(y))))
	}
	best, least := prior, loss(prior)
	for _, step := range weightSteps {
		for k := range best {
			for _, change := range []float64{step, -step} {
				tried := slices.Clone(best)
				tried[k] = max(tried[k]+change, 0)
				floats.Scale(1/floats.Sum(tried), tried)
				if l := loss(tried); l < least {
					best, least = tried, l
				}
			}
		}
	}
	return best
}

// A gap is the rows strictly between t−before and t+after. Rows beyond t+sight have not happened yet.
type gap struct {
	before, after, sight int
	blackout             bool // whether the inputs are dark too
}

// randomGap returns the i-th of a mix of the gaps that a model meets. Lengths are drawn below a
// random power of two, so that short gaps are the most common.
func randomGap(rng *rand.Rand, i, lag int) gap {
	switch i % 8 {
	case 0, 1, 2: // an outage
		return gap{series.Reach, series.Reach, lag, false}
	case 3, 4: // a long gap, live
		return gap{1 + rng.IntN(1<<(1+rng.IntN(5))), series.Reach, lag, false}
	case 5: // a dropped reading
		return gap{1, 1, lag, false}
	case 6: // a gap, settled
		before, after := 1+rng.IntN(1<<rng.IntN(5)), 1+rng.IntN(1<<rng.IntN(5))
		return gap{before, after, after + margin(lag), false}
	}
	return gap{1 + rng.IntN(1<<rng.IntN(4)), 1 + rng.IntN(2*lag+2), lag, true}
}

// simulateGaps cuts gaps around the given rows of p, and estimates them as it would in service when that is h steps early.
func (m *Model) simulateGaps(p series.Panel, rows []int, count, h int) []calibrate.Trial {
	rng, lag, scale := rand.New(rand.NewPCG(1, 1)), m.Core.Lag, &m.Core.Scales[0]
	trials := make([]calibrate.Trial, count)
	for i := range trials {
		t := rows[(i*len(rows)+rng.IntN(len(rows)))/len(trials)] // spread out, but not in step with a cycle
		g, back := randomGap(rng, i, lag), series.Reach/2
		if h > 0 {
			g.sight = lag - h
		}
		if g.before == series.Reach {
			back = margin(lag) + warmUpSteps
		}
		from, to := max(t-max(back, lag+h), 0), min(t+g.sight+lag+1, len(p.Steps))
		cut := p.Slice(from, to).Clone()
		for r := from; r < to; r++ {
			switch inGap := r > t-g.before && r < t+g.after; {
			case r > t+g.sight, inGap && g.blackout:
				series.Erase(cut.Row(r - from))
			case inGap:
				series.Erase(cut.Row(r - from)[:1])
			}
		}
		truth := scale.To(p.Target(t))
		trials[i] = calibrate.Trial{Evidence: m.evidence(cut, t-from, t-from, h)[0], Truth: truth, Cost: scale.Slope(truth), Row: t, Seen: cut.Row(t - from)}
	}
	return trials
}
