package method

import (
	"ekmcd/imputer/internal/ekmc"
	"ekmcd/imputer/internal/member"
	"ekmcd/imputer/internal/spatial"
)

// kmcMethod is one kernelised matrix completion.
type kmcMethod struct{ withFallback }

func (kmcMethod) Plan(_ *spatial.Survey, o ekmc.Options, _, _ int) *ekmc.Plan {
	return ekmc.NewPlan(o, func(p *member.Problem) member.Draft { return p.Complete(p.Plain(o.Kernel)) })
}
