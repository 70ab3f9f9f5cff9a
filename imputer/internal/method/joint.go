package method

import (
	"slices"

	"ekmcd/imputer/internal/ekmc"
	"ekmcd/imputer/internal/series"
	"ekmcd/imputer/internal/spatial"
	"ekmcd/internal/stats"
)

const (
	maxJoint       = 32 // bounds both the sensors in one Y and their inputs, since the cost is cubic in them
	overlapDivisor = 5  // a sensor must have reported at a fifth of the target's steps, as any input must
)

// joint completes the target in one Y with the other sensors that are dark.
type joint struct{ withFallback }

func (joint) Plan(s *spatial.Survey, o ekmc.Options, target, labelled int) *ekmc.Plan {
	plan := kmcMethod{}.Plan(s, o, target, labelled)
	selectAlone := plan.Select
	plan.Select = func(s *spatial.Survey, r ekmc.Request, from series.Source, labelled []int64) ekmc.Selection {
		if others, inputs := selectJoint(s, r, from, stats.Spaced(labelled, ekmc.SelectionSteps)); len(inputs) > 0 {
			return ekmc.Selection{Sensors: append([]int{r.Target}, inputs...), Joint: others}
		}
		return selectAlone(s, r, from, labelled) // in a blackout, it is a single completion
	}
	return plan
}

// selectJoint returns the sensors that are dark or absent like the target and have a history, and inputs
// for them all: in turn, each one's nearest reporting sensor that is not yet taken.
func selectJoint(s *spatial.Survey, r ekmc.Request, from series.Source, steps []int64) (others, inputs []int) {
	dark := func(sensor int) bool {
		return sensor == r.Target || r.Absent[sensor] || r.Dark != nil && r.Dark[sensor]
	}
	overlaps := func(sensor int) bool {
		return overlapDivisor*len(from.Panel([]int{sensor}, steps).LabelledRows()) >= len(steps)
	}
	for _, sensor := range s.Index.Nearest(r.Target, ekmc.Candidates) {
		if dark(sensor) && s.Labelled(sensor) >= ekmc.MinSteps && overlaps(sensor) && len(others) < maxJoint-1 {
			others = append(others, sensor)
		}
	}
	var queues [][]int
	for _, sensor := range slices.Sorted(slices.Values(append([]int{r.Target}, others...))) {
		queues = append(queues, slices.DeleteFunc(s.Index.Nearest(sensor, ekmc.Candidates), dark))
	}
	for turn := range maxJoint {
		for _, queue := range queues {
			if turn < len(queue) && len(inputs) < maxJoint && !slices.Contains(inputs, queue[turn]) && overlaps(queue[turn]) {
				inputs = append(inputs, queue[turn])
			}
		}
	}
	return others, inputs
}
