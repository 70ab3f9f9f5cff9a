package imputer

import (
	"math"
	"slices"
)

// validate chooses the members' weights, the memory, the blend and the intervals on the late rows,
// which the core has not seen.
func (m *model) validate(method Method, p panel, blind *scene, rows, late []int) {
	c := m.Core
	used := rows[max(len(rows)-max(len(late), 600), 0):] // fewer residuals would make a poor memory
	estimates, y := c.estimates(c.design(blind, used)), c.targets(p, used)
	cost := make([]float64, len(y))
	for i := len(used) - len(late); i < len(used); i++ {
		cost[i] = c.Scales[0].slope(y[i])
	}
	if m.Mix = c.shares(); method.full() {
		m.Mix = mix(estimates, y, cost, m.Mix)
	}

	residuals := slices.Repeat([]float64{math.NaN()}, used[len(used)-1]-used[0]+1)
	for i, t := range used {
		r := y[i]
		for k, w := range m.Mix {
			r -= w * estimates[k][i]
		}
		residuals[t-used[0]] = r
		m.Error += cost[i] * math.Abs(r) / float64(len(late))
	}
	m.Memory = fitMemory(residuals, c.Period)

	for h := range method.Horizon + 1 {
		count := trialCount
		if len(method.Levels) > 0 { // few trials fall near any one bound
			count *= 3
		}
		trials, b := m.rehearse(p, late, count, h), blend{0, 0, 0}
		if method.full() {
			b = fitBlend(trials)
		}
		if m.Leads = append(m.Leads, lead{b, fitSpread(trials, b)}); h == 0 {
			m.Audit, m.Grading = newAudit(trials, b), m.fitGrading(method, p, trials)
		}
	}
}
