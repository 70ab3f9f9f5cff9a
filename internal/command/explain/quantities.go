package explain

import (
	"cmp"
	"fmt"
	"slices"

	"ekmcd/imputer"
	"ekmcd/internal/command/console"
	"ekmcd/internal/engine"
)

// quantities is what the site's other quantities contribute while they report.
type quantities struct {
	MAE     float64        `json:"mae"`
	Rises   []quantityRise `json:"rises"` // the greatest first
	Verdict string         `json:"verdict"`
}

type quantityRise struct {
	Quantity string  `json:"quantity"`
	Rise     float64 `json:"rise"`
}

func newQuantities(e *imputer.Explanation, uses []engine.Used) *quantities {
	if len(uses) == 0 {
		return nil
	}
	if e.ByQuantity == nil {
		return &quantities{e.Error, []quantityRise{}, "The model uses no other quantity: this site lacks them, or they did not lower its error."}
	}
	q := &quantities{MAE: e.ErrorWithOthers}
	for i, rise := range e.ByQuantity {
		q.Rises = append(q.Rises, quantityRise{uses[i].Name, rise})
	}
	slices.SortStableFunc(q.Rises, func(a, b quantityRise) int { return cmp.Compare(b.Rise, a.Rise) })
	q.Verdict = fmt.Sprintf("That is with the whole site dark. While its other quantities report, the MAE is %s, and %s contributes most.",
		console.Number(q.MAE), q.Rises[0].Quantity)
	return q
}
