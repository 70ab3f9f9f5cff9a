package audit

const (
	// rate is γ/α. One miss then widens a 90% interval by about a tenth.
	rate = 0.25
	// In the longest gaps, an error lasts for many steps, so that one miss foretells more.
	longGapRate = 0.75

	// For a larger α, γ is as for this one. A larger γ would make the level swing with each outcome.
	largestAlpha = 0.1

	// The bounds on αₜ/α. Validation has too few errors to know a tail much thinner than the least.
	leastMisses, mostMisses = 0.05, 1.5
)

// Corrections keep the share of readings that intervals hold at the level asked for, by adaptive conformal inference
// (Gibbs and Candès, 2021). With α = 1 − level, intervals are made to miss a share αₜ, and after each step
//
//	αₜ₊₁ = αₜ + γ·(α − missed)
//
// where missed is the share of that step's trials whose intervals missed. For each age they hold αₜ/α − 1, so that the
// zero value changes nothing, and they outlast a change of level.
type Corrections [Ages]float64

// Level returns the level to make intervals for.
func (c *Corrections) Level(age Age, level float64) float64 { return level - c[age]*(1-level) }

// Learn takes the share of a step's intervals that missed their readings, which were made for c.Level(age, level).
func (c *Corrections) Learn(age Age, level, missed float64) {
	rate, most := rate, min(mostMisses, (1-level/2)/(1-level)) // a low level stays above 0
	if age == longest {
		// In a long gap each sensor drifts from its neighbours in its own way, which trials on others cannot rule out.
		rate, most = longGapRate, 1
	}
	alpha := 1 - level
	gamma := rate * min(alpha, largestAlpha)
	c[age] = min(max(1+c[age]+gamma*(alpha-missed)/alpha, leastMisses), most) - 1
}
