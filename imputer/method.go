package imputer

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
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

// Limits on a method.
const (
	maxRank   = 400
	maxLevels = 20
)

// Methods returns the names of the methods, the default first.
func Methods() []string {
	return []string{
		"ekmc", "kmc", "joint", "shared-knn", "linear", "multi-kernel", "adaboost", "adaboost-rt",
		"transfer-gram", "transfer-map", "kriging", "idw", "gasm",
	}
}

// Kernels returns the names of the kernels.
func Kernels() []string {
	return []string{"rbf", "periodic", "laplacian", "linear", "polynomial", "sigmoid", "cosine", "additive-chi2", "exp-chi2"}
}

// named returns the method with the default's name, if it has none.
func (m Method) named() Method {
	m.Name = cmp.Or(m.Name, Methods()[0])
	return m
}

// modelled reports whether the method fits a model for each sensor. Those that do not are a [Field]'s.
func (m Method) modelled() bool {
	return !slices.Contains([]string{"shared-knn", "kriging", "idw", "gasm"}, m.Name)
}

// A Problem is something wrong with a method. Its key is "method", "kernel", "rank", "horizon" or "levels".
type Problem struct{ Key, Cause string }

// Check returns what is wrong with the method at the given lag.
func (m Method) Check(lag int) (problems []Problem) {
	problem := func(key, format string, args ...any) {
		problems = append(problems, Problem{key, fmt.Sprintf(format, args...)})
	}
	if !slices.Contains(Methods(), m.named().Name) {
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
