package engine

import (
	"ekmcd/internal/sensor"
	"ekmcd/window"
)

// Rule returns which values the network's readings may have. Whoever decodes or reads them applies it.
func (s Settings) Rule() sensor.Rule { return sensor.Rule{Kind: s.Kind, Valid: s.Valid} }

// AllowsStored reports whether the value of a whole step, as storage has it, may be used. It may have
// been stored before the rule was set. A sum of valid readings can lie outside their range.
func (s *Settings) AllowsStored(r sensor.Reading) bool {
	rule, aggregate := s.Rule(), s.Aggregate
	for _, used := range s.Uses {
		if used.Name == r.Quantity {
			rule, aggregate = sensor.Rule{Kind: used.Kind, Valid: used.Valid}, used.Aggregate
		}
	}
	if aggregate == window.Sum {
		rule.Valid = sensor.Range{}
	}
	return rule.Check(r.Value) == ""
}
