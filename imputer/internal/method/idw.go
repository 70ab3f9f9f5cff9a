package method

import (
	"ekmcd/imputer/internal/series"
	"ekmcd/imputer/internal/spatial"
)

// idw weighs the nearest sensors that report by inverse squared distance.
type idw struct{}

func (idw) Learn(s *spatial.Survey, h series.Screened) { s.IDW = s.FitIDW(h) }

func (idw) Estimators(s *spatial.Survey) []spatial.Estimator { return []spatial.Estimator{&s.IDW} }
