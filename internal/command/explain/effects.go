package explain

import (
	"cmp"
	"fmt"
	"slices"

	"ekmcd/imputer"
	"ekmcd/internal/command/console"
)

// A pair interacts if its interaction is at least these shares of its two main effects together,
// and of the model's error. The second keeps out pairs that hardly matter at all.
const (
	shareOfEffects = 0.2
	shareOfError   = 0.25
)

// shareThatMatters is how much shuffling a neighbour must raise the error. The verdict states it too.
const shareThatMatters = 0.05

// A rise is how much the mean absolute error grows when a neighbour, a lag or one cell is shuffled.
type rise struct {
	Sensor string  `json:"sensor,omitempty"`
	Lag    *int    `json:"lag,omitempty"` // −1 is the step before the estimate
	Rise   float64 `json:"rise"`
}

type importance struct {
	Neighbours []rise  `json:"neighbours"`
	Lags       []rise  `json:"lags"`
	Cells      []rise  `json:"cells"`
	Clock      float64 `json:"clock"`
	Verdict    string  `json:"verdict"`
}

func byRise(a, b rise) int { return cmp.Compare(b.Rise, a.Rise) }

func newImportance(e *imputer.Explanation, inputs []string) importance {
	m := importance{Clock: e.ByClock}
	for i, id := range inputs {
		m.Neighbours = append(m.Neighbours, rise{id, nil, e.ByInput[i]})
	}
	for d, v := range e.ByLag {
		lag := d - len(e.ByLag)/2
		m.Lags = append(m.Lags, rise{"", &lag, v})
		for i, cells := range e.ByCell {
			m.Cells = append(m.Cells, rise{inputs[i], &lag, cells[d]})
		}
	}
	slices.SortStableFunc(m.Cells, byRise)

	top := m.Neighbours[0]
	m.Verdict = "No one neighbour matters: shuffling any of them raises the error by less than 5%."
	if top.Rise > shareThatMatters*e.Error {
		own := m.Cells[slices.IndexFunc(m.Cells, func(r rise) bool { return r.Sensor == top.Sensor })]
		m.Verdict = fmt.Sprintf("The estimate relies most on %s, chiefly at %s: shuffling that sensor takes the error from %s to %s.",
			top.Sensor, stepName(*own.Lag), console.Number(e.Error), console.Number(e.Error+top.Rise))
	}
	return m
}

func stepName(lag int) string {
	if lag == 0 {
		return "t"
	}
	return fmt.Sprintf("t%+d", lag)
}

type pair struct {
	Sensors     [2]string  `json:"sensors"`
	Main        [2]float64 `json:"main_effects"`
	Interaction float64    `json:"interaction"`
	Interacts   bool       `json:"interacts"`
}

type interactions struct {
	Pairs   []pair `json:"pairs"` // those that interact first, then by size
	Verdict string `json:"verdict"`
}

func newInteractions(e *imputer.Explanation, inputs []string) interactions {
	var found, others []pair
	for i, row := range e.Interaction {
		for j, size := range row {
			p := pair{[2]string{inputs[j], inputs[i]}, [2]float64{e.Main[j], e.Main[i]}, size, false}
			p.Interacts = size > max(shareOfEffects*(e.Main[i]+e.Main[j]), shareOfError*e.Error)
			if p.Interacts {
				found = append(found, p)
			} else {
				others = append(others, p)
			}
		}
	}
	for _, pairs := range [][]pair{found, others} {
		slices.SortStableFunc(pairs, func(a, b pair) int { return cmp.Compare(b.Interaction, a.Interaction) })
	}
	m := interactions{Pairs: append(append([]pair{}, found...), others...)}
	switch {
	case len(found) > 0:
		m.Verdict = fmt.Sprintf("%s and %s interact: what one adds to the estimate depends on the other.", found[0].Sensors[0], found[0].Sensors[1])
		if len(found) > 1 {
			m.Verdict += fmt.Sprintf(" In all, %d of %d pairs do.", len(found), len(m.Pairs))
		}
	case len(others) > 0:
		m.Verdict = "No pair interacts much: the neighbours' effects add up, or nearly."
	default:
		m.Verdict = "The model has one neighbour, so there is no pair to interact."
	}
	return m
}
