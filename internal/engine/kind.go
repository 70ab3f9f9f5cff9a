package engine

import (
	"math"

	"ekmcd/imputer"
	"ekmcd/internal/angle"
	"ekmcd/window"
)

// Aggregates returns those that make sense for a kind, its default first.
func Aggregates(kind imputer.Kind) []window.Aggregate {
	return map[imputer.Kind][]window.Aggregate{
		imputer.Continuous: {window.Mean, window.Sum, window.Min, window.Max, window.Last},
		imputer.Amount:     {window.Sum, window.Mean, window.Min, window.Max, window.Last},
		imputer.Counter:    {window.Last},
		imputer.Direction:  {window.CircularMean, window.Last},
	}[kind]
}

// SetKind sets the kind, and the aggregate to that kind's default.
func (s *Settings) SetKind(kind imputer.Kind) { s.Kind, s.Aggregate = kind, Aggregates(kind)[0] }

// CheckKind returns the settings that mean nothing for the kind. A problem's key is "min", "max" or "levels".
func (s Settings) CheckKind() (problems []imputer.Problem) {
	cause := map[imputer.Kind]string{
		imputer.Counter:   "does not apply to a counter, whose estimates are bounded by its readings",
		imputer.Direction: "does not apply to a direction, since a circle has no least and greatest value",
	}[s.Kind]
	refuse := func(key string, given bool) {
		if given && cause != "" {
			problems = append(problems, imputer.Problem{Key: key, Cause: cause})
		}
	}
	refuse("min", s.Min > 0) // a bound that no estimate can pass is harmless
	refuse("max", !math.IsInf(s.Max, 1) && (s.Kind != imputer.Direction || s.Max < angle.Circle))
	refuse("levels", len(s.Method.Levels) > 0)
	return problems
}
