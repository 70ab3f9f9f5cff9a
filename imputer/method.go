package imputer

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"ekmcd/imputer/internal/member"
	"ekmcd/imputer/internal/method"
)

// A Method says how estimates are made. The zero value is the default, EKMC.
type Method struct {
	Name    string // one of [Methods]
	Kernel  string // one of [Kernels]; empty leaves it to the method
	Rank    int    // the most factors that a completion keeps; 0 leaves it to μ
	Horizon int    // H, at most L: Y spans the steps t to t+H
	Alone   bool   // whether EKMC must learn even a short history without borrowing

	Levels    []float64 // ascending; each is the greatest value of a level, and above the last is one more
	PriorOnly bool      // whether levels come from the ordinal prior, without the random field
}

const (
	maxRank   = 400 // more than a completion usually has features
	maxLevels = 20  // each is a field of every point
)

// Methods returns the names of the methods, the default first.
func Methods() (names []string) {
	for _, row := range method.Table {
		names = append(names, row.Name)
	}
	return names
}

// Kernels returns the names of the kernels.
func Kernels() (names []string) {
	for _, k := range member.Kernels {
		names = append(names, k.Name)
	}
	return names
}

// row returns the default's for a name that Check refuses.
func (m Method) row() method.Row {
	row, _ := method.Named(m.Name)
	return row
}

// modeller returns nil if the method fits no model for each sensor.
func (m Method) modeller() method.Modeller {
	modeller, _ := m.row().Method.(method.Modeller)
	return modeller
}

// HasModels reports whether the method fits a model for each dark sensor.
func (m Method) HasModels() bool { return m.modeller() != nil }

// NeedsRoads reports whether the method estimates along [Network.Roads].
func (m Method) NeedsRoads() bool { return m.row().Traits&method.NeedsRoads != 0 }

// A Problem is something wrong with a method. Its key is "method", "kernel", "rank", "horizon", "levels" or "transfer".
type Problem struct{ Key, Cause string }

// Check returns what is wrong with the method at the given lag.
func (m Method) Check(lag int) (problems []Problem) {
	problem := func(key, format string, args ...any) {
		problems = append(problems, Problem{key, fmt.Sprintf(format, args...)})
	}
	if _, found := method.Named(m.Name); !found {
		problem("method", "%q is not one of %s", m.Name, strings.Join(Methods(), ", "))
	}
	if m.Kernel != "" && !slices.Contains(Kernels(), m.Kernel) {
		problem("kernel", "%q is not one of %s", m.Kernel, strings.Join(Kernels(), ", "))
	}
	if m.Rank < 0 || m.Rank > maxRank {
		problem("rank", "is %d, not from 0 to %d", m.Rank, maxRank)
	}
	if m.Horizon < 0 || m.Horizon > lag {
		problem("horizon", "is %d, not from 0 to the lag, %d, which reaches the present", m.Horizon, lag)
	}
	if len(m.Levels) >= maxLevels {
		problem("levels", "has %d bounds, and may have %d", len(m.Levels), maxLevels-1)
	}
	for i, bound := range m.Levels {
		if math.IsNaN(bound) || math.IsInf(bound, 0) || i > 0 && bound <= m.Levels[i-1] {
			problem("levels", "must be finite and ascend, like 35, 75, 115; %v does not", bound)
			break
		}
	}
	return problems
}

// Ignored returns the options that are set although the method would ignore them.
func (m Method) Ignored() (problems []Problem) {
	row := m.row()
	refuse := func(key string, ignored bool) {
		if ignored {
			problems = append(problems, Problem{key, "does not apply to the method " + row.Name})
		}
	}
	refuse("kernel", m.Kernel != "" && row.Traits&method.TakesKernel == 0)
	refuse("rank", m.Rank > 0 && row.Traits&method.TakesRank == 0)
	refuse("transfer", m.Alone && row.Traits&method.AlwaysTransfers != 0)
	return problems
}

// Grade returns the probability of each of the method's levels for an estimate whose interval holds
// the given share of true values. Without a model's field, that is the logistic distribution
// with the same median and interval; so a value without an interval is certain of its level.
func (m Method) Grade(e Estimate, share float64) []float64 {
	if len(m.Levels) == 0 || e.Levels != nil {
		return e.Levels
	}
	chances, sharpness, below := make([]float64, len(m.Levels)+1), math.Log((1+share)/(1-share)), 0.0
	for k, bound := range m.Levels {
		reach, q := e.Upper-e.Value, 1.0
		if bound < e.Value {
			reach, q = e.Value-e.Lower, 0
		}
		if reach > 0 {
			q = 1 / (1 + math.Exp(-sharpness*(bound-e.Value)/reach))
		}
		chances[k], below = q-below, q
	}
	chances[len(m.Levels)] = 1 - below
	return chances
}
