package imputer

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"ekmcd/imputer/internal/ekmc"
	"ekmcd/imputer/internal/series"
)

// An Explanation says what a target's model relies on when the target has long been dark.
// Errors and effects are in the target's units. Lags run from t−L to t+L.
type Explanation struct {
	Method           string  // of the model; EKMC borrows for a short history
	Inputs           []int   // the most important first
	Fitted, Measured int     // labelled steps
	Error            float64 // mean absolute, on the measured steps

	// The rise in Error when part of x is shuffled among the measured steps.
	ByInput []float64
	ByLag   []float64
	ByClock float64     // the time of day or year, and what the target usually reads then
	ByCell  [][]float64 // by leading input, then lag

	// With f the estimate and fᵢ that with input i shuffled, Main[i] is the mean of |f − fᵢ|, and
	// Interaction[i][j], for j < i, that of |f − fᵢ − fⱼ + fᵢⱼ|. They cover the leading inputs.
	Main        []float64
	Interaction [][]float64

	FactorSteps []int64
	Factors     [][]float64 // V's principal axes at those steps, each signed to rise with the target
	Shares      []float64   // of the variance of Z, descending

	// All the above is for a site that is wholly dark. These are for when its other quantities report.
	// They are zero if the model has no use for any.
	ErrorWithOthers float64
	ByQuantity      []float64 // as in [Network.Others]: the rise in that error when one is shuffled
}

// Explain fits a model to the rows of h before cut, which leaves some on each side, and measures it
// on the rest. Readings that a survey distrusts count in neither part.
func Explain(ctx context.Context, n Network, h History, cut int, b Brief) (*Explanation, error) {
	if n.Kind == Direction {
		return nil, errors.New("a direction has two models, of its sine and its cosine; explain one such part as a continuous quantity")
	}
	if n.Method.modeller() == nil {
		return nil, fmt.Errorf("the method %s fits no model for a sensor, so there is none to explain", n.Method.Name)
	}
	early := History{h.Steps[:cut], h.Rows[:cut], h.Others}
	s, err := NewSurvey(ctx, n, early, b.Absent)
	if err != nil {
		return nil, err
	}
	m := s.Fit(early, b)
	if trusted := s.Labelled(b.Target); m == nil && trusted < MinColumns {
		return nil, fmt.Errorf("too little history: it has %d trusted readings to fit on, and a model needs %d", trusted, MinColumns)
	}
	if m == nil || len(m.model.Sensors) < 2 {
		return nil, errors.New("no other sensor reports while it does, so its model has no neighbours")
	}
	s, err = NewSurvey(ctx, n, h, b.Absent)
	if err != nil {
		return nil, err
	}
	trusted := s.survey.Trusted(series.History(h))
	labelled := trusted.Labelled(b.Target)
	first, _ := slices.BinarySearch(labelled, h.Steps[cut])
	if later := len(labelled) - first; later < ekmc.MinHeldOut {
		return nil, fmt.Errorf("too little history: it has %d trusted readings to measure on, and needs %d", later, ekmc.MinHeldOut)
	}
	e, err := m.model.Explain(ctx, n.spatial(), trusted, labelled, first)
	if err != nil {
		return nil, err
	}
	return (*Explanation)(e), nil
}
