package imputer

import (
	"sync"

	"ekmcd/imputer/internal/fault"
	"ekmcd/imputer/internal/series"
)

// ScreenWith is like [Monitor.Screen], but takes the network's other quantities as evidence: a spike or a drift is
// no fault if a related quantity at the same site departs from the neighbours too. recent returns the steps before this
// one, of which 200 are used; its Others have this step as well. It is called at most once, and only if a reading
// is about to be suspect.
func (m *Monitor) ScreenWith(s *Survey, values []float64, step int64, recent func() History) (faults []Fault) {
	evidence := s.evidence(recent)
	if evidence == nil {
		return m.Screen(s, values)
	}
	for _, f := range m.states.Screen(s.screening(), values, step, evidence) {
		faults = append(faults, Fault(f))
	}
	return faults
}

// ScreenLateWith is like [Monitor.ScreenLate], with the evidence that [Monitor.ScreenWith] takes.
func (m *Monitor) ScreenLateWith(s *Survey, sensor int, value func(sensor int) float64, step int64, recent func() History) bool {
	evidence := s.evidence(recent)
	if evidence == nil {
		return m.ScreenLate(s, sensor, value)
	}
	return m.states.ScreenLate(s.screening(), sensor, value, step, evidence)
}

// evidence returns nil if there is no check that other quantities could add to.
func (s *Survey) evidence(recent func() History) *fault.Evidence {
	if s == nil || !s.network.Screen || s.network.Kind == Direction || len(s.network.Others) == 0 {
		return nil
	}
	return fault.NewEvidence(s.survey.Others, sync.OnceValue(func() series.History { return series.History(recent()) }))
}
