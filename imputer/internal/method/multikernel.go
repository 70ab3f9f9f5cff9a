package method

import (
	"ekmcd/imputer/internal/ekmc"
	"ekmcd/imputer/internal/member"
	"ekmcd/imputer/internal/spatial"
)

const multiKernelRounds = 4 // each costs three completions

// multiKernel boosts completions with three kernels together, and so learns the weight of each.
type multiKernel struct{ withFallback }

func (multiKernel) Plan(_ *spatial.Survey, o ekmc.Options, _, _ int) *ekmc.Plan {
	return ekmc.NewPlan(o, func(p *member.Problem) member.Draft {
		b := member.Boosted{Rounds: multiKernelRounds, Booster: boostR2}
		for _, name := range []string{"periodic", "laplacian", "polynomial"} {
			b.Completions = append(b.Completions, p.Complete(p.Plain(name)))
		}
		return b
	})
}
