package method

import "ekmcd/imputer/internal/spatial"

// krigingMethod estimates every sensor as the default method does one that has no history.
type krigingMethod struct{ learnsNothing }

func (krigingMethod) Estimators(s *spatial.Survey) []spatial.Estimator {
	return s.ByPosition()
}
