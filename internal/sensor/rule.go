package sensor

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"ekmcd/imputer"
)

// A Range holds its two ends and the values between them. The zero value holds every value.
type Range struct{ Min, Max float64 }

// ParseRange reads the two ends of a range.
func ParseRange(ends []string) (Range, error) {
	if len(ends) != 2 {
		return Range{}, errors.New("must be two numbers, the least and the greatest value, such as -60, 60")
	}
	least, errLeast := strconv.ParseFloat(strings.TrimSpace(ends[0]), 64)
	greatest, errGreatest := strconv.ParseFloat(strings.TrimSpace(ends[1]), 64)
	if errLeast != nil || errGreatest != nil || !(least < greatest) {
		return Range{}, fmt.Errorf("%q and %q are not two numbers with the lesser first", ends[0], ends[1])
	}
	return Range{least, greatest}, nil
}

// Ends returns the least and the greatest value that the range holds.
func (r Range) Ends() (least, greatest float64) {
	if r == (Range{}) {
		return math.Inf(-1), math.Inf(1)
	}
	return r.Min, r.Max
}

// A Rule says which values a network's readings may have, wherever they come from. The zero value allows any number.
type Rule struct {
	Kind  imputer.Kind
	Valid Range
}

// A Violation is how a value breaks a rule. Its text suits a metric's label.
type Violation string

// The violations.
const (
	OutOfRange     Violation = "out_of_range"
	NegativeAmount Violation = "negative_amount"
)

// Check returns how a value breaks the rule, or "" if it does not.
func (r Rule) Check(v float64) Violation {
	switch least, greatest := r.Valid.Ends(); {
	case v < least || v > greatest:
		return OutOfRange
	case v < 0 && r.Kind == imputer.Amount:
		return NegativeAmount
	}
	return ""
}

// Explain says what is wrong with a value that breaks the rule.
func (r Rule) Explain(v float64) string {
	if r.Check(v) == NegativeAmount {
		return fmt.Sprintf("%v is negative, which an amount cannot be", v)
	}
	return fmt.Sprintf("%v is outside the valid range, %v to %v", v, r.Valid.Min, r.Valid.Max)
}

// IsMissing reports whether a value is one of the markers that mean no reading. It compares numbers as
// numbers, and other text without regard to case.
func IsMissing(value string, markers []string) bool {
	value = strings.TrimSpace(value)
	return slices.ContainsFunc(markers, func(marker string) bool {
		code, errCode := strconv.ParseFloat(marker, 64)
		v, err := strconv.ParseFloat(value, 64)
		return errCode == nil && err == nil && code == v || strings.EqualFold(marker, value)
	})
}
