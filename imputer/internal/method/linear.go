package method

import (
	"ekmcd/imputer/internal/ekmc"
	"ekmcd/imputer/internal/member"
	"ekmcd/imputer/internal/spatial"
)

// linear is a ridge regression on the window or, with a kernel, one in the feature space of the target.
type linear struct{ withFallback }

func (linear) Plan(_ *spatial.Survey, o ekmc.Options, _, _ int) *ekmc.Plan {
	if o.Kernel == "" {
		return ekmc.NewPlan(o, member.Regression)
	}
	return ekmc.NewPlan(o, func(p *member.Problem) member.Draft { return p.FitPreimage(member.KernelNamed(o.Kernel).Shape) })
}
