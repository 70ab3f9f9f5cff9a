// Package ekmc fits and runs the model of one sensor, its target. What differs between methods is in a [Plan].
//
// To fit (fit.go), it chooses the inputs, gathers a training set, and fits a [Core] twice: on the earlier
// steps, to validate on the later ones (validate.go), and on them all. To estimate (estimate.go), it fills
// the inputs' gaps, runs the ensemble, corrects it by the target's own nearest readings, and adds an interval.
package ekmc

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"ekmcd/imputer/internal/member"
	"ekmcd/imputer/internal/regress"
	"ekmcd/imputer/internal/series"
	"ekmcd/imputer/internal/spatial"
	"ekmcd/internal/stats"
)

const (
	// MinSteps is how many labelled steps a model needs, unless its plan says otherwise: two days of hours.
	MinSteps = 48
	// Candidates is from how many of the nearest sensors the inputs are chosen. It bounds the cost in a large network.
	Candidates = 200
	// SelectionSteps is on how many steps they are chosen, which is plenty for a correlation.
	SelectionSteps = 1500
)

// inputQuota gives 20 inputs. The cost of a fit grows with their square.
var inputQuota = regress.Quota{Nearest: 8, Total: 20}

// Options are what a user chooses. The public imputer.Method documents them.
type Options struct {
	Name, Kernel  string
	Rank, Horizon int
	Alone         bool
	Levels        []float64
	PriorOnly     bool
}

// A Request says which model to fit.
type Request struct {
	Target    int
	Absent    []bool // by sensor: not to be relied on as an input
	Dark      []bool // by sensor, or nil: not reporting just now
	Incumbent *Model // the one in service, if any
}

// A Selection is the sensors that have a part in a model.
type Selection struct {
	Sensors []int // the target, then its inputs
	Skipped []int // absent ones that would have been inputs
	Joint   []int // those that are completed in one Y with the target
}

// A Plan says how a method fits one model. [NewPlan] gives the defaults, which a method then changes.
type Plan struct {
	Options
	MinSteps           int // labelled ones
	ValidationQuarters int // of the labelled steps, the latest

	Select     func(s *spatial.Survey, r Request, from series.Source, labelled []int64) Selection
	ExtraSteps func(from series.Source) []int64 // unlabelled ones to train on too; may be nil
	Scales     func(p series.Panel, spatialWeights []float64) []series.Scale
	// FitTrend calls [Core.SetTrend] or [Core.SetBorrowed], and may change the problem's weights. design returns x for at most so many steps, labelled or not.
	FitTrend func(c *Core, p *member.Problem, design func(steps int) *mat.Dense)
	Members  []member.Learner
	// Blend says that validation weighs the members, and blends in the autoregression. Such a model needs no input.
	Blend bool
	// Others says that a model gets a second form, with the network's other quantities among its inputs.
	Others bool
}

// NewPlan returns the plan of a model with these members.
func NewPlan(o Options, members ...member.Learner) *Plan {
	return &Plan{
		Options: o, Members: members, MinSteps: MinSteps, ValidationQuarters: 1, Others: true,
		Select:   SelectBy(inputQuota),
		Scales:   func(p series.Panel, _ []float64) []series.Scale { return p.Scales(regress.ChooseRoots(p)) },
		FitTrend: func(c *Core, p *member.Problem, _ func(int) *mat.Dense) { c.RegressTrend(p, nil) },
	}
}

// SelectBy returns a plan's Select that fills a quota with sensors that are not absent.
func SelectBy(quota regress.Quota) func(*spatial.Survey, Request, series.Source, []int64) Selection {
	return func(s *spatial.Survey, r Request, from series.Source, labelled []int64) Selection {
		near := append([]int{r.Target}, s.Index.Nearest(r.Target, Candidates)...)
		sample := from.Panel(near, stats.Spaced(labelled, SelectionSteps))
		absent := func(sensor int) bool { return sensor != r.Target && r.Absent[sensor] }
		inputs := quota.Choose(sample)
		skipped := slices.DeleteFunc(slices.Clone(inputs), func(sensor int) bool { return !absent(sensor) })
		if len(skipped) > 0 {
			inputs = quota.Choose(sample.Panel(slices.DeleteFunc(slices.Clone(near), absent), sample.Steps))
		}
		return Selection{Sensors: append([]int{r.Target}, inputs...), Skipped: skipped}
	}
}
