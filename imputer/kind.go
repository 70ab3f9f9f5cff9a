package imputer

import (
	"fmt"
	"slices"
	"strings"

	"ekmcd/imputer/internal/series"
)

// A Kind says what sort of quantity a network measures.
type Kind uint8

// The kinds.
const (
	Continuous = Kind(series.Continuous) // temperature, a concentration, a speed
	Amount     = Kind(series.Amount)     // rain, vehicles or energy in a step: never negative, and its estimates add up
	Counter    = Kind(series.Counter)    // a meter's running total; its history holds what it gained in each step, which is estimated as an Amount
	Direction  = Kind(series.Direction)  // an angle in degrees
)

var kindNames = []string{Continuous: "continuous", Amount: "amount", Counter: "counter", Direction: "direction"}

func (k Kind) String() string { return kindNames[k] }

// ParseKind returns the kind that has a name.
func ParseKind(name string) (Kind, error) {
	i := slices.Index(kindNames, strings.ToLower(name))
	if i < 0 {
		return 0, fmt.Errorf("%q is not one of %s", name, strings.Join(kindNames, ", "))
	}
	return Kind(i), nil
}
