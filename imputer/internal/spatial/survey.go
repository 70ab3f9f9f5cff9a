// Package spatial estimates a sensor from the others at the same step, without a model of its own.
//
// A [Survey] holds what was learnt about the whole network. A [Field] applies it to the recent steps,
// through a list of [Estimator]s, such as [Kriging].
package spatial

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"ekmcd/imputer/internal/fault"
	"ekmcd/imputer/internal/series"
	"ekmcd/internal/space"
	"ekmcd/internal/stats"
)

// Neighbours is how many of the nearest sensors plain kriging and IDW use. Those beyond get little weight.
const Neighbours = 12

// A Network is what must be known besides the readings.
type Network struct {
	Sites []space.Point
	Roads []RoadPosition // of each site, if the method needs them
	Step  time.Duration
	Lag   int // L

	Kind       series.Kind
	Attributes [][]float64   // of each site; NaN where unknown. It may be nil
	Others     []series.Kind // of the other quantities
}

// A RoadPosition is like the public imputer.RoadPosition.
type RoadPosition struct {
	Road  string
	Along float64
}

// Learnt is what a history says about a network as a whole.
type Learnt struct {
	fault.Screening
	Kriging Kriging
	IDW     Kriging        // calibrated only for the methods that use it
	Drift   *DriftKriging  // nil unless attributes help, or some sensors are noisy
	Shared  *SharedKriging // nil unless some sensors are virtual, and it passed its validation
	Gains   []float64      // of an amount, as from [Survey.FitGains]
	Fitted  Fitted         // nil unless the method has something of its own, and the history allows it
}

// Fitted is what one method has learnt for the whole network.
type Fitted interface {
	// Estimator returns one that serves a single field, and so may keep what it works out.
	Estimator() Estimator
}

// A Survey is what was learnt, for use in a network that may since have gained sensors or changed its lag.
// Once made, it does not change, and is safe for concurrent use.
type Survey struct {
	Learnt
	Network
	Index *space.Index // of the sensors that have a history

	// These save a field work, and change no result.
	allSites func() *space.Index
	weights  []atomic.Pointer[[2]cachedWeights] // by sensor
}

// NewSurvey returns a survey that holds what was learnt.
func NewSurvey(n Network, l Learnt) *Survey {
	s := &Survey{Learnt: l, Network: n, weights: make([]atomic.Pointer[[2]cachedWeights], len(n.Sites))}
	if n.IsAmount() {
		s.SetAmount()
	}
	s.Index = space.NewIndex(n.Sites, func(sensor int) bool { return l.Profile(sensor).Readings > 0 })
	s.allSites = sync.OnceValue(func() *space.Index {
		if s.Index.Covers(n.Sites) {
			return s.Index
		}
		return space.NewIndex(n.Sites, func(int) bool { return true })
	})
	return s
}

// WithHistory returns the sensors that have a value to trust.
func (s *Survey) WithHistory() []int {
	return slices.DeleteFunc(stats.UpTo(len(s.Profiles)), func(sensor int) bool { return s.Labelled(sensor) == 0 })
}

// ByPosition returns the estimators that need none of a sensor's own readings, the best first.
func (s *Survey) ByPosition() []Estimator {
	switch {
	case s.Drift != nil:
		return []Estimator{s.Drift, &s.Kriging}
	case s.Shared != nil:
		return []Estimator{s.Shared, &s.Kriging}
	}
	return []Estimator{&s.Kriging}
}

// Weights returns those of the drift if there are attributes, or else of the best kriging rule, for a target's inputs.
func (s *Survey) Weights(target int, inputs []int) []float64 {
	if s.Drift != nil && len(s.Attributes) > 0 && len(inputs) > len(s.Drift.Drift.Effects) {
		return s.Drift.solve(s.Network, target, inputs).Weights
	}
	return s.Kriging.Rules[0].Variogram.Weights(s.Sites[target], stats.Pick(s.Sites, inputs))
}
